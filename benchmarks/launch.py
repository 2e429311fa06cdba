"""What `scheduled` adds to Triton's HIP launcher, over the tests' double. Run: python benchmarks/launch.py"""

import sys
import tempfile
import timeit
from pathlib import Path

import kernels
import torch

from jupyter_amdsched import scheduled

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.gpu import build_library, rocm_device

LAUNCHES = 2000


def main(folder):
    x, y = torch.zeros(2, 64, 1000).unbind()
    variants = {"stock": kernels.softmax}
    variants |= {f"{k}={v}": scheduled(kernels.softmax, **{k: v}) for k, v in (("guard", "all"), ("disjoint", "on"))}
    times = {name: [] for name in variants}
    with rocm_device(build_library(Path(folder)), runs_code=False), torch._C.DisableTorchFunction():
        for _ in range(15):
            for name, kernel in variants.items():
                times[name].append(timeit.timeit(lambda k=kernel: k[(64,)](x, y, 1000, 1024), number=LAUNCHES))
    for name, each in times.items():
        print(f"{name}: {min(each) / LAUNCHES * 1e6:.1f} µs, {min(each) / min(times['stock']):.2f}×")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(folder)

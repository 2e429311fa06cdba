"""What `scheduled` adds to Triton's HIP launcher, over the tests' double. Run: python benchmarks/launch.py"""

import os
import subprocess
import tempfile
import timeit
from pathlib import Path

import kernels
import torch
from triton.backends.amd import driver

from jupyter_amdsched import scheduled
from jupyter_amdsched.capture import virtual_device
from jupyter_amdsched.isa.targets import TARGETS

DOUBLE = Path(__file__).parents[1] / "tests/device/hip_double.c"
LAUNCHES = 2000


def main(folder):
    os.environ["TRITON_LIBHIP_PATH"] = library = f"{folder}/libamdhip64.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-I", driver.include_dirs[0], DOUBLE, "-o", library], check=True)
    x, y = torch.zeros(2, 64, 1000).unbind()
    variants = {"stock": kernels.softmax}
    variants |= {f"{k}={v}": scheduled(kernels.softmax, **{k: v}) for k, v in (("guard", "all"), ("disjoint", "on"))}
    times = {name: [] for name in variants}
    with virtual_device.virtual_torch(virtual_device._properties(TARGETS["gfx942"])), torch._C.DisableTorchFunction():
        for _ in range(15):
            for name, kernel in variants.items():
                times[name].append(timeit.timeit(lambda k=kernel: k[(64,)](x, y, 1000, 1024), number=LAUNCHES))
    for name, each in times.items():
        print(f"{name}: {min(each) / LAUNCHES * 1e6:.1f} µs, {min(each) / min(times['stock']):.2f}×")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(folder)

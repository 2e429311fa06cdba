"""The emulator against Triton's interpreter, and the cost of a sample. Run: python benchmarks/emulator.py"""

import json
import os
import resource
import subprocess
import sys
import time

WORKLOADS = {
    "matmul 1024³ fp16": ("matmul", {}),
    "softmax 2048×1000": ("softmax", {}),
    "attention 8×1024×128": ("attention", {}),
    "matmul 512×512×4096": ("matmul", {"size": 512, "depth": 4096}),
    "softmax 300×9000": ("softmax", {"rows": 300, "columns": 9000}),
    "attention 1×256×64": ("attention", {"heads": 1, "length": 256, "dim": 64}),
}


def measure(kind, sizes, run):
    """In a process of its own. The time is that of a whole launch, with its binary in the cache."""
    import kernels
    import torch

    from jupyter_amdsched import analyse

    launch, out, expected = getattr(kernels, f"{kind}_workload")(**sizes)

    def once():
        started = time.perf_counter()
        if run == "interpreter":
            launch()
        else:
            with analyse(guard="off", run=run):
                launch()
        return time.perf_counter() - started

    seconds = min(once() for _ in range(3))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    if run != "sample":
        torch.testing.assert_close(out.float(), expected(), atol=5e-3, rtol=1e-2)
    return seconds, peak


def in_process(*arguments):
    environment = os.environ | {"TRITON_INTERPRET": str(int(arguments[-1] == "interpreter"))}
    return json.loads(subprocess.check_output([sys.executable, __file__, json.dumps(arguments)], env=environment))


def main():
    print("| Kernel | Interpreter | Emulator | Ratio | Peak memory |\n|---|---|---|---|---|")
    for name, workload in WORKLOADS.items():
        (theirs, _), (ours, peak) = in_process(*workload, "interpreter"), in_process(*workload, "full")
        print(f"| {name} | {theirs:.2f} s | {ours:.2f} s | {theirs / ours:.1f}× | {peak} MB |", flush=True)
    small, large = (in_process("matmul", {"size": size, "depth": 8192}, "sample")[0] for size in (512, 8192))
    print(f"\n--run sample with K = 8192: {small:.2f} s at 512², {large:.2f} s at 8192², {large / small:.2f}×")


if __name__ == "__main__":
    print(json.dumps(measure(*json.loads(sys.argv[1])))) if sys.argv[1:] else main()

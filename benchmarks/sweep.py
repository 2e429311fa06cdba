"""Sweeps against a plain loop over stock Triton, with cold caches. Run: python benchmarks/sweep.py"""

import itertools
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

DIRECTIONS = ["default", "bottomup", "bidirectional"]
STRATEGIES = ["default", "max-ilp", "max-memory-clause", "iterative-ilp", "iterative-minreg", "iterative-maxocc"]
PAIRS = list(itertools.product(DIRECTIONS, STRATEGIES))
WORKLOADS = {
    "attention": {"heads": 2, "length": 256},
    "matmul": {"size": 256},
    "softmax": {"rows": 64},
}


def workload(kind, **sizes):
    import kernels

    return getattr(kernels, f"{kind}_workload")(**sizes or WORKLOADS[kind])[0]


def timed(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def stock(kind, pairs):
    """The time of each compile, with the options as function attributes."""
    import kernels
    import triton

    launch, target = workload(kind), triton.backends.compiler.GPUTarget("hip", "gfx942", 64)
    driver = SimpleNamespace(
        get_current_target=lambda: target, get_current_device=lambda: 0, get_current_stream=lambda device: 0
    )
    triton.runtime.driver.set_active(driver)
    kernel, times = getattr(kernels, kind), []
    for pair in pairs:
        named = zip(("amdgpu-post-ra-direction", "amdgpu-sched-strategy"), pair, strict=True)
        options = {"warmup": True, "llvm_fn_attrs": ",".join(f"{k}={v}" for k, v in named if v != "default")}
        kernel.run = lambda *args, options=options, **given: type(kernel).run(kernel, *args, **given | options)
        times.append(timed(launch))
    return times


def sweep(kind, run):
    """The times to the first row and to the end of a sweep in a new process, and that of the same again."""
    import jupyter_amdsched.session

    launch, rows = workload(kind), []

    def once():
        def note(text):
            rows.extend([time.perf_counter()] * ("variants compiled" in text))

        with jupyter_amdsched.analyse(direction=DIRECTIONS, strategy=STRATEGIES, run=run, progress=note) as session:
            launch()
        assert len(session.report.launches[0].variants) == len(PAIRS)

    started, first, second = time.perf_counter(), timed(once), timed(once)
    return rows[0] - started, first, second


def many(count):
    """The time and the added memory of so many variants, each with code of its own, and their view."""
    import kernels
    import torch

    import jupyter_amdsched.session
    from jupyter_amdsched.view import payload

    x, before = torch.randn(3, 1 << 16), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss

    def once():
        with jupyter_amdsched.analyse(set={"STEPS": range(40, 40 + count)}, run="off") as session:
            kernels.swiglu[(1,)](*x, B=64, STEPS=40)
        payload.encode(session.report)

    return timed(once), (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) >> 10


def one_more():
    """The time to check and estimate one more variant of a large attention, whose binary is in the cache."""
    from jupyter_amdsched import analyse

    launch = workload("attention", heads=32, length=4096)

    def once(run, guard):
        with analyse(guard=guard, run=run):
            launch()

    once("off", "dot,all"), once("sample", "off")
    return timed(lambda: once("sample", "dot")) - timed(lambda: once("sample", "off"))


def cold(*call, runs=1):
    """In a new process with empty caches. With several runs, each finds those that the one before left."""
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {"TRITON_CACHE_DIR": f"{folder}/triton", "AMDSCHED_CACHE_DIR": f"{folder}/ours"}
        command = [sys.executable, __file__, json.dumps(call)]
        results = [json.loads(subprocess.check_output(command, env=environment)) for _ in range(runs)]
    return results if runs > 1 else results[0]


def main():
    titles = (
        "Loop",
        "Loop in two processes",
        "`--run off`",
        "With checks and estimates",
        "First row",
        "Again",
        "Restarted",
    )
    print(f"| 18 variants of | {' | '.join(titles)} |\n" + "|---" * 8 + "|")
    compiles = {}
    for kind in WORKLOADS:
        compiles[kind] = cold("stock", kind, PAIRS)
        with ThreadPoolExecutor(2) as threads:
            halves = [threads.submit(cold, "stock", kind, PAIRS[n::2]) for n in range(2)]
        loop, split = sum(compiles[kind]), max(sum(half.result()) for half in halves)
        (row, off, again), (_, restarted, _) = cold("sweep", kind, "off", runs=2)
        cells = [f"{each:.2f} s ({loop / each:.1f}×)" for each in (split, off, cold("sweep", kind, "full")[1])]
        cells += [f"{row / compiles[kind][0]:.0%}", f"{again / off:.0%}", f"{restarted / off:.0%}"]
        print(f"| {kind} | {loop:.1f} s | {' | '.join(cells)} |", flush=True)
    ours, theirs = cold("one_more"), min(compiles["attention"])
    print(f"\nOne more variant of attention 32×4096×128: {ours:.2f} s, {ours / theirs:.2f}× a stock compile")
    for count in (100, 1000):
        print("{} variants: {:.1f} s, {} MB".format(count, *cold("many", count)))


if __name__ == "__main__":
    name, *arguments = json.loads(sys.argv[1]) if sys.argv[1:] else ["main"]
    if result := globals()[name](*arguments):
        print(json.dumps(result))

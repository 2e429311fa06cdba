"""A Ray cluster as compile workers, and its AMD GPUs as timers."""

import linecache
import socket
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

from ..capture.inputs import Inputs
from ..compiler import triton_api
from ..device.runner import refuse_unsafe
from ..errors import AmdschedError, CompileError, OptionError, ToolchainError
from ..report import Timing
from ..runs import CannotRun, Job
from . import node

try:
    import ray
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy
except ImportError:
    raise ToolchainError('--cluster needs Ray. Run: pip install "ray>=2.40"') from None

_RETRIES = 5
_JOBS_PER_GPU = 4
"""Fewer are not worth the start of a process and another baseline."""
_connected_to: list[str] = []


class Cluster:
    def __init__(self, address: str, progress: Callable[[str], None]) -> None:
        _connect(address)
        self._progress, self._toolchain = progress, triton_api.toolchain()
        self._compile = ray.remote(num_cpus=1, max_retries=_RETRIES)(node.compile_stage)
        nodes = {each["NodeID"]: each["Resources"] for each in ray.nodes() if each["Alive"]}
        self.size = max(1, int(sum(each.get("CPU", 0) for each in nodes.values())))
        if not any(each.get("CPU") for each in nodes.values()):
            raise OptionError(f"The cluster at {address} has no CPU to compile on.")
        working = [name for name, resources in nodes.items() if resources.get("CPU") or resources.get("GPU")]
        self.gpus: dict[str, list[str]] = {}
        """By target, the node of each GPU."""
        try:
            for check in [_on(name, node.require).remote(self._toolchain) for name in working]:
                self._result(check)
            targets = {name: _on(name, node.gpu_target, 1).remote() for name in working if nodes[name].get("GPU")}
            for name, target in targets.items():
                if arch := self._result(target):
                    self.gpus.setdefault(arch, []).extend([name] * int(nodes[name]["GPU"]))
        except ray.exceptions.RayError as error:
            raise ToolchainError(f"Each node needs jupyter_amdsched and Triton. One failed: {_cause(error)}") from None

    def run(
        self, stage: str, inputs: Mapping[str, Any], environment: Mapping[str, str], cancelled: threading.Event
    ) -> dict[str, Any]:
        """Ray runs it again elsewhere if its node is lost."""
        try:
            return self._result(self._compile.remote(self._toolchain, stage, inputs, environment), cancelled)
        except ray.exceptions.RayError as error:
            raise CompileError(f"The cluster failed to compile it: {_cause(error)}") from None

    def cancel(self, cancelled: threading.Event) -> None:
        cancelled.set()

    def measure(self, jobs: Sequence[Job]) -> list[Timing]:
        """Each GPU times a share of the variants in rounds with the baseline."""
        for job in jobs:
            refuse_unsafe(job)
            if job.binary.effects.loads_pointers:
                raise CannotRun("The kernel loads pointers from memory, which mean nothing on another machine.")
        hosts = {inputs: inputs.copied("cpu") for inputs in {job.inputs for job in jobs}}
        baseline, *others = (_portable(job, hosts[job.inputs]) for job in jobs)
        gpus = self.gpus[baseline.binary.target.name]
        count = max(1, min(len(gpus), len(others) // _JOBS_PER_GPU))
        shares = [[baseline, *others[first::count]] for first in range(count)]
        started = [self._start(gpu, share) for gpu, share in zip(gpus, shares, strict=False)]
        try:
            results = [self._timings(*each, gpus) for each in zip(started, shares, strict=True)]
        finally:
            for task in started:
                ray.cancel(task)
        paired = [[replace(each, beside=stock.samples) for each in rest] for stock, *rest in results]
        return [results[0][0], *(paired[n % count][n // count] for n in range(len(others)))]

    def _start(self, gpu: str, jobs: Sequence[Job]) -> Any:
        return _on(gpu, node.measure, 1).remote(self._toolchain, jobs)

    def _timings(self, task: Any, jobs: Sequence[Job], gpus: Sequence[str]) -> list[Timing]:
        """If its node is lost, the share goes to each other node in turn."""
        spare = list(dict.fromkeys(gpus))
        while True:
            try:
                return self._result(task)
            except ray.exceptions.RayError as error:
                if not spare or isinstance(error, ray.exceptions.RayTaskError):
                    raise CannotRun(f"The cluster's GPU failed: {_cause(error)}") from None
                task = self._start(spare.pop(), jobs)

    def _result(self, task: Any, cancelled: threading.Event | None = None) -> Any:
        while not ray.wait([task], timeout=0.1)[0]:
            if cancelled is None:
                self._progress("waiting for the cluster")
            elif cancelled.is_set():
                ray.cancel(task)
                raise CompileError("The compile was cancelled.")
        try:
            return ray.get(task)
        except ray.exceptions.RayTaskError as error:
            raise error.cause if isinstance(error.cause, AmdschedError) else error from None


def _connect(address: str) -> None:
    """A process can be connected to one cluster. That may be the user's own `ray.init`."""
    if ray.is_initialized():
        if address not in (*_connected_to, "auto", ray.get_runtime_context().gcs_address):
            raise OptionError("This process is connected to another Ray cluster. Call ray.shutdown() first.")
        return
    try:
        if (place := urlsplit(address if "://" in address else f"//{address}")).port:
            socket.create_connection((place.hostname, place.port), timeout=5).close()  # Ray would try for minutes.
        ray.init(address, log_to_driver=False, logging_level="ERROR")
    except (OSError, ValueError, RuntimeError) as error:
        raise OptionError(f"--cluster {address} cannot be reached: {error}") from None
    _connected_to[:] = [address]


def _on(name: str, function: Callable[..., Any], gpus: int = 0) -> Any:
    strategy = NodeAffinitySchedulingStrategy(name, soft=False)
    return ray.remote(num_cpus=0, num_gpus=gpus, max_retries=0, scheduling_strategy=strategy)(function)


def _cause(error: Exception) -> str:
    return str(getattr(error, "cause", None) or error).strip().splitlines()[-1]


def _portable(job: Job, inputs: Inputs) -> Job:
    """Without the cell's functions, which do not pickle."""
    specialisation, values = triton_api.launchable_elsewhere(job.call.specialisation, job.call.values)
    binary = replace(job.binary, specialisation=specialisation, source_line=linecache.getline)
    return Job(binary, replace(job.call, specialisation=specialisation, values=values), inputs)

"""What runs on a node of the cluster. Only timing imports torch."""

import threading
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ..compiler import triton_api
from ..compiler.pool import POOL
from ..errors import ToolchainError
from ..report import Timing

if TYPE_CHECKING:
    from ..runs import Job


def require(toolchain: str) -> None:
    """Each task checks, since a node may join later."""
    if (own := triton_api.toolchain()) != toolchain:
        raise ToolchainError(f"A node of the cluster has {own}, and this machine has {toolchain}. They must be equal.")


def compile_stage(toolchain: str, stage: str, inputs: Mapping[str, Any], environment: Mapping[str, str]) -> Any:
    """In a process of its own, as on one machine, so that Ray does not take an LLVM abort for a lost node."""
    require(toolchain)
    return POOL.run(stage, inputs, environment, threading.Event())


def gpu_target() -> str | None:
    driver = triton_api.rocm_driver()
    return driver and driver.get_current_target().arch


def measure(toolchain: str, jobs: "Sequence[Job]") -> list[Timing]:
    from ..device.runner import Device

    require(toolchain)
    driver = triton_api.rocm_driver()
    assert driver
    for job in jobs:
        triton_api.load_on_device(job.binary.kernel)
        for allocation in job.inputs.allocations:
            allocation.device = driver.get_active_torch_device()
    return Device(driver).measure(jobs)

"""What the two runners, the emulator and the ROCm device, have in common."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
import torch

from .capture.call import Call
from .capture.inputs import Allocation, Inputs
from .compiler.binary import Binary
from .errors import AmdschedError
from .report import Timing
from .timing.trace import Trace


class CannotRun(AmdschedError):
    """A variant is left `"not-run"`, for this reason."""


@dataclass(frozen=True, eq=False)
class Job:
    binary: Binary
    call: Call
    inputs: Inputs
    """A run never writes them."""
    sampled: bool = False


@dataclass(eq=False)
class Output:
    """One allocation after a run. All three are one element per byte."""

    allocation: Allocation
    content: torch.Tensor
    written: torch.Tensor
    """The bytes that were surely stored to."""
    known: torch.Tensor | None = None
    """The bytes for which `written` misses nothing, or None for all."""
    pages: np.ndarray | None = None
    """The only pages that hold anything, or None for all."""


@dataclass(eq=False)
class Outcome:
    job: Job
    outputs: list[Output]
    coverage: float = 1.0
    trace: Trace | None = None
    """From the emulator."""
    seconds: float = 0.0
    """How long the run took here."""
    printed: str = ""
    touched: dict[int, np.ndarray] = field(default_factory=dict)
    """For a sample: the pages that it used of each large allocation, by base address."""


class Runner(Protocol):
    def run(self, job: Job, seconds: float | None = None) -> Outcome:
        """Run on copies. `seconds` limits an emulation."""

    def take_effect(self, job: Job, outcome: Outcome | None, seconds: float | None = None) -> None:
        """Make the job write its inputs, which are the user's own. `outcome` is from `run`, if there was one."""


class Timer(Protocol):
    def measure(self, jobs: Sequence[Job]) -> Sequence[Timing]:
        """Time the jobs against each other, the baseline being the first."""

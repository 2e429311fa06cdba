"""The table of arithmetic instructions."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

Function = Callable[..., Any]

COMPARISONS: dict[str, Function] = {
    "lt": np.less,
    "eq": np.equal,
    "le": np.less_equal,
    "gt": np.greater,
    "ne": np.not_equal,
    "ge": np.greater_equal,
}


class Slot(NamedTuple):
    kind: str
    """A type such as `f32`, or `mask` for one bit per lane."""
    implicit: str
    """For an operand that the assembly leaves out: a register's name, or `dst`."""


@dataclass(frozen=True)
class Operation:
    outputs: tuple[Slot, ...]
    inputs: tuple[Slot, ...]
    function: Function
    saturates: bool = False
    """Whether `clamp` limits the exact integer result."""
    keeps_half: bool = False
    """Whether a 16-bit result leaves the other half of its register as it was on CDNA. On RDNA all do."""
    settings: Callable[..., dict[str, Any]] | None = None
    """Takes the `Decoding` and gives the function's keyword arguments."""
    needs_waves: bool = False
    """Whether the function takes the `Waves` first."""


TABLE: dict[str, Operation] = {}


def define(names: str, signature: str, function: Function, **traits: Any) -> None:
    """Add instructions, with a signature such as `u32 b32@scc = u32 u32`: results first, as in the assembly."""
    outputs, inputs = (tuple(Slot(*word.partition("@")[::2]) for word in side.split()) for side in signature.split("="))
    for name in names.split():
        TABLE[name] = Operation(outputs, inputs, function, **traits)


def swapped(function: Function) -> Function:
    return lambda a, b, *rest: function(b, a, *rest)


def identity(value: Any) -> Any:
    return value

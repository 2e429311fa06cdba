"""Finds a register that is read before the wait for the load that fills it.

Loads complete at once on the emulator, so this follows what would still be outstanding on hardware. That depends only
on the path through the blocks, so each pair of a block and a state is worked out once.
"""

import re
from typing import NamedTuple

import numpy as np

from ..errors import KernelFault
from ..isa.instruction import Instruction
from ..isa.operands import Operand
from ..isa.program import Program
from ..isa.registers import results_and_sources
from ..isa.targets import Target
from ..isa.waits import counter_of, waits_of
from .blame import blamed
from .memory import Array

_MAX_OUTSTANDING = 63
_NARROW_STORE = re.compile(r"\w+_store_(byte|short)|ds_write_b(8|16)")
_CACHE_CONTROL = re.compile(r"(buffer|global)_(inv|wb)")


class _Pending(NamedTuple):
    counter: str
    in_order: bool
    halves: frozenset[tuple[str, int]]
    """The 16-bit halves of registers that it will write."""
    row: int = 0


State = tuple[_Pending, ...]


def _halves(operand: Operand, half: str | None = None) -> set[tuple[str, int]]:
    half = operand.half or half
    numbers = range(2 * operand.index, 2 * (operand.index + operand.count))
    return {(operand.kind, number) for number in numbers if half is None or number % 2 == (half == "h")}


def _halves_read(instruction: Instruction) -> set[tuple[str, int]]:
    """A store of one or two bytes needs only that half of its data."""
    name, sources = instruction.name, results_and_sources(instruction)[1]
    read: set[tuple[str, int]] = set()
    if _NARROW_STORE.match(name):
        sources.remove(data := instruction.operands[not name.startswith("buffer_")])
        read = _halves(data, "h" if name.endswith("_hi") else "l")
    return read.union(*map(_halves, sources))


class WaitChecker:
    def __init__(self, program: Program, target: Target) -> None:
        self._program, self._target = program, target
        self._states: list[State] = [()]
        self._numbers: dict[State, int] = {(): 0}
        self._transitions: dict[tuple[int, int], int] = {}

    def follow(self, block: int, states: Array) -> Array | int:
        """The number of each wave's state after a block, given those before it. A wave starts in state 0."""
        if (states == states[0]).all():
            return self._after(block, int(states[0]))
        distinct, positions = np.unique(states, return_inverse=True)
        return np.array([self._after(block, int(each)) for each in distinct])[positions]

    def _after(self, block: int, number: int) -> int:
        if (block, number) not in self._transitions:
            state = self._run(block, list(self._states[number]))
            if state not in self._numbers:
                self._numbers[state] = len(self._states)
                self._states.append(state)
            self._transitions[block, number] = self._numbers[state]
        return self._transitions[block, number]

    def _run(self, block: int, pending: list[_Pending]) -> State:
        awaited = {half for each in pending for half in each.halves}
        for instruction in self._program.body(block):
            if waits := waits_of(instruction):
                for counter, allowed in waits.items():
                    pending = _after_wait(pending, counter, allowed)
                awaited = {half for each in pending for half in each.halves}
                continue
            if awaited and not awaited.isdisjoint(read := _halves_read(instruction)):
                raise self._fault(instruction, next(each for each in pending if each.halves & read))
            if started := self._started(instruction):
                pending.append(started)
                awaited |= started.halves
        for counter in {each.counter for each in pending}:
            pending = _after_wait(pending, counter, _MAX_OUTSTANDING)
        while pending and not pending[0].halves:
            del pending[0]
        return tuple(pending)

    def _started(self, instruction: Instruction) -> _Pending | None:
        name = instruction.name
        if _CACHE_CONTROL.match(name):
            return _Pending("loadcnt" if self._target.name.startswith("gfx12") else "vmcnt", True, frozenset())
        counter = counter_of(instruction, self._target)
        if counter in (None, "storecnt"):
            return None
        half = "h" if name.endswith("_d16_hi") else "l" if name.endswith("_d16") else None
        halves = frozenset(each for result in results_and_sources(instruction)[0] for each in _halves(result, half))
        return _Pending(str(counter), not name.startswith("s_"), halves, instruction.row if halves else 0)

    def _fault(self, instruction: Instruction, load: _Pending) -> Exception:
        text = next(each.text for each in self._program.instructions if each.row == load.row)
        return blamed(KernelFault(f"it reads a register before the wait for `{text}`"), instruction)


def _after_wait(pending: list[_Pending], counter: str, allowed: int) -> list[_Pending]:
    """Scalar loads return in any order, so only a wait for none to be left covers them."""
    ordered = [n for n, each in enumerate(pending) if each.counter == counter and (each.in_order or not allowed)]
    done = set(ordered[: max(0, len(ordered) - allowed)])
    return [each for n, each in enumerate(pending) if n not in done]

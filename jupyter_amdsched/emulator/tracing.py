"""Follows the first workgroup for the cycle model: its path, its bank conflicts and its cache lines."""

import numpy as np

from ..isa import flow
from ..isa.program import Program
from ..isa.targets import Target
from ..timing.banks import lds_cycles
from ..timing.parameters import parameters
from ..timing.trace import LINE_BYTES, Trace
from .memory import Array, Memory

_ITERATIONS = (4, 2)
"""How many are followed of an innermost loop, and of one around it."""
_MAX_BLOCKS = 2000


class Tracer:
    def __init__(self, program: Program, target: Target, waves: int) -> None:
        self.trace = Trace([])
        self.row = 0
        """That of the instruction being run."""
        self._waves, self._parameters = waves, parameters(target)
        self._loops = flow.loops(program)
        self._limits = {a.header: _ITERATIONS[any(b.blocks < a.blocks for b in self._loops)] for a in self._loops}
        self._iterations = dict.fromkeys(self._limits, 0)
        self._previous = -1
        self._seen: set[int] = set()
        self._is_recording = False
        self._measured: set[tuple[int, int]] = set()
        self._cached: dict[int, None] = {}

    def enter(self, block: int, group: Array) -> None:
        self._is_recording = False
        if group[0] != 0 or len(self.trace.path) > _MAX_BLOCKS:
            return
        around = [loop for loop in self._loops if block in loop.blocks]
        for loop in around:
            if loop.header == block:
                self._iterations[block] = self._iterations[block] + 1 if self._previous in loop.blocks else 1
        self._previous = block
        if block not in self._seen or all(
            self._iterations[loop.header] <= self._limits[loop.header] for loop in around
        ):
            self.trace.path.append(block)
            self._seen.add(block)
            # Accesses are measured twice at most: the second iteration already shows what the first left in the cache.
            self._is_recording = self.trace.path.count(block) <= 2
            self._measured.clear()

    def lds(self, addresses: Array, lanes: Array | None, size: int, is_read: bool) -> None:
        if self._is_recording:
            chosen = np.ones(addresses.shape[1], bool) if lanes is None else lanes[0]
            self._add(self.trace.lds, *lds_cycles(addresses[0], chosen, size, is_read, self._parameters.lds_banks))

    def memory(self, memory: Memory, waves: Array, addresses: Array, lanes: Array | None) -> None:
        if not self._is_recording:
            return
        rows, touched, missed = int(np.searchsorted(waves, self._waves)), 0, 0
        for row in range(rows):
            used = addresses[row][slice(None) if lanes is None else lanes[row]].astype(np.int64)
            # On a device an allocation starts a line. The host's may start anywhere in one.
            skew = next(
                (each.base % LINE_BYTES for each in memory.regions if len(used) and each.base <= used[0] < each.end), 0
            )
            lines = set(((used - skew) // LINE_BYTES).tolist())
            touched += len(lines)
            for line in lines:
                missed += self._cached.pop(line, True) is True
                self._cached[line] = None
        for _ in range(len(self._cached) - self._parameters.l1_bytes // LINE_BYTES):
            del self._cached[next(iter(self._cached))]
        self._add(self.trace.lines, touched / rows, missed / rows)

    def _add(self, table: dict[int, tuple[float, float]], first: float, second: float) -> None:
        """An instruction may make two accesses. Its latest run replaces an earlier one."""
        before = table.get(self.row, (0, 0)) if (id(table), self.row) in self._measured else (0, 0)
        table[self.row] = (before[0] + first, before[1] + second)
        self._measured.add((id(table), self.row))

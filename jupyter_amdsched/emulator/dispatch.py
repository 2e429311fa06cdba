"""A launch → batches of waves, set up as the HSA runtime and the hardware would."""

import math
import struct
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import KernelFault
from ..isa.operands import TTMP
from ..isa.program import USER_SGPRS
from . import hostcall
from .code import Code
from .families.vector_memory import SWIZZLED
from .memory import Array, Memory, Region
from .races import RaceWatch
from .scheduler import Batch
from .tracing import Tracer
from .waves import Waves

_PACKET_BASE, _KERNARG_BASE = 0xF200_0000_0000, 0xF300_0000_0000
_BATCH_BYTES = 24 << 20
_BATCH_LANES = 1 << 15
_MAX_WAITING_BATCHES = 32
_USER_VALUES = {
    "private_segment_buffer": SWIZZLED << 32,
    "dispatch_ptr": _PACKET_BASE,
    "kernarg_segment_ptr": _KERNARG_BASE,
}


@dataclass
class Dispatch:
    code: Code
    grid: tuple[int, ...]
    waves: int
    """Per workgroup."""
    lds_bytes: int
    arguments: Sequence[bytes]
    """The explicit kernel arguments, in order."""
    in_order: bool = False
    """Whether to run one workgroup at a time, as suits a kernel that prints."""

    def __post_init__(self) -> None:
        calls_host = any(each.kind == "hidden_hostcall_buffer" for each in self.code.program.arguments)
        self.host = hostcall.Hostcalls() if calls_host else None

    @property
    def threads(self) -> int:
        return self.waves * self.code.context.target.wave_size

    @property
    def printed(self) -> str:
        return "".join(self.host.output) if self.host else ""

    def system_regions(self) -> list[Region]:
        sizes = (self.grid[0] * self.threads, *self.grid[1:])
        packet = struct.pack("<4x3H2x3I40x", self.threads, 1, 1, *(size % (1 << 32) for size in sizes))
        return [
            self.code.constants,
            *([self.host.region] if self.host else []),
            Region("the dispatch packet", _PACKET_BASE, np.frombuffer(packet, np.uint8)),
            Region("the kernel's arguments", _KERNARG_BASE, np.frombuffer(self._kernarg(), np.uint8)),
        ]

    def run(
        self, memory: Memory, workgroups: Sequence[int], progress: Callable[[int], None], tracer: Tracer | None = None
    ) -> list[int]:
        """Run these workgroups, numbered with x fastest, and give the number of waves that ran each block.

        `progress` is called often, with the number of workgroups done.
        """
        counts = [0] * len(self.code.program.blocks)
        size, done = self._batch_size(), 0
        starts = range(0, len(workgroups), size)
        waiting: deque[tuple[Batch, Iterator[bool], int]] = deque()
        stuck_since = (0, -1)

        def tick() -> None:
            progress(done)
            if self.host and self.host.serve():
                memory.changes += 1
                if self.host.errors:
                    raise KernelFault(self.host.errors[0].strip())

        with np.errstate(all="ignore"):
            while starts or waiting:
                # A batch that has just ended may have written what an earlier one waits for.
                if starts and len(waiting) < _MAX_WAITING_BATCHES:
                    start, starts = starts[0], starts[1:]
                    numbers = np.array(workgroups[start : start + size])
                    waves = self._waves(memory, numbers)
                    waves.tracer = None if start else tracer
                    if start == 0 and self.waves > 1:
                        waves.races = RaceWatch(self.lds_bytes, self.waves)
                    batch = Batch(self.code, waves, counts, tick)
                    waiting.appendleft((batch, batch.run(), len(numbers)))
                batch, turns, length = entry = waiting.popleft()
                stuck = next(turns, None)
                if stuck is None:
                    done += length
                    stuck_since = (0, -1)
                    continue
                waiting.append(entry)
                turns_stuck = stuck_since[0] + 1 if stuck and stuck_since[1] == memory.changes else 0
                stuck_since = (turns_stuck, memory.changes)
                if turns_stuck > 2 * len(waiting) + 1:
                    raise batch.stuck()
        return counts

    def _batch_size(self) -> int:
        """Workgroups per batch: enough to make up for Python's cost per instruction, few enough for the CPU's cache."""
        scratch = self.code.program.metadata["private_segment_fixed_size"]
        each = self.threads * (4 * self.code.registers + scratch) + self.lds_bytes
        return 1 if self.in_order else max(1, min(_BATCH_BYTES // each, _BATCH_LANES // self.threads))

    def _kernarg(self) -> bytes:
        program = self.code.program
        hidden = {
            **{f"hidden_block_count_{axis}": size for axis, size in zip("xyz", self.grid, strict=True)},
            "hidden_group_size_x": self.threads,
            "hidden_group_size_y": 1,
            "hidden_group_size_z": 1,
            "hidden_grid_dims": 3,
            "hidden_hostcall_buffer": hostcall.BASE,
            "hidden_dynamic_lds_size": self.lds_bytes,
        }
        segment = bytearray(program.metadata["kernarg_segment_size"] + 64)
        explicit = iter(self.arguments)
        for offset, size, kind in program.arguments:
            value = hidden.get(kind, 0).to_bytes(size, "little") if kind.startswith("hidden_") else next(explicit, b"")
            segment[offset : offset + size] = value[:size].ljust(size, b"\0")
        return bytes(segment)

    def _waves(self, memory: Memory, workgroups: Array) -> Waves:
        code, program = self.code, self.code.program
        target = code.context.target
        scratch = program.metadata["private_segment_fixed_size"]
        w = Waves(len(workgroups), self.waves, target.wave_size, code.registers, self.lds_bytes, scratch, memory)
        w.mode = code.mode
        in_group = w.index % self.waves
        w.v[0] = in_group[:, None] * w.width + w.lane
        asked = [(name, dwords) for name, dwords, _ in USER_SGPRS if program.flag(f"user_sgpr_{name}")]
        user = [_USER_VALUES.get(name, 0) >> 32 * n & 0xFFFFFFFF for name, dwords in asked for n in range(dwords)]
        preloaded = np.frombuffer(self._kernarg(), np.uint32, count=program.flag("user_sgpr_kernarg_preload_length"))
        w.s[: len(user) + len(preloaded)] = np.array([*user, *preloaded], np.uint32)[:, None]
        z, y, x = (ids.repeat(self.waves) for ids in np.unravel_index(workgroups, self.grid[::-1]))
        if target.has_ids_in_ttmp:
            w.s[TTMP + 7], w.s[TTMP + 8], w.s[TTMP + 9] = y | z << 16, in_group << 25, x
        else:
            given = [
                ids
                for axis, ids in zip("xyz", (x, y, z), strict=True)
                if program.flag(f"system_sgpr_workgroup_id_{axis}")
            ]
            for register, ids in enumerate(given, program.flag("user_sgpr_count")):
                w.s[register] = ids
        return w


def sample(grid: tuple[int, ...]) -> list[int]:
    """A few workgroups: the corners of the grid, where masks and bounds matter, and some from within."""
    total = math.prod(grid)
    corners = np.ravel_multi_index(np.meshgrid(*([0, size - 1] for size in grid[::-1])), grid[::-1])
    return sorted({*corners.ravel().tolist(), total // 3, 2 * total // 3})

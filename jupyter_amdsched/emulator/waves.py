"""The state of a batch of waves."""

from collections.abc import Callable

import numpy as np

from ..isa.operands import EXEC, SCALAR_SLOTS
from .memory import Array, Local, Memory
from .races import RaceWatch
from .tracing import Tracer

ALL = slice(None)


class Waves:
    """Registers are `[register, wave, lane]`. An instruction acts on the waves in `selected`, all at one place."""

    def __init__(
        self,
        groups: int,
        group_size: int,
        width: int,
        registers: int,
        lds_bytes: int,
        scratch_bytes: int,
        memory: Memory,
    ) -> None:
        self.count = count = groups * group_size
        self.group_size = group_size
        self.width = width
        self.v = np.zeros((registers, count, width), np.uint32)
        self.s = np.zeros((SCALAR_SLOTS, count), np.uint32)
        self.s[EXEC : EXEC + width // 32] = 0xFFFFFFFF
        self.memory = memory
        self.index = np.arange(count)
        self.lane = np.arange(width, dtype=np.uint32)[None, :]
        self.lds_bytes, self.scratch_bytes = lds_bytes, scratch_bytes
        lds_stride, scratch_stride = (-(-size // 16) * 16 for size in (lds_bytes, scratch_bytes))
        self.lds = Local(groups * lds_stride)
        self.lds_base = (self.index // group_size * lds_stride)[:, None]
        self.scratch = Local(count * width * scratch_stride)
        self.scratch_base = np.arange(count * width).reshape(count, width) * scratch_stride
        self.races: RaceWatch | None = None
        self.tracer: Tracer | None = None
        self.mode = 0
        """The MODE register. Compiled code sets it alike in every wave."""
        self.select(ALL)

    def select(self, waves: Array | slice) -> None:
        self.selected = waves
        self.shape = (self.count if isinstance(waves, slice) else len(waves), self.width)
        self.exec_changed()

    def exec_changed(self) -> None:
        self._lanes: Array | None = None
        self._lanes_known = False

    @property
    def lanes(self) -> Array | None:
        """EXEC as booleans, or None when every lane is on."""
        if not self._lanes_known:
            full = (self.s[EXEC : EXEC + self.width // 32, self.selected] == 0xFFFFFFFF).all()
            self._lanes = None if full else self.mask(EXEC)
            self._lanes_known = True
        return self._lanes

    def mask(self, register: int) -> Array:
        """The lane mask that starts at a scalar register, as booleans."""
        words = np.ascontiguousarray(self.s[register : register + self.width // 32, self.selected].T)
        return np.unpackbits(words.view(np.uint8), bitorder="little").view(bool).reshape(self.shape)

    def set_mask(self, register: int, flags: Array) -> None:
        """Write a lane mask, with 0 for the lanes that are off."""
        flags = np.broadcast_to(flags, self.shape) if self.lanes is None else flags & self.lanes
        words = np.packbits(flags, bitorder="little").view(np.uint32).reshape(self.shape[0], -1)
        self.set_scalars(register, words.T)

    def set_scalars(self, register: int, words: Array) -> None:
        """Write `[register, wave]` words."""
        self.s[register : register + len(words), self.selected] = words
        if register <= EXEC + 1 and register + len(words) > EXEC:
            self.exec_changed()

    def put(self, register: int | slice, values: Array, only: Array | None = None) -> None:
        """Write vector registers in the lanes that are on, and with `only` in fewer."""
        lanes = self.lanes
        if only is not None:
            lanes = only if lanes is None else lanes & only
        if lanes is not None:
            values = np.where(lanes, values, self.v[register, self.selected])
        self.v[register, self.selected] = values


Step = Callable[[Waves], None]
Reader = Callable[[Waves], Array]

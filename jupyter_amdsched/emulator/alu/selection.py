"""DPP, which takes an operand from another lane, and SDWA, which takes it from a part of a register."""

import numpy as np

from ..decoding import Decoding
from ..memory import Array
from ..operands import TYPES, U32, Writer, bits, word_reader
from ..waves import Reader, Waves

_FIELDS = {"DWORD": (0, 32), "WORD_0": (0, 16), "WORD_1": (16, 16), **{f"BYTE_{n}": (8 * n, 8) for n in range(4)}}


class Dpp:
    def __init__(self, decoding: Decoding) -> None:
        lane = np.arange(decoding.context.target.wave_size)
        sources = _source_lanes(decoding, lane)
        self._exists = (sources >= 0) & (sources < len(lane))
        self._sources = np.where(self._exists, sources, 0)
        rows, banks = decoding.number("row_mask", 15), decoding.number("bank_mask", 15)
        self._unmasked = (rows >> lane // 16 & banks >> lane // 4 % 4 & 1).astype(bool)
        self._reads_zero = decoding.flag("bound_ctrl")
        self._reads_inactive = bool(decoding.number("fi"))

    def _valid(self, w: Waves) -> Array:
        if w.lanes is None or self._reads_inactive:
            return self._exists
        return w.lanes.take(self._sources, axis=1) & self._exists

    def shuffled(self, read: Reader) -> Reader:
        def shuffle(w: Waves) -> Array:
            value = np.broadcast_to(read(w), w.shape).take(self._sources, axis=1)
            return (bits(value) * self._valid(w)).view(value.dtype)

        return shuffle

    def written(self, w: Waves) -> Array | None:
        """Without `bound_ctrl`, a lane that has no source keeps its old value."""
        lanes = self._unmasked if self._reads_zero else self._unmasked & self._valid(w)
        return None if lanes.all() else lanes


def _source_lanes(decoding: Decoding, lane: Array) -> Array:
    row, column = lane & ~15, lane & 15
    for name, size in (("quad_perm", 4), ("dpp8", 8)):
        if name in decoding.modifiers:
            return lane & -size | np.array(decoding.numbers(name, size))[lane % size]
    if decoding.flag("row_mirror"):
        return lane ^ 15
    if decoding.flag("row_half_mirror"):
        return lane ^ 7
    patterns = {
        "row_shl": lambda n: np.where(column + n < 16, lane + n, -1),
        "row_shr": lambda n: np.where(column >= n, lane - n, -1),
        "row_ror": lambda n: row | (column - n) & 15,
        "row_share": lambda n: row | n,
        "row_newbcast": lambda n: row | n,
        "row_xmask": lambda n: lane ^ n,
        "row_bcast": lambda n: (lane & ~n) - 1,
        "wave_shl": lambda n: lane + n,
        "wave_shr": lambda n: lane - n,
        "wave_rol": lambda n: (lane + n) % len(lane),
        "wave_ror": lambda n: (lane - n) % len(lane),
    }
    for name, pattern in patterns.items():
        if name in decoding.modifiers:
            return pattern(decoding.number(name))
    decoding.refuse(f"the lane pattern of {decoding.instruction.opcode}")


def sdwa_source(decoding: Decoding, position: int, read: Reader, sext: bool) -> Reader:
    offset, width = _FIELDS[decoding.word(f"src{position}_sel", "DWORD")]
    dtype = np.int32 if sext else U32
    return lambda w: (bits(read(w)).astype(dtype) << (32 - width - offset) >> (32 - width)).view(U32)


def sdwa_writer(decoding: Decoding, kind: str) -> Writer | None:
    """None where the whole register is written as usual."""
    offset, width = _FIELDS[decoding.word("dst_sel", "DWORD")]
    unused = decoding.word("dst_unused", "UNUSED_PAD")
    if width == 32:
        return None
    destination = decoding.operands[0]
    old, register = word_reader(destination, decoding.context), decoding.context.register(destination)
    others = ~U32((1 << width) - 1 << offset)
    shifted_as = np.int32 if unused == "UNUSED_SEXT" else U32

    def write(w: Waves, value: Array, only: Array | None) -> None:
        top = bits(value.astype(TYPES[kind], copy=False)).astype(U32) << (32 - width)
        field = (top.view(shifted_as) >> (32 - width) << offset).view(U32)
        w.put(register, field | old(w) & others if unused == "UNUSED_PRESERVE" else field, only)

    return write

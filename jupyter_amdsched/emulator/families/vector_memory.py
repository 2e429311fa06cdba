"""Buffer, global, flat and scratch instructions."""

import numpy as np

from ...errors import KernelFault
from ...isa.operands import M0, Operand
from ..decoding import Decoding, family
from ..memory import Array, chunk
from ..operands import U32, join, reader
from ..waves import Step, Waves
from . import transfer
from .lds import lds_access
from .transfer import ATOMICS, CACHE_MODIFIERS, SIZES, Access, Locator

SWIZZLED = 1 << 31
"""In the second word of a buffer descriptor. Only the one for scratch, on gfx90a, has it."""

_SIZE = "|".join(SIZES)


def _scratch_access(w: Waves, offsets: Array, size: int) -> Access:
    beyond = np.broadcast_to(offsets > w.scratch_bytes - size, w.shape)
    if (beyond if w.lanes is None else beyond & w.lanes).any():
        raise KernelFault("it accesses scratch beyond the kernel's stack")
    return Access(w.scratch, offsets + w.scratch_base[w.selected], w.lanes)


def _buffer_locator(decoding: Decoding, address: Operand, descriptor: Operand, scalar: Operand, fixed: int) -> Locator:
    decoding.flag("offen")  # Without it, the address is `off`.
    read_offset, read_scalar = (reader(operand, "u32", decoding.context) for operand in (address, scalar))

    def locate(w: Waves, size: int) -> Access:
        low, high, records, _ = w.s[descriptor.index : descriptor.index + 4, w.selected, None]
        offsets = read_offset(w) + U32(fixed)
        if high[0, 0] & SWIZZLED:
            return _scratch_access(w, offsets + read_scalar(w) // w.width, size)
        if (high >> 16).any():
            decoding.refuse("buffer descriptors with a stride")
        base = join(low, high).view(np.int64) + read_scalar(w)
        return Access(w.memory, base + offsets, transfer.within(w, offsets, records.astype(np.int64) - size))

    return locate


def _locator(decoding: Decoding, space: str, operands: tuple[Operand, ...], fixed: int) -> Locator:
    """From the operands that make up the address."""
    for name in CACHE_MODIFIERS:
        decoding.flag(name)
    if space == "buffer":
        return _buffer_locator(decoding, operands[0], operands[1], operands[2], fixed)
    address, base = (*operands, Operand("off"))[:2]
    context = decoding.context
    if space == "scratch":
        read_address, read_base = reader(address, "u32", context), reader(base, "u32", context)
        return lambda w, size: _scratch_access(w, read_address(w) + read_base(w) + U32(fixed % (1 << 32)), size)
    read_address = reader(address, "u32" if base.is_register else "i64", context)
    read_base = reader(base, "i64", context)
    return lambda w, size: Access(w.memory, read_address(w) + (read_base(w) + fixed), w.lanes)


def _data_and_address(space: str, operands: tuple[Operand, ...]) -> tuple[Operand, tuple[Operand, ...]]:
    """Of a store or an atomic."""
    return (operands[0], operands[1:]) if space == "buffer" else (operands[1], (operands[0], *operands[2:]))


@family(rf"(buffer|global|flat|scratch)_load_(lds_)?({_SIZE})(_d16|_d16_hi)?")
def _load(decoding: Decoding, space: str, direct: str | None, size_name: str, half: str | None) -> Step:
    size, signed = SIZES[size_name]
    fixed = decoding.number("offset")
    if not (direct or decoding.flag("lds")):
        locate = _locator(decoding, space, decoding.operands[1:], fixed)
        return transfer.load(locate, decoding.operands[0], size, signed, half or "", decoding.context)
    locate = _locator(decoding, space, decoding.operands, fixed)
    stride = 4 if size <= 4 else 16

    def into_lds(w: Waves) -> None:
        values = transfer.fetch(w, locate(w, size), size)
        if size < 4:
            values = values.view(f"{'i' if signed else 'u'}{size}").astype(U32).view(chunk(4))
        offsets = w.s[M0, w.selected, None] + U32(fixed % (1 << 32)) + w.lane * stride
        transfer.deposit(w, lds_access(w, offsets, values.itemsize), values)

    return into_lds


@family(rf"(buffer|global|flat|scratch)_store_({_SIZE})(_d16_hi)?")
def _store(decoding: Decoding, space: str, size_name: str, half: str | None) -> Step:
    data, address = _data_and_address(space, decoding.operands)
    locate = _locator(decoding, space, address, decoding.number("offset"))
    return transfer.store(locate, data, SIZES[size_name][0], half or "", decoding.context)


@family(rf"(buffer|global|flat)_atomic_([su]?)({'|'.join(ATOMICS)})(?:_(x2|f32|f64))?")
def _atomic(decoding: Decoding, space: str, sign: str, name: str, suffix: str | None) -> Step:
    context, operands = decoding.context, decoding.operands
    kind = suffix if suffix and suffix != "x2" else f"{'i' if sign == 's' else 'u'}{64 if suffix else 32}"
    returns = decoding.flag("sc0") or decoding.flag("glc") or "RETURN" in decoding.word("th")
    data, address = _data_and_address(space, operands[1:] if returns and space != "buffer" else operands)
    words = int(kind[1:]) // 32
    first, returned = context.register(data), context.register(operands[0])
    sources = [slice(start, start + words) for start in range(first, first + data.count, words)]
    locate = _locator(decoding, space, address, decoding.number("offset"))
    return transfer.atomic(locate, name, kind, sources, slice(returned, returned + words) if returns else None)

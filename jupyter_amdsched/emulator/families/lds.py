"""The local data share."""

from dataclasses import replace

import numpy as np

from ...isa.operands import Operand
from ..decoding import Decoding, family
from ..formats import unpack
from ..memory import Array, chunk
from ..operands import U32, word_reader
from ..waves import Step, Waves
from . import transfer
from .transfer import Access, Locator


def lds_access(w: Waves, offsets: Array, size: int) -> Access:
    return Access(w.lds, offsets + w.lds_base[w.selected], transfer.within(w, offsets, w.lds_bytes - size))


def _locator(decoding: Decoding, address: Operand, offset: int) -> Locator:
    read = word_reader(address, decoding.context)
    return lambda w, size: lds_access(w, read(w) + U32(offset), size)


@family(r"ds_(read|write)_([biu])(\d+)(_d16|_d16_hi)?")
def _single(decoding: Decoding, verb: str, kind: str, bits: str, half: str | None) -> Step:
    first, second = decoding.operands
    size, offset = int(bits) // 8, decoding.number("offset")
    if verb == "read":
        return transfer.load(_locator(decoding, second, offset), first, size, kind == "i", half or "", decoding.context)
    return transfer.store(_locator(decoding, first, offset), second, size, half or "", decoding.context)


@family(r"ds_(read|write)2(st64)?_b(32|64)")
def _double(decoding: Decoding, verb: str, strided: str | None, bits: str) -> Step:
    size, context = int(bits) // 8, decoding.context
    address = decoding.operands[verb == "read"]
    locators = [
        _locator(decoding, address, decoding.number(f"offset{n}") * size * (64 if strided else 1)) for n in (0, 1)
    ]
    if verb == "write":
        pairs = zip(locators, decoding.operands[1:], strict=True)
        first, second = (transfer.store(locate, source, size, "", context) for locate, source in pairs)

        def write(w: Waves) -> None:
            first(w)
            second(w)

        return write
    result, words = decoding.operands[0], size // 4
    halves = [context.registers(replace(result, index=result.index + n * words, count=words)) for n in (0, 1)]

    def read(w: Waves) -> None:
        values = [transfer.fetch(w, locate(w, size), size) for locate in locators]  # Both before the address is lost.
        for registers, value in zip(halves, values, strict=True):
            w.put(registers, transfer.to_registers(value))

    return read


@family(r"ds_read_b64_tr_b(4|8|16)")
def _transposed(decoding: Decoding, bits: str) -> Step:
    """Each 16 lanes load a matrix with rows of 16 elements, and each of them receives one column."""
    result, address = decoding.operands
    locate, width = _locator(decoding, address, decoding.number("offset")), int(bits)
    registers = decoding.context.registers(result)

    def step(w: Waves) -> None:
        elements = unpack(transfer.fetch(w, locate(w, 8), 8).view(U32), width)
        columns = np.ascontiguousarray(elements.reshape(-1, 64 // width, 16).swapaxes(1, 2))
        packed = columns[..., ::2] | columns[..., 1::2] << 4 if width == 4 else columns
        w.put(registers, transfer.to_registers(packed.view(chunk(8)).reshape(w.shape)))

    return step


@family(r"ds_(add|sub|rsub|inc|dec|min|max|and|or|xor|wrxchg|cmpst|cmpstore|pk_add)(_rtn)?_(b?[biuf]\d+)")
def _atomic(decoding: Decoding, name: str, returns: str | None, kind: str) -> Step:
    registers = [decoding.context.registers(operand) for operand in decoding.operands]
    result, address, sources = (registers[0], 1, registers[2:]) if returns else (None, 0, registers[1:])
    if name == "pk_add":
        name, kind = f"pk_add_{kind}", "b32"
    sources = sources[::-1] if name == "cmpst" else sources
    name = {"wrxchg": "swap", "cmpst": "cmpswap", "cmpstore": "cmpswap"}.get(name, name)
    locate = _locator(decoding, decoding.operands[address], decoding.number("offset"))
    return transfer.atomic(locate, name, kind, sources, result)

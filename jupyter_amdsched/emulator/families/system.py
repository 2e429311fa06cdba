"""Waits, cache control, the MODE register and scalar loads."""

import re

import numpy as np

from ..alu.conversions import FP16_OVERFLOW
from ..alu.decoder import DENORMALS_32
from ..decoding import Decoding, family
from ..operands import U32, constant, reader
from ..waves import Step, Waves
from .transfer import CACHE_MODIFIERS, SIZES

_MODE_FIELD = re.compile(r"hwreg\(HW_REG_(?:WAVE_)?MODE, (\d+), (\d+)\)")
_DENORMALS = 15 << 4


@family(
    r"s_(nop|wait\w+|sleep|setprio|clause|delay_alu|barrier_signal|sendmsg|code_end|set_inst_prefetch_distance"
    r"|inst_prefetch|prefetch_\w+|dcache_inv\w*|icache_inv|gl1_inv)|v_nop"
    r"|(buffer|global)_(inv|wb|wbl2|invl2|wbinv|wbinvl1|wbinvl1_vol|gl[01]_inv)"
)
def _no_effect(decoding: Decoding, *_: str) -> None:
    """Every access completes at once here, and there is no cache."""
    decoding.modifiers.clear()


def _set_mode(decoding: Decoding, mask: int, value: int) -> Step:
    def step(w: Waves) -> None:
        mode = w.mode & ~mask | value & mask
        if (mode ^ w.mode) & ~(DENORMALS_32 | FP16_OVERFLOW):
            decoding.refuse(f"the floating-point mode that {decoding.instruction.opcode} sets")
        w.mode = mode

    return step


@family(r"s_setreg_imm32_b32")
def _set_register(decoding: Decoding) -> Step:
    field = _MODE_FIELD.fullmatch(str(decoding.operands[0].value))
    if not field:
        decoding.refuse(f"the hardware register {decoding.operands[0].value}")
    offset, length = map(int, field.groups())
    value = constant(decoding.operands[1], "b32", decoding.context)
    return _set_mode(decoding, (1 << length) - 1 << offset, value << offset)


@family(r"s_denorm_mode")
def _set_denormals(decoding: Decoding) -> Step:
    return _set_mode(decoding, _DENORMALS, int(decoding.operands[0].value) << 4)


@family(rf"s_load_({'|'.join(SIZES)})")
def _scalar_load(decoding: Decoding, size_name: str) -> Step:
    result, base, offset = decoding.operands
    read_base = reader(base, "i64", decoding.context)
    read_offset = reader(offset, "u32" if offset.is_register else "i32", decoding.context)
    fixed = decoding.number("offset")
    for name in CACHE_MODIFIERS:
        decoding.flag(name)
    size, signed = SIZES[size_name]

    def step(w: Waves) -> None:
        addresses = (read_base(w) + read_offset(w) + fixed)[:, 0] & -min(size, 4)
        values = w.memory.load_padded(addresses, size)
        words = values.view(U32) if size >= 4 else values.view(f"{'i' if signed else 'u'}{size}").astype(np.uint32)
        w.set_scalars(result.index, words.reshape(len(addresses), -1).T)

    return step

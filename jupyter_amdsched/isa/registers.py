"""Which registers an instruction writes and reads, by its explicit operands."""

import re
from functools import cache

from .instruction import Instruction
from .operands import Operand
from .waits import returns_data

_NO_RESULT = re.compile(
    r"(buffer|global|flat|scratch)_(store|load_lds)|ds_write|ds_(?!read|swizzle|b?permute|\w+_rtn)"
    r"|s_(cmp|bitcmp|c?branch|setpc|setreg|wait|nop|sleep|barrier|sendmsg|setprio|trap|clause|delay|endpgm|denorm|prefetch)"
)
_TWO_RESULTS = re.compile(r"v_\w+_co_u32|v_div_scale|v_mad_[iu]64|v_swap|v_permlane\d+_swap")
_UPDATES_RESULT = re.compile(
    r"[sv]_(pk_)?f?mac_|v_dot\dc_|v_swap|v_permlane\d+_swap|v_writelane|s_(addk|mulk|cmov|bitset)|buffer_atomic"
)
_WRITES_PART = re.compile(r"\w+_d16|v_(fma|mad)_mix(lo|hi)|v_cvt_(scalef32_)?(pk|sr)_(fp8|bf8|fp4)")


@cache
def _shape(name: str) -> tuple[int, bool]:
    return 0 if _NO_RESULT.match(name) else 2 if _TWO_RESULTS.match(name) else 1, bool(_UPDATES_RESULT.match(name))


def results_and_sources(instruction: Instruction) -> tuple[list[Operand], list[Operand]]:
    """An accumulator is among both."""
    results: list[Operand] = []
    sources: list[Operand] = []
    for part in instruction.parts:
        operands, modifiers = part.fields
        count, updates = _shape(part.name)
        is_lone_exec_compare = part.name.startswith("v_cmpx") and len(operands) == 2
        if "lds" in modifiers or is_lone_exec_compare or ("_atomic" in part.name and not returns_data(part)):
            count = 0
        results += [each for each in operands[:count] if each.is_register]
        sources += [each for each in operands[0 if updates else count :] if each.is_register]
    return results, sources


def keeps_part_of_result(instruction: Instruction) -> bool:
    """Whether some bits or lanes of the result's register stay as they were, whatever EXEC is."""
    operands, modifiers = instruction.fields
    skips_lanes = instruction.opcode.endswith("_dpp") and (
        "bound_ctrl" not in modifiers or {modifiers.get("row_mask"), modifiers.get("bank_mask")} != {"0xf"}
    )
    is_half = bool(operands and operands[0].half)
    return is_half or skips_lanes or "PRESERVE" in instruction.arguments or bool(_WRITES_PART.match(instruction.name))

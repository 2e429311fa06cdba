"""The counters of outstanding memory operations, and the instructions that wait on them."""

import re

from .instruction import Instruction
from .targets import Target

_COUNT = re.compile(r"(vmcnt|lgkmcnt)\((\d+)\)")
_SPLIT_WAIT = re.compile(r"s_wait_(\w+cnt)")


def counter_of(instruction: Instruction, target: Target) -> str | None:
    """The counter that stays raised until this instruction completes."""
    name, split = instruction.name, target.name.startswith("gfx12")
    if name.startswith(("s_load", "s_buffer_load")):
        return "kmcnt" if split else "lgkmcnt"
    if name.startswith("ds_"):
        return "dscnt" if split else "lgkmcnt"
    if not re.match(r"(buffer|global|flat|scratch)_(load|store|atomic)", name):
        return None
    if target.family == "rdna" and not returns_data(instruction):
        return "storecnt"
    return "loadcnt" if split else "vmcnt"


def returns_data(instruction: Instruction) -> bool:
    """Whether a vector memory instruction is a load, or an atomic that gives the old value."""
    modifiers = instruction.fields.modifiers
    asks = "sc0" in modifiers or "glc" in modifiers or "RETURN" in modifiers.get("th", "")
    return "_load" in instruction.name or ("_atomic" in instruction.name and asks)


def waits_of(instruction: Instruction) -> dict[str, int]:
    """For each counter that it waits on, how many operations may still be outstanding afterwards."""
    if instruction.opcode == "s_waitcnt":
        return {name: int(count) for name, count in _COUNT.findall(instruction.arguments)}
    if instruction.opcode == "s_waitcnt_vscnt":
        return {"storecnt": int(instruction.operands[-1].value)}
    if match := _SPLIT_WAIT.fullmatch(instruction.opcode):
        count = int(instruction.arguments, 0)
        first, _, second = match[1].partition("_")
        return {first: count >> 8, second: count & 0xFF} if second else {first: count}
    return {}

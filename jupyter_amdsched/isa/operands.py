"""Operand text → registers, constants and their input modifiers."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

VCC, TTMP, M0, EXEC, SCC = 106, 108, 124, 126, 128
SCALAR_SLOTS = 129
"""SGPRs and the special registers above share one numbering, as in the hardware's operand field."""

_NAMED = {
    "vcc": (VCC, 2),
    "vcc_lo": (VCC, 1),
    "vcc_hi": (VCC + 1, 1),
    "m0": (M0, 1),
    "exec": (EXEC, 2),
    "exec_lo": (EXEC, 1),
    "exec_hi": (EXEC + 1, 1),
    "scc": (SCC, 1),
    "src_scc": (SCC, 1),
}
_REGISTER = re.compile(r"(v|a|s|ttmp)(?:(\d+)|\[(\d+):(\d+)\])(?:\.([lh]))?")
_WRAPPED = re.compile(r"(abs|neg|sext|lit|lit64)\((.*)\)")
_INTEGER = re.compile(r"-?(0x[0-9a-f]+|\d+)")
_FLOAT = re.compile(r"-?\d+\.\d+")


@dataclass(frozen=True)
class Operand:
    kind: Literal["v", "a", "s", "int", "float", "off", "symbol"]
    index: int = 0
    count: int = 0
    value: int | float | str = 0
    half: str | None = None
    """`l` or `h` for one half of a VGPR."""
    neg: bool = False
    abs: bool = False
    sext: bool = False

    @property
    def is_vector(self) -> bool:
        return self.kind in ("v", "a")

    @property
    def is_register(self) -> bool:
        return self.count > 0


@lru_cache(maxsize=1 << 14)
def parse_operand(text: str) -> Operand:
    if match := _REGISTER.fullmatch(text):
        bank, single, first, last, half = match.groups()
        index = int(single or first)
        count = 1 if single else int(last) - index + 1
        if bank == "ttmp":
            return Operand("s", TTMP + index, count)
        return Operand("v" if bank == "v" else "a" if bank == "a" else "s", index, count, half=half)
    if text in _NAMED:
        return Operand("s", *_NAMED[text])
    if text in ("off", "null"):
        return Operand("off")
    if _INTEGER.fullmatch(text):
        return Operand("int", value=int(text, 0))
    if _FLOAT.fullmatch(text):
        return Operand("float", value=float(text))
    if text.startswith("-"):
        return replace(parse_operand(text[1:]), neg=True)
    if text.startswith("|"):
        return replace(parse_operand(text.strip("|")), abs=True)
    if match := _WRAPPED.fullmatch(text):
        inner, name = parse_operand(match[2]), match[1]
        return replace(inner, neg=inner.neg or name == "neg", abs=inner.abs or name == "abs", sext=name == "sext")
    return Operand("symbol", value=text)

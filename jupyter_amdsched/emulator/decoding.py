"""The registry of instruction families, and what their decoders are given."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NoReturn

from ..errors import NotEmulated
from ..isa.instruction import Instruction
from ..isa.operands import Operand
from ..isa.targets import Target
from .waves import Step


@dataclass(frozen=True)
class Context:
    """What decoding needs to know of the program."""

    target: Target
    first_agpr: int
    symbols: Mapping[str, int]
    since_getpc: int = 0
    """The bytes between the end of the last `s_getpc_b64` and this instruction."""
    changes_mode: bool = False
    """Whether the MODE register ever differs from its default."""

    @property
    def is_rdna(self) -> bool:
        return self.target.family == "rdna"

    def register(self, operand: Operand) -> int:
        """Where a VGPR or an AGPR stands in the one vector file."""
        return operand.index + (self.first_agpr if operand.kind == "a" else 0)

    def registers(self, operand: Operand) -> slice:
        return slice(self.register(operand), self.register(operand) + operand.count)


class Decoding:
    """One instruction being decoded. A modifier that no decoder takes is an error."""

    def __init__(self, instruction: Instruction, context: Context) -> None:
        self.instruction = instruction
        self.context = context
        self.name = instruction.name
        self.operands = instruction.operands
        self.modifiers = dict(instruction.fields.modifiers)

    def flag(self, name: str) -> bool:
        return self.modifiers.pop(name, None) is not None

    def number(self, name: str, default: int = 0) -> int:
        value = self.modifiers.pop(name, None)
        return default if value is None else int(value, 0)

    def numbers(self, name: str, length: int, default: int = 0) -> list[int]:
        """A list such as `op_sel:[0,1]`, filled up to `length`."""
        given = [int(each, 0) for each in self.modifiers.pop(name, "").strip("[]").split(",") if each]
        return given + [default] * (length - len(given))

    def word(self, name: str, default: str = "") -> str:
        return self.modifiers.pop(name, default)

    def refuse(self, what: str) -> NoReturn:
        raise NotEmulated(f"The emulator does not know {what}")

    def finish(self) -> None:
        for name in self.modifiers:
            self.refuse(f"the modifier {name} of {self.instruction.opcode}")


Decoder = Callable[..., Step | None]
"""Takes the `Decoding` and the groups of its pattern. None means that there is nothing to do."""

FAMILIES: list[tuple[re.Pattern[str], Decoder]] = []


def family(pattern: str) -> Callable[[Any], Any]:
    """Register a decoder for the canonical names that match."""

    def register(decoder: Decoder) -> Decoder:
        FAMILIES.append((re.compile(pattern), decoder))
        return decoder

    return register

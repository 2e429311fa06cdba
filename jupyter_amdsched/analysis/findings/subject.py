"""What a kind of finding looks at, and what it gives."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from ...capture.call import Call
from ...compiler import llvm, mlir
from ...compiler.binary import Binary
from ...isa import flow
from ...isa.instruction import Instruction
from ...locations import Place
from ...report import Finding, Frozen, Resources

_operations = lru_cache(maxsize=16)(mlir.operations)


class Ranked(NamedTuple):
    cost: float
    """A rough share of the kernel's time, for ranking only."""
    finding: Finding


def ranked(cost: float, kind: str, message: str, place: Sequence[Any] | None, *fixes: Mapping[str, Any]) -> Ranked:
    """The message goes on to name the fixes."""
    if fixes := tuple(fix for fix in fixes if fix):
        message += f" Try {', or '.join(' '.join(f'{name}={value}' for name, value in fix.items()) for fix in fixes)}."
    file, line = place[:2] if place else (None, None)
    return Ranked(cost, Finding(kind, message, file, line, tuple(map(Frozen, fixes))))


@lru_cache(maxsize=16)
def _accesses(llir: str) -> dict[tuple[Place, ...], list[str]]:
    module, found = llvm.Module(llir), dict[tuple[Place, ...], list[str]]()
    for line in (line for function in module.own_functions for line in function.lines()):
        if re.search(r"\b(load|store)\b", line):
            found.setdefault(module.frames(line), []).append(line)
    return found


@dataclass
class Subject:
    binary: Binary
    call: Call
    options: Mapping[str, str]
    resources: Resources
    lds_cycles: Mapping[int, tuple[float, float]] = field(default_factory=dict)
    """From a run on the emulator: by row, an LDS instruction's cycles with and without its bank conflicts."""

    @property
    def ttir(self) -> list[mlir.Operation]:
        return _operations(self.binary.ir["ttir"])

    @property
    def ttgir(self) -> list[mlir.Operation]:
        return _operations(self.binary.ir["ttgir"])

    def lowered_accesses(self, operation: mlir.Operation) -> list[str]:
        """The loads and stores of LLVM IR that an operation became."""
        return _accesses(self.binary.stock_llir).get(operation.frames, []) if operation.frames else []

    def instructions(self) -> Iterator[tuple[Instruction, int]]:
        """Each with the number of loops around it."""
        program = self.binary.program
        return ((each, depth) for block, depth in enumerate(flow.depths(program)) for each in program.body(block))

    def share(self, count: float, in_loop: bool) -> float:
        """The cost of so many instructions' worth of time, taking a loop to run 20 times."""
        return count * (20 if in_loop else 1) / self._weighted_length

    @cached_property
    def _weighted_length(self) -> int:
        return sum(20 if depth else 1 for _, depth in self.instructions())

    def shorter_step(self, factor: float) -> dict[str, int]:
        """The change of the constexpr that a loop steps by which shrinks its tiles so many times, if there is one."""
        sizes = {
            name: value
            for name, value in self.call.config.items()
            if name in self.call.constants and type(value) is int
        }
        tiles = {size for each in self.ttir if mlir.is_dot(each) and each.loops for size in each.shapes[0].sizes}
        headings = " ".join(
            self.binary.source_line(*each.frames[0][:2]) for each in self.ttir if each.name == "scf.for" and each.frames
        )
        names = [
            name
            for name, size in sizes.items()
            if size in tiles and (re.search(rf"\b{name}\b", headings) or name.endswith("K"))
        ]
        smaller = {name: sizes[name] >> math.ceil(math.log2(factor)) for name in names[:1]}
        return {name: size for name, size in smaller.items() if size >= 16}

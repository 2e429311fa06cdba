"""A stage's text as a reader wants it: without debug information, and with the source line of each line."""

import re
from typing import NamedTuple

from ..compiler import llvm, mlir
from ..isa.program import parse
from ..locations import users_frame
from .loops import loop_summaries

LOOP_BEGINS, LOOP_ENDS = "; loop begins", "; loop ends"

_MLIR_LOCATION = re.compile(r' loc\((?:"[^"]*"|[^()"]|\((?:"[^"]*"|[^()"]|\((?:"[^"]*"|[^()"]|\([^()]*\))*\))*\))*\)')
_LLVM_DEBUG = re.compile(r",? !dbg !\d+| +; preds = .*")
_MLIR_NUMBERING = re.compile(r"(?<=%)[\w$.#-]+|(?<=\^bb)\d+|(?<=#blocked|#linear.)\d+")
_NUMBERING = {
    "llir": re.compile(r'(?<=%)(?:"[^"]*"|[-\w.$]+)|(?<=[#!])\d+|^[-\w.$]+(?=:)', re.MULTILINE),
    "amdgcn": re.compile(r"(?<=\b[vsa])(?:\d+\b|\[\d+:\d+\])|(?<=\.LBB)\d+_\d+"),
}


class Line(NamedTuple):
    text: str
    origin: tuple[str, int] | None = None
    """The innermost line of the user's code that it came from."""


def readable(stage: str, text: str) -> list[Line]:
    """In assembly, instructions and nothing else are indented."""
    if stage == "amdgcn":
        return _assembly(text)
    if stage == "llir":
        frames, noise, dropped = llvm.Module(text).frames, _LLVM_DEBUG, ("!", ";", "source_filename")
    else:
        frames, noise, dropped = mlir.Locations(text).frames, _MLIR_LOCATION, ("#loc",)  # type: ignore[assignment]
    kept = (line for line in text.strip().split("\n") if not line.startswith(dropped))
    return [Line(noise.sub("", line), (place := users_frame(frames(line))) and place[:2]) for line in kept]


def _assembly(text: str) -> list[Line]:
    program = parse(text)
    before: dict[int, list[str]] = {}
    loops = loop_summaries(program)
    marks = [(each.last + 1, LOOP_ENDS) for each in loops] + [(each.first, LOOP_BEGINS) for each in loops]
    for index, mark in marks + [(index, f"{label}:") for label, index in program.labels.items()]:
        before.setdefault(index, []).append(mark)
    lines: list[Line] = []
    for index, each in enumerate(program.instructions):
        lines += map(Line, before.get(index, ()))
        lines.append(Line(f"  {each.text}" + (f" ; {each.comment}" if each.comment else ""), each.location))
    return lines + list(map(Line, before.get(len(program.instructions), ())))


def without_numbering(stage: str, listing: str) -> str:
    """A readable listing, line for line, without register numbers, value names and labels."""
    return _NUMBERING.get(stage, _MLIR_NUMBERING).sub("", listing)

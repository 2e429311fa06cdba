"""A stage's text as a reader wants it, and with what a diff should ignore taken out."""

import re

from ..isa.program import parse

_MLIR_LOCATION = re.compile(r'^#loc.*\n| loc\((?:"[^"]*"|[^()"]|\((?:"[^"]*"|[^()"])*\))*\)', re.MULTILINE)
_LLVM_DEBUG = re.compile(r"^(?:!|;|source_filename).*\n|,? !dbg !\d+| +; preds = .*", re.MULTILINE)
_NUMBERING = {
    "mlir": re.compile(r"(?<=%)[\w$.#-]+|(?<=\^bb)\d+|(?<=#blocked|#linear.)\d+"),
    "llir": re.compile(r'(?<=%)(?:"[^"]*"|[-\w.$]+)|(?<=[#!])\d+|^[-\w.$]+(?=:)', re.MULTILINE),
    "amdgcn": re.compile(r"(?<=\b[vsa])(?:\d+\b|\[\d+:\d+\])|(?<=\.LBB)\d+_\d+"),
}


def readable(stage: str, text: str) -> str:
    """Without debug information and assembler directives."""
    if stage == "llir":
        return _LLVM_DEBUG.sub("", text).strip("\n")
    if stage != "amdgcn":
        return _MLIR_LOCATION.sub("", text).strip("\n")
    program = parse(text)
    lines = [f"  {each.text}" + (f" ; {each.comment}" if each.comment else "") for each in program.instructions]
    for label, index in reversed(program.labels.items()):
        lines.insert(index, f"{label}:")
    return "\n".join(lines)


def without_numbering(stage: str, listing: str) -> str:
    """A readable listing, line for line, without register numbers, value names and labels."""
    return _NUMBERING.get(stage, _NUMBERING["mlir"]).sub("", listing)

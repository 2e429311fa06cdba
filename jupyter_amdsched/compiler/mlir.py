"""What this package reads from Triton's MLIR text: the user's loops and the kernel's parameters."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..locations import unescape_ir_path

Place = tuple[str, int, int]

_ALIAS = re.compile(r"^(#loc\d*) = loc\((.*)\)$", re.MULTILINE)
_FILE_LINE_COLUMN = re.compile(r'"([^"]*)":(\d+):(\d+)')
_REFERENCE = re.compile(r"#loc\d*")
_TRAILING_LOCATION = re.compile(r" loc\((#loc\d*)\)$")
_LOOP = re.compile(r"(?:%\S+(?:, %\S+)* = )?scf\.(for|while)\b")
_PARAMETER = re.compile(r"%([\w.$-]+): ([^\s<,)]+(?:<[^%{]*?>(?=[ ,)]))?)(?: \{([^}]*)\})?")
_DOT = re.compile(r"= (tt\.dot|amdg(pu)?\.\w*(mfma|wmma))")


@dataclass
class SourceLoop:
    places: list[Place] = field(default_factory=list)
    """Where the branches that it is lowered to say they come from. The first is in its heading."""
    has_dot: bool = False


def source_loops(text: str) -> list[SourceLoop]:
    aliases = dict(_ALIAS.findall(text))

    def place(line: str) -> list[Place]:
        match = _TRAILING_LOCATION.search(line)
        definition = aliases.get(match[1], "") if match else ""
        # A name wraps its location, and a call site gives the callee's first.
        while not (found := _FILE_LINE_COLUMN.match(definition)):
            if not (reference := _REFERENCE.search(definition)):
                return []
            definition = aliases[reference[0]]
        return [(unescape_ir_path(found[1]), int(found[2]), int(found[3]))]

    loops: list[SourceLoop] = []
    open_loops: list[tuple[int, SourceLoop]] = []
    for line in text.split("\n"):
        statement = line.lstrip()
        indent = len(line) - len(statement)
        if _LOOP.match(statement):
            loops.append(SourceLoop())
            open_loops.append((indent, loops[-1]))
        elif not open_loops:
            continue
        elif statement.startswith("scf.condition"):
            open_loops[-1][1].places += place(line)
        elif indent == open_loops[-1][0] and statement.startswith("}") and not statement.endswith("{"):
            open_loops.pop()[1].places += place(line)
        elif _DOT.search(statement):
            for _, loop in open_loops:
                loop.has_dot = True
    return loops


class Parameter(NamedTuple):
    type: str
    attributes: tuple[str, ...]


def _signature(text: str) -> tuple[int, list[re.Match[str]]]:
    """Where the kernel's `tt.func` line starts, and its parameters in that line."""
    start = text.index("tt.func public @")
    return start, list(_PARAMETER.finditer(text[start : text.index("\n", start)]))


def kernel_parameters(text: str) -> list[Parameter]:
    return [Parameter(m[2], tuple(filter(None, (m[3] or "").split(", ")))) for m in _signature(text)[1]]


def with_parameter_attributes(text: str, attributes: Sequence[Sequence[str]]) -> str:
    start, matches = _signature(text)
    for match, own in reversed(list(zip(matches, attributes, strict=True))):
        end = match.end(3) + 1 if match[3] else match.end(2)
        text = text[: start + match.end(2)] + f" {{{', '.join(own)}}}" * bool(own) + text[start + end :]
    return text

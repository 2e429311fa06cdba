"""The user's source, as far as compiled code refers to it."""

import itertools
import re
from collections import Counter
from collections.abc import Iterable

from ..compiler.binary import Binary
from ..isa.instruction import Instruction, Location
from ..locations import is_library_file, unescape_ir_path
from ..report import SourceLine

_ASSIGNMENT = re.compile(r"\s*(\w+(?:, \w+)*)(?:: [\w.]+)? *(?:[-+*/|&^]|//|<<|>>)?=(?!=)")
_MENTION = re.compile(r'loc\("([^"]*)":(\d+):')
_MAX_GAP = 3
"""Between two lines that are referred to, so many others are kept too, such as an `else:`."""


def commonest_place(instructions: Iterable[Instruction]) -> Location | None:
    places = Counter(each.location for each in instructions if each.location)
    return places.most_common(1)[0][0] if places else None


def name_at(binary: Binary, file: str, line: int) -> str:
    """What a line assigns to, or else the start of its text."""
    text = binary.source_line(file, line)
    if match := _ASSIGNMENT.match(text):
        return f"`{match[1]}`"
    text = text.strip()
    return f"`{text[:24]}{'…' * (len(text) > 24)}`" if text else "a value"


def source_lines(binary: Binary) -> set[SourceLine]:
    named = sorted({(unescape_ir_path(file), int(line)) for file, line in _MENTION.findall(binary.ir["ttir"])})
    wanted = set(named)
    for (file, line), (other, next_line) in itertools.pairwise(named):
        if file == other and next_line - line <= _MAX_GAP + 1:
            wanted.update((file, between) for between in range(line, next_line))
    return {
        SourceLine(file, line, binary.source_line(file, line).rstrip())
        for file, line in wanted
        if not is_library_file(file)
    }

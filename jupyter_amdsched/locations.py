"""Source files as compiled code names them."""

import codecs
import re
from collections.abc import Iterable
from typing import NamedTuple

CELL = "<cell>"
"""The name of the running cell in compiled code and reports. Jupyter's own name for it changes at each restart."""

_LIBRARY = re.compile(r"/triton/(language|experimental)/")


class Place(NamedTuple):
    file: str
    line: int
    column: int


def is_library_file(path: str) -> bool:
    """Whether a file is one of Triton's own, such as the one that defines `tl.sum`."""
    return _LIBRARY.search(path) is not None


def unescape_path(literal: str) -> str:
    """The path in an assembler string, where bytes outside ASCII are octal escapes."""
    return codecs.escape_decode(literal.encode())[0].decode(errors="replace")


def unescape_ir_path(literal: str) -> str:
    """The path in an MLIR or LLVM string, where such bytes are two hex digits after a backslash."""
    return unescape_path(re.sub(r"\\(\\|[0-9A-F]{2})", lambda m: m[0] if m[1] == "\\" else rf"\x{m[1]}", literal))


def escape_ir_path(path: str) -> str:
    plain = {byte: chr(byte) for byte in range(32, 127)} | {ord("\\"): "\\\\", ord('"'): "\\22"}
    return "".join(plain.get(byte, f"\\{byte:02X}") for byte in path.encode())


def users_frame(frames: Iterable[Place]) -> Place | None:
    """The innermost of a chain of inlined calls that is outside Triton's own library."""
    return next((each for each in frames if not is_library_file(each.file)), None)

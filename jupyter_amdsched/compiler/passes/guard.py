"""`--guard`: scheduling barriers at both ends of a loop's body, so that nothing is moved across its edges."""

import re
from typing import NamedTuple

from ...graphs import Loop
from ...locations import Place
from .. import llvm, mlir
from .context import Context

_BARRIER = "  tail call void @llvm.amdgcn.sched.barrier(i32 0)"
_HEADING = re.compile(r"\s*(for|while)\b")
_MARK = re.compile(r"#\s*amdsched:\s*guard\s*$")
_MATRIX_INTRINSICS = ("llvm.amdgcn.mfma", "llvm.amdgcn.wmma")
_NOTHING_FOUND = {
    "dot": "no loop holds a dot",
    "all": "the kernel has no loop, or LLVM unrolled it fully",
    "marked": "no loop that is left after unrolling has a line ending in '# amdsched: guard'",
}


class _Origin(NamedTuple):
    heading: Place
    has_dot: bool


def apply(context: Context, value: str) -> None:
    operations = mlir.operations(context.ttir)
    in_source = [each for each in operations if each.name in ("scf.for", "scf.while")]
    with_dot = {loop for each in operations if mlir.is_dot(each) for loop in each.loops}
    # The branches that a loop is lowered to have its place, or for `while` that of its condition.
    conditions = {each.loops[-1]: each for each in operations if each.name == "scf.condition"}
    written = {
        place: _Origin(heading.frames[0], loop in with_dot)
        for loop in in_source
        if (heading := conditions.get(loop, loop)).frames
        for place in (*loop.frames[:1], heading.frames[0])
    }
    chosen = []
    for function in context.module.own_functions:
        successors = function.successors()
        for loop in function.loops():
            exits = [
                block for block in function.blocks if block in loop.blocks and set(successors[block]) - loop.blocks
            ]
            places = [place for block in exits for place in context.module.frames(block.terminator)[:1]]
            origin = next((written[place] for place in places if place in written), None)
            # A loop that an atomic or a library call expands to carries the place of that operation.
            if (origin or (in_source and not places)) and _is_wanted(context, value, loop, origin):
                chosen.append(loop)
    for loop in chosen:
        for latch in loop.latches:
            latch.lines.insert(-1, _BARRIER + llvm.debug_suffix(latch.terminator))
        loop.header.lines.insert(loop.header.first_non_phi, _BARRIER + llvm.debug_suffix(loop.latches[0].terminator))
    if chosen:
        context.module.declare("void @llvm.amdgcn.sched.barrier(i32 immarg)")
    else:
        context.decline(f"guard={value} changes nothing: {_NOTHING_FOUND[value]}.")


def _is_wanted(context: Context, value: str, loop: Loop[llvm.Block], origin: _Origin | None) -> bool:
    if value == "marked":
        return origin is not None and _is_marked(context, origin.heading)
    if value == "dot" and origin is None:
        return any(llvm.callee(line).startswith(_MATRIX_INTRINSICS) for block in loop.blocks for line in block.lines)
    return value == "all" or (origin is not None and origin.has_dot)


def _is_marked(context: Context, place: Place) -> bool:
    """Whether a line of the loop's heading, which may span several, ends in the mark."""
    file, number, _ = place
    while number > 1 and not _HEADING.match(context.source_line(file, number)):
        number -= 1  # Before 3.8, Triton places a loop at the last expression of its heading.
    depth = 0
    while line := context.source_line(file, number):
        if _MARK.search(line):
            return True
        code = line.partition("#")[0].rstrip()
        depth += sum(map(code.count, "([")) - sum(map(code.count, ")]"))
        if depth <= 0 and not code.endswith("\\"):
            break
        number += 1
    return False

"""`--disjoint on`: promise LLVM that a pointer argument aliases no other, where this launch makes that true.

Unlike the other passes it edits TTIR, since LLVM has to know before it optimises.
"""

import re
from typing import NamedTuple

from ...report import Finding
from .. import llvm, mlir
from ..effects import Effects, access_kind, accessed_pointers, effects, pointer_origins

_EXPLICIT_BARRIER = re.compile(r"\b(gpu|ttg)\.barrier\b")


class Overlaps(NamedTuple):
    """Of one launch, with its tensor arguments numbered in order."""

    tensors: int
    pairs: frozenset[tuple[int, int]]


def promise(ttir: str, llir: str, overlaps: Overlaps) -> tuple[str, list[Finding]]:
    """The TTIR with the promises that hold, and the reason for each that is not made."""
    module, parameters = llvm.Module(llir), mlir.kernel_parameters(ttir)
    access = effects(module)
    pointers = [position for position, each in enumerate(parameters) if each.type.startswith("!tt.ptr")]
    if access.loads_pointers:
        return ttir, [_declined("changes nothing: the kernel loads pointers from memory, which may point anywhere")]
    if len(pointers) != overlaps.tensors:
        return ttir, [_declined("changes nothing: a pointer argument is no tensor, so its extent is not known")]
    conflicts = [(pointers[a], pointers[b]) for a, b in sorted(overlaps.pairs)]
    used = access.reads | access.writes
    has_barrier = any("llvm.amdgcn.s.barrier" in line for function in module.own_functions for line in function.lines())
    promised, declined = [], []
    for position in (each for each in pointers if each in used):
        others = [
            a + b - position for a, b in conflicts if position in (a, b) and {a, b} <= used and {a, b} & access.writes
        ]
        if others:
            reason: str | None = f"it overlaps `{parameters[others[0]].name}`, and one of the two is written"
        else:
            reason = _communication(position, access, has_barrier, bool(_EXPLICIT_BARRIER.search(ttir)))
        if reason:
            declined.append(_declined(f"makes no promise for `{parameters[position].name}`: {reason}"))
        else:
            promised.append(position)
    attributes = [list(each.attributes) for each in parameters]
    for position in promised:
        attributes[position].append("llvm.noalias")
    # LLVM keeps a value in a register across a loop for plain loads and stores, but never for buffer intrinsics.
    for position in _updated_in_loops(module.kernel) - access.shared if promised else ():
        attributes[position] = [each for each in attributes[position] if not each.startswith("tt.pointer_range")]
    return mlir.with_parameter_attributes(ttir, attributes), declined


def _communication(position: int, access: Effects, has_barrier: bool, has_explicit_barrier: bool) -> str | None:
    """LLVM may move the accesses of a `noalias` pointer past barriers and locks."""
    if position not in access.writes:
        return "it is read as volatile, so something else may write it" if position in access.shared else None
    if access.shared:
        return "the kernel has atomic or volatile accesses, so programs may communicate through it"
    if has_explicit_barrier or (has_barrier and position in access.reads):
        return "the kernel has barriers, so threads may communicate through it"
    return None


def _updated_in_loops(kernel: llvm.Function) -> set[int]:
    """The arguments that one loop both reads and writes."""
    origins, found = pointer_origins(kernel), set()
    for loop in kernel.loops():
        touched: dict[str, set[int]] = {"r": set(), "w": set()}
        for line in (line for block in loop.blocks for line in block.lines):
            if (kind := access_kind(line)) in touched:
                touched[kind].update(*(origins[pointer] for pointer in accessed_pointers(line)))
        found |= touched["r"] & touched["w"]
    return found


def _declined(text: str) -> Finding:
    return Finding("declined", f"disjoint=on {text}.")

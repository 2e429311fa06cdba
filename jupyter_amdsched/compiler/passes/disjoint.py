"""`--disjoint on`: promise LLVM that a pointer argument aliases no other, where this launch makes that true.

Unlike the other passes it edits TTIR, since LLVM has to know before it optimises.
"""

import re
from typing import NamedTuple

from ...report import Finding
from .. import llvm, mlir
from ..effects import Effects, effects
from .buffers import BUFFER_OPERATION

_EXPLICIT_BARRIER = re.compile(r"\b(gpu|ttg)\.barrier\b")


class Overlaps(NamedTuple):
    """Of one launch, with its tensor arguments numbered in order."""

    names: tuple[str, ...]
    pairs: frozenset[tuple[int, int]]


class Promises(NamedTuple):
    ttir: str
    declined: list[Finding]
    needs_plain_accesses: bool = False
    """LLVM keeps a value in a register across a loop for plain loads and stores, but never for buffer intrinsics."""


def promise(ttir: str, llir: str, overlaps: Overlaps) -> Promises:
    module, parameters = llvm.Module(llir), mlir.kernel_parameters(ttir)
    access = effects(module)
    pointers = [position for position, each in enumerate(parameters) if each.type.startswith("!tt.ptr")]
    obstacles = {
        "the kernel loads pointers from memory, which may point anywhere": access.loads_pointers,
        "a pointer argument is no tensor, so its extent is not known": len(pointers) != len(overlaps.names),
        "the kernel has a volatile load, so something else may write its memory": "isVolatile = true" in ttir,
    }
    if obstacle := next((text for text, applies in obstacles.items() if applies), None):
        return Promises(ttir, [_declined(f"changes nothing: {obstacle}")])
    names = dict(zip(pointers, overlaps.names, strict=True))
    conflicts = [(pointers[a], pointers[b]) for a, b in sorted(overlaps.pairs)]
    used = access.reads | access.writes
    has_barrier = any("llvm.amdgcn.s.barrier" in line for function in module.own_functions for line in function.lines())
    promised, declined = [], []
    for position in (each for each in pointers if each in used):
        others = [
            a + b - position for a, b in conflicts if position in (a, b) and {a, b} <= used and {a, b} & access.writes
        ]
        if others:
            reason: str | None = f"it overlaps `{names[others[0]]}`, and one of the two is written"
        else:
            reason = _communication(position, access, has_barrier, bool(_EXPLICIT_BARRIER.search(ttir)))
        if reason:
            declined.append(_declined(f"makes no promise for `{names[position]}`: {reason}"))
        else:
            promised.append(position)
    attributes = [(*each.attributes, *["llvm.noalias"] * (n in promised)) for n, each in enumerate(parameters)]
    can_gain = bool(promised) and not access.shared and _stores_to_one_place_in_a_loop(module.kernel)
    return Promises(mlir.with_parameter_attributes(ttir, attributes), declined, can_gain)


def _communication(position: int, access: Effects, has_barrier: bool, has_explicit_barrier: bool) -> str | None:
    """LLVM may move the accesses of a `noalias` pointer past barriers and locks."""
    if position not in access.writes:
        return "it is read atomically, so something else may write it" if position in access.shared else None
    if access.shared:
        return "the kernel has atomics, so programs may communicate through it"
    if has_explicit_barrier or (has_barrier and position in access.reads):
        return "the kernel has barriers, so threads may communicate through it"
    return None


def _stores_to_one_place_in_a_loop(kernel: llvm.Function) -> bool:
    for loop in kernel.loops():
        lines = [line for block in loop.blocks for line in block.lines]
        varying = {llvm.result(line) for line in lines}
        stores = (line for line in lines if llvm.callee(line).startswith(BUFFER_OPERATION + "store"))
        if any(varying.isdisjoint(llvm.uses(" ".join(llvm.arguments(line)[1:]))) for line in stores):
            return True
    return False


def _declined(text: str) -> Finding:
    return Finding("declined", f"disjoint=on {text}.")

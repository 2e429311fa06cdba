"""Which values may differ between the lanes of a wave."""

from collections import defaultdict
from collections.abc import Callable

from ...graphs import predecessors, reachable
from .. import llvm

_ALWAYS_UNIFORM = tuple(f"llvm.amdgcn.{name}" for name in ("readfirstlane", "readlane", "ballot", "workgroup.id", "s."))
_FOLLOWS_OPERANDS = tuple(f"llvm.amdgcn.{name}" for name in ("make.buffer.rsrc", "raw.ptr.buffer.load", "implicitarg"))


def divergent_to_llvm(function: llvm.Function) -> set[str]:
    """At least the values that LLVM cannot prove uniform."""

    def is_source(line: str) -> bool:
        name = llvm.callee(line)
        if name:
            is_generic = name.startswith("llvm.") and not name.startswith("llvm.amdgcn.")
            return not is_generic and not name.startswith(_ALWAYS_UNIFORM + _FOLLOWS_OPERANDS)
        is_private_load = llvm.opcode(line) == "load" and ("addrspace(5)" in line or ", ptr %" in line)
        return is_private_load or llvm.opcode(line) in ("atomicrmw", "cmpxchg")

    return _spread(function, is_source, [] if function.is_kernel else function.parameters)


def outside_tritons_rules(function: llvm.Function, sources: Callable[[str], bool]) -> set[str]:
    """The values that depend on lines whose effect Triton does not define."""
    return _spread(function, sources, [])


def _spread(function: llvm.Function, is_source: Callable[[str], bool], seeds: list[str]) -> set[str]:
    users: dict[str, list[str]] = defaultdict(list)
    for name, line in function.definitions().items():
        if is_source(line):
            seeds = [*seeds, name]
        if not llvm.callee(line).startswith(_ALWAYS_UNIFORM):
            for operand in llvm.uses(line):
                users[operand].append(name)
    successors = function.successors()
    before = predecessors(successors)
    loops = function.loops()
    for block, following in successors.items():
        for condition in llvm.uses(block.terminator) if len(following) > 1 else ():
            # Lanes that part at this branch bring different values to where they meet again, and out of a loop.
            for each in _until_rejoined(block, successors, before):
                users[condition] += _results(each.lines[: each.first_non_phi])
            for loop in loops:
                if block in loop.blocks and set(following) - loop.blocks:
                    users[condition] += [name for each in loop.blocks for name in _results(each.lines)]
    return reachable(seeds, lambda name: users.get(name, ()))


def _results(lines: list[str]) -> list[str]:
    return [name for line in lines if (name := llvm.result(line))]


def _until_rejoined(
    branch: llvm.Block, successors: dict[llvm.Block, list[llvm.Block]], before: dict[llvm.Block, list[llvm.Block]]
) -> set[llvm.Block]:
    """The blocks after a branch, up to the first that all its paths pass through."""
    frontier, passed = set(successors[branch]), {branch}
    while len(frontier) > 1:
        ready = [block for block in frontier if passed.issuperset(before[block])]
        if not ready:  # A loop lies between, so take all that follows.
            return reachable(successors[branch], successors.__getitem__)
        passed.add(ready[0])
        frontier = (frontier | set(successors[ready[0]])) - passed
    return (passed - {branch}) | frontier

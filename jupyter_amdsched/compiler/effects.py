"""What a kernel may do to memory, read from its optimised LLVM IR. Each set errs on the side of too much."""

import re
from collections import defaultdict
from dataclasses import dataclass

from ..graphs import reachable
from . import llvm

LOADED = -1
"""Stands, among positions of kernel arguments, for any pointer that the kernel did not get as an argument."""

_POINTER = re.compile(r"ptr(?: addrspace\([18]\))?(?: [a-z]\w*(?:\([^)]*\))?| \d+)* (%[-\w.$]+|inttoptr)")
_PASSES_ON = ("getelementptr", "phi", "select", "addrspacecast", "bitcast", "freeze")
_AGGREGATES = ("insertelement", "extractelement", "shufflevector", "insertvalue", "extractvalue")
_TRANSPARENT_CALLS = tuple(f"llvm.amdgcn.{name}" for name in ("make.buffer.rsrc", "readfirstlane", "readlane"))
_FLOAT_ATOMIC = re.compile(r"atomicrmw f|\.atomic\.f")


@dataclass(frozen=True)
class Effects:
    reads: frozenset[int]
    writes: frozenset[int]
    shared: frozenset[int]
    """Arguments accessed by atomic or volatile operations, as programs do to communicate."""
    has_float_atomics: bool

    @property
    def loads_pointers(self) -> bool:
        return LOADED in self.reads | self.writes


def effects(module: llvm.Module) -> Effects:
    reads, writes, shared = _Tracer(module).accesses(module.kernel)
    lines = [line for function in module.own_functions for line in function.lines()]
    return Effects(
        frozenset(reads),
        frozenset(writes),
        frozenset(shared),
        has_float_atomics=any(_FLOAT_ATOMIC.search(line) for line in lines),
    )


def _pointer_origins(function: llvm.Function) -> dict[str, set[int]]:
    """For each value that may be a global pointer, the parameters that it may be derived from."""
    users: dict[str, list[str]] = defaultdict(list)
    foreign = []
    definitions = function.definitions()
    for name, line in definitions.items():
        operation = llvm.opcode(line)
        if operation in _PASSES_ON + _AGGREGATES or llvm.callee(line).startswith(_TRANSPARENT_CALLS):
            if "ptr" in line:
                operands = llvm.uses(line)
                for operand in operands[:1] if operation == "getelementptr" and "@" not in line else operands:
                    users[operand].append(name)
            if "inttoptr" in line:
                foreign.append(name)
        elif operation == "inttoptr" or re.search(
            r"= (?:tail )?(?:load|call)[^@%,]*\bptr\b(?! addrspace\([345])", line
        ):
            foreign.append(name)
    if foreign:
        foreign = list(set(foreign) - _from_the_runtime(definitions))
    origins: dict[str, set[int]] = defaultdict(set)
    for position, roots in [*((n, [name]) for n, name in enumerate(function.parameters)), (LOADED, foreign)]:
        for name in reachable(roots, lambda name: users.get(name, ())):
            origins[name].add(position)
    origins["inttoptr"] = {LOADED}
    return origins


def _from_the_runtime(definitions: dict[str, str]) -> set[str]:
    """The values loaded by way of the hostcall buffer, which printing uses and which holds no tensor."""
    users: dict[str, list[str]] = defaultdict(list)
    for name, line in definitions.items():
        for operand in llvm.uses(line):
            users[operand].append(name)
    hidden = reachable(
        (name for name, line in definitions.items() if "implicitarg.ptr" in line),
        lambda n: (user for user in users.get(n, ()) if "= getelementptr" in definitions[user]),
    )
    roots = (
        user for name in hidden for user in users.get(name, ()) if re.search(r"= load (i64|ptr)", definitions[user])
    )
    return reachable(roots, lambda name: users.get(name, ()))


def _accessed_pointers(line: str) -> list[str]:
    """The global pointers and buffer descriptors among a line's operands."""
    found = _POINTER.findall(line)
    return found[-1:] if llvm.opcode(line) == "store" and "addrspace(3) " not in line.rpartition(", ptr")[2] else found


def _access_kind(line: str) -> str:
    """Any of `r`, `w` and `s` (shared), for a line that is no call to a function of the module."""
    operation, name = llvm.opcode(line), llvm.callee(line)
    ordered = "s" if re.search(r"\b(load|store) (atomic|volatile)\b", line) else ""
    if operation in ("load", "store"):
        return ("r" if operation == "load" else "w") + ordered
    if operation in ("atomicrmw", "cmpxchg") or ".atomic." in name or name == "asm":
        return "rws"
    if not name or name.startswith((*_TRANSPARENT_CALLS, "llvm.assume", "llvm.ptrmask")):
        return ""
    return "r" if ".load" in name or ".prefetch" in name else "w" if ".store" in name else "rw"


class _Tracer:
    def __init__(self, module: llvm.Module) -> None:
        self._functions = {function.name: function for function in module.functions}
        self._known: dict[str, tuple[set[int], set[int], set[int]]] = {}

    def accesses(self, function: llvm.Function) -> tuple[set[int], set[int], set[int]]:
        """The parameters read, written and shared."""
        if function.name in self._known:
            return self._known[function.name]
        found = self._known[function.name] = (set(), set(), set())
        origins = _pointer_origins(function)
        for line in function.lines():
            name = llvm.callee(line)
            if name.startswith(llvm.LIBRARY_PREFIXES):
                continue
            if name in self._functions:
                given = [origins[argument.rpartition(" ")[2]] for argument in llvm.arguments(line)]
                for ours, theirs in zip(found, self.accesses(self._functions[name]), strict=True):
                    ours.update(*({LOADED} if position == LOADED else given[position] for position in list(theirs)))
            elif name == "asm" and " sideeffect " in line and re.search(r"(global|flat|buffer)_", line):
                for ours in found:
                    ours.update({LOADED}, *(origins[value] for value in llvm.uses(line)))
            elif "ptr" in line:
                kind = _access_kind(line)
                for letter, ours in zip("rws", found, strict=True):
                    if letter in kind:
                        ours.update(*(origins[pointer] for pointer in _accessed_pointers(line)))
        return found

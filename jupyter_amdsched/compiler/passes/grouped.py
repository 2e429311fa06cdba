"""`--waterfall grouped`: one waterfall loop around a run of buffer operations, where LLVM gives each its own.

head:   read each non-uniform operand from the first active lane; lanes that hold the same values go to body
body:   the operations, with those values
latch:  lanes that were served leave with their results, and the others go round again
"""

import itertools
import re
from dataclasses import dataclass, field

from .. import llvm
from .buffers import BUFFER_OPERATION, MAKE_DESCRIPTOR, first_lane, scalar_operands
from .context import Context
from .divergence import divergent_to_llvm

_HAS_EFFECTS = ("load", "store", "fence", "atomicrmw", "cmpxchg", "call", "phi", "alloca")
_PURE_CALLS = (MAKE_DESCRIPTOR, *(f"llvm.{name}." for name in ("smin", "smax", "umin", "umax", "abs", "fabs", "fma")))
_RETURN_TYPE = re.compile(r"call (?:[a-z]+ )*?(<[^>]*>|i\d+|half|bfloat|float|double) @")


@dataclass
class _Group:
    """A run of operations, and the arithmetic that stood between them."""

    end: int = 0
    before: list[str] = field(default_factory=list)
    operations: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)
    """What needs their results."""


def group_operations(context: Context, function: llvm.Function) -> None:
    function.name_values()
    grouper = _Grouper(context.module, function)
    todo = list(function.blocks)
    while todo:
        block = todo.pop(0)
        for start in range(len(block.lines)):
            group = grouper.gather(block.lines, start)
            if len(group.operations) > 1:
                todo.insert(0, grouper.wrap(block, start, group))
                break


class _Grouper:
    def __init__(self, module: llvm.Module, function: llvm.Function) -> None:
        self._module, self._function = module, function
        self._divergent = divergent_to_llvm(function)
        self._definitions = function.definitions()
        self._numbers = itertools.count()

    def gather(self, lines: list[str], start: int) -> _Group:
        """Loads go with loads and stores with stores. Mixed, lanes that differ would see each other out of order."""
        group, kind = _Group(), self._kind(lines[start])
        before: list[str] = []
        after: list[str] = []
        results: set[str | None] = set()
        for index in range(start, len(lines) - 1) if kind else ():
            line = lines[index]
            needs_results = not results.isdisjoint(llvm.uses(line))
            if self._kind(line) == kind and not needs_results:
                group = _Group(index + 1, list(before), [*group.operations, line], list(after))
                results.add(llvm.result(line))
            elif llvm.opcode(line) in _HAS_EFFECTS and not llvm.callee(line).startswith(_PURE_CALLS):
                break
            elif needs_results:
                after.append(line)
                results.add(llvm.result(line))
            else:
                before.append(line)
        return group

    def wrap(self, block: llvm.Block, start: int, group: _Group) -> llvm.Block:
        """Split the block around the group's loop, and give the part after it."""
        name = f"waterfall{next(self._numbers)}"
        head, body, latch, tail = (
            llvm.Block(f"{name}.{part}", f"{name}.{part}:") for part in ("head", "body", "latch", "end")
        )
        uniform: dict[str, str] = {}
        agreement = "true"

        def made_uniform(line: str) -> str:
            nonlocal agreement
            for position, kind, value in list(scalar_operands(line)):
                if value in self._divergent and value not in uniform:
                    uniform[value] = new = f"%{name}.value{len(uniform)}"
                    if llvm.callee(self._definitions.get(value, "")).startswith(MAKE_DESCRIPTOR):
                        body.lines.append(_with_result(made_uniform(self._definitions[value]), new))
                    else:
                        head.lines += first_lane(self._module, kind, value, new)
                        head.lines.append(f"  {new}.all = and i1 {new}.same, {agreement}")
                        agreement = f"{new}.all"
                line = llvm.with_argument(line, position, f"{kind} {uniform[value]}") if value in uniform else line
            return line

        for line in map(made_uniform, group.operations):
            if (result := llvm.result(line)) and (kind := _RETURN_TYPE.search(line)):
                line = _with_result(line, inside := f"%{name}.result{len(latch.lines)}")
                latch.lines.append(f"  {result} = phi {kind[1]} [ {inside}, %{body.name} ], [ poison, %{head.name} ]")
            body.lines.append(line)
        head.lines.append(f"  br i1 {agreement}, label %{body.name}, label %{latch.name}")
        body.lines.append(f"  br label %{latch.name}")
        # LLVM must not see that the exit follows from the branch above, or it moves the operations out of the loop.
        latch.lines += [
            f"  %{name}.served = phi i32 [ 1, %{body.name} ], [ 0, %{head.name} ]",
            f'  %{name}.opaque = call i32 asm sideeffect "", "=v,0"(i32 %{name}.served)',
            f"  %{name}.done = icmp ne i32 %{name}.opaque, 0",
            f"  br i1 %{name}.done, label %{tail.name}, label %{head.name}",
        ]
        place = llvm.debug_suffix(group.operations[0])
        for part in (head, body, latch):
            part.lines = [line if llvm.debug_suffix(line) else line + place for line in part.lines]
        tail.lines = group.after + block.lines[group.end :]
        for successor in self._function.successors()[block]:
            successor.lines = [line.replace(f", %{block.name} ]", f", %{tail.name} ]") for line in successor.lines]
        block.lines = [*block.lines[:start], *group.before, f"  br label %{head.name}{place}"]
        position = self._function.blocks.index(block) + 1
        self._function.blocks[position:position] = [head, body, latch, tail]
        return tail

    def _kind(self, line: str) -> str | None:
        """`load` or `store` for an operation that LLVM would wrap."""
        kind, _, rest = llvm.callee(line).removeprefix(BUFFER_OPERATION).partition(".")
        if kind not in ("load", "store") or "lds" in rest:
            return None
        return kind if any(value in self._divergent for _, _, value in scalar_operands(line)) else None


def _with_result(line: str, name: str) -> str:
    return f"  {name} = {line.partition(' = ')[2]}"

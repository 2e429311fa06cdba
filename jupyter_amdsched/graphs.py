"""Dominators and natural loops of a control-flow graph, for LLVM IR and assembly alike."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

Node = TypeVar("Node", bound=Hashable)


@dataclass(frozen=True)
class Loop(Generic[Node]):
    header: Node
    latches: tuple[Node, ...]
    """The blocks that branch back to the header."""
    blocks: frozenset[Node]


def reachable(roots: Iterable[Node], neighbours: Callable[[Node], Iterable[Node]]) -> set[Node]:
    """The roots and all that `neighbours` leads to from them."""
    seen, todo = set(), list(roots)
    while todo:
        if (node := todo.pop()) not in seen:
            seen.add(node)
            todo.extend(neighbours(node))
    return seen


def predecessors(successors: Mapping[Node, Sequence[Node]]) -> dict[Node, list[Node]]:
    result: dict[Node, list[Node]] = {node: [] for node in successors}
    for node, following in successors.items():
        for successor in following:
            result[successor].append(node)
    return result


def reverse_postorder(entry: Node, successors: Mapping[Node, Sequence[Node]]) -> list[Node]:
    order, seen, stack = [], {entry}, [(entry, iter(successors[entry]))]
    while stack:
        node, rest = stack[-1]
        for successor in rest:
            if successor not in seen:
                seen.add(successor)
                stack.append((successor, iter(successors[successor])))
                break
        else:
            order.append(node)
            stack.pop()
    return order[::-1]


def natural_loops(entry: Node, successors: Mapping[Node, Sequence[Node]]) -> list[Loop[Node]]:
    """One loop per header, outer loops before the loops in them."""
    order = reverse_postorder(entry, successors)
    bit = {node: 1 << position for position, node in enumerate(order)}
    before = predecessors({node: successors[node] for node in order})
    dominators = dict.fromkeys(order, -1) | {entry: bit[entry]}
    changed = True
    while changed:
        changed = False
        for node in order[1:]:
            common = -1
            for predecessor in before[node]:
                common &= dominators[predecessor]
            changed |= dominators[node] != common | bit[node]
            dominators[node] = common | bit[node]

    def loop(header: Node, latches: tuple[Node, ...]) -> Loop[Node]:
        body = reachable(latches, lambda node: () if node == header else before[node])
        return Loop(header, latches, frozenset(body | {header}))

    latches = {
        header: tuple(dict.fromkeys(n for n in before[header] if dominators[n] & bit[header])) for header in order
    }
    return [loop(header, back) for header, back in latches.items() if back]

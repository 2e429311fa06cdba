"""Whether a variant did what the baseline did: the same locations written, with the same values."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import torch

from ..capture.call import Call, Pointer, plain_torch
from ..capture.inputs import Allocation
from ..compiler.binary import Binary
from ..report import Check
from ..runs import Outcome, Output

_ROUNDS_TO = re.compile(
    r"(?:arith\.(?:add|sub|mul|div|trunc)f|tt\.fp_to_fp|tt\.dot) [^\n]*?(b?f16|f8E\w+?)\b[^ \n]*(?:, #\w+>)? loc"
)
_EPSILONS = {"f16": 2.0**-10, "bf16": 2.0**-7, "f8E4": 2.0**-3, "f8E5": 2.0**-2}
_REDUCTION_ULPS, _ROUNDING_ULPS = 256, 2


class Verdict(NamedTuple):
    check: Check
    coverage: float = 0.0
    reason: str | None = None


def compare(reference: Outcome, outcome: Outcome) -> Verdict:
    ours, theirs = outcome.job, reference.job
    same_split = ours.call.grid == theirs.call.grid and ours.call.constants == theirs.call.constants
    same_work = ours.sampled == theirs.sampled and (same_split or min(outcome.coverage, reference.coverage) == 1)
    coverage = min(outcome.coverage, reference.coverage)
    if not same_work and (ours.binary.effects.shared or theirs.binary.effects.shared):
        return Verdict("not-run", reason="Samples of different workgroups cannot be compared where these use atomics.")
    slack = None if _must_be_exact(ours.binary, theirs.binary) else _slack(ours.binary, theirs.binary)
    compared = same_work
    with plain_torch():
        for expected, got in _pairs(reference, outcome):
            if same_work or reference.coverage == 1:
                for first, second, verb in ((got, expected, "writes"), (expected, got, "does not write"))[
                    : 1 + same_work
                ]:
                    if (offset := _first_extra(first, second)) is not None and first is not None:
                        place = _element(theirs.call if first is expected else ours.call, first.allocation, offset)
                        return Verdict("mismatch", coverage, f"It {verb} {place}, unlike the baseline.")
            if expected and got:
                content, written = got.content.to(expected.content.device), got.written.to(expected.content.device)
                stored = written | expected.written if same_work else written & expected.written
                compared = compared or bool(stored.any())
                if reason := _difference(theirs.call, expected, content, stored, slack):
                    return Verdict("mismatch", coverage, reason)
    if not compared:
        return Verdict("not-run", reason="Its sample and the baseline's have no output in common.")
    return Verdict("match", coverage)


def _must_be_exact(a: Binary, b: Binary) -> bool:
    """Variants of one config round alike, unless atomics reorder a sum or LLVM fused other multiplies and adds."""
    return a.stock_llir == b.stock_llir and not a.effects.has_float_atomics and _fused(a) == _fused(b)


def _fused(binary: Binary) -> int:
    names = (part.name for each in binary.program.instructions if "fma" in each.text for part in each.parts)
    return sum(1 + ("pk_" in name) for name in names if "_fma" in name)


def _slack(a: Binary, b: Binary) -> float:
    """The relative error that the narrowest format in which either kernel rounds allows for."""
    ttir = a.ir["ttir"] + b.ir["ttir"]
    formats = {name[:4] for name in _ROUNDS_TO.findall(ttir)} | (
        {"f16"} if re.search(r"= (tf32|bf16x3)", ttir) else set()
    )
    return _ROUNDING_ULPS * max((_EPSILONS.get(name, 0) for name in formats), default=0.0)


def _pairs(reference: Outcome, outcome: Outcome) -> Iterator[tuple[Output | None, Output | None]]:
    """By address, or by argument where heuristics gave each run a tensor of its own."""

    def keyed(own: Outcome, other: Outcome) -> dict[int | str, Output]:
        return {
            base if other.job.inputs.find(base := each.allocation.base) or not _pointers(own.job.call, each.allocation)
            else own.job.call.name_of(each.allocation.holds): each
            for each in own.outputs
        }  # fmt: skip

    expected, got = keyed(reference, outcome), keyed(outcome, reference)
    for key in dict.fromkeys([*expected, *got]):
        first, second = expected.get(key), got.get(key)
        if not (first and second) or first.allocation.size == second.allocation.size:
            yield first, second  # Workspaces of different sizes have nothing to compare.


def _first_extra(output: Output | None, other: Output | None) -> int | None:
    """The first byte that `output` has written and `other` surely has not."""
    if output is None:
        return None
    extra = output.written
    if other is not None:
        others = other.written.to(extra.device)
        if torch.equal(extra, others):
            return None
        extra = extra & ~others if other.known is None else extra & ~others & other.known.to(extra.device)
    return int(extra.view(torch.uint8).argmax()) if extra.any() else None


def _pointers(call: Call, allocation: Allocation) -> dict[str, Pointer]:
    return {
        call.arguments[n].name: pointer for n, pointer in call.pointers.items() if allocation.holds(pointer.address)
    }


def _element(call: Call, allocation: Allocation, offset: int) -> str:
    """The argument and the index at a byte of an allocation."""
    for name, pointer in _pointers(call, allocation).items():
        rest, index = (allocation.base + offset - pointer.address) // pointer.dtype.itemsize, [0] * len(pointer.shape)
        for axis in sorted(range(len(index)), key=lambda axis: -pointer.strides[axis]):
            if pointer.strides[axis] and pointer.shape[axis] > 1:
                index[axis], rest = divmod(rest, pointer.strides[axis])
        if rest == 0 and all(0 <= at < size for at, size in zip(index, pointer.shape, strict=True)):
            return f"{name}[{', '.join(map(str, index))}]"
    return f"byte {offset} of the storage of {call.name_of(allocation.holds)}"


def _difference(
    call: Call, expected: Output, content: torch.Tensor, stored: torch.Tensor, slack: float | None
) -> str | None:
    if torch.equal(expected.content, content):
        return None
    allocation = expected.allocation
    differs = (expected.content != content) & stored
    spans = [
        (p.address - allocation.base, p.end - allocation.base, p.dtype) for p in _pointers(call, allocation).values()
    ]
    for start, end, dtype in (
        *spans,
        (0, allocation.size - allocation.size % allocation.dtype.itemsize, allocation.dtype),
    ):
        size = dtype.itemsize
        where = differs[start:end].reshape(-1, size).any(1).nonzero()[:, 0]
        differs[start:end] = False
        if not len(where):
            continue
        wanted, found = (each[start:end].clone().view(dtype) for each in (expected.content, content))
        scale = wanted.double()[stored[start:end].reshape(-1, size).any(1)].nan_to_num(0, 0, 0).square().mean().sqrt()
        a, b = wanted.double()[where], found.double()[where]
        wrong = torch.ones_like(where, dtype=torch.bool)
        if dtype.is_floating_point:
            wrong = ~((a == b) | (a.isnan() & b.isnan()))
            if slack is not None:
                ulps = _REDUCTION_ULPS if size >= 4 else _ROUNDING_ULPS
                allowed = max(slack, ulps * torch.finfo(dtype).eps) * (a.abs() + scale)
                wrong &= ~(((a - b).abs() <= allowed) & a.isfinite())
        if wrong.any():
            first = int(where[wrong][0])
            return (
                f"{_element(call, allocation, start + first * size)} is {found[first].item():.9g} and not "
                f"{wanted[first].item():.9g}. {int(wrong.sum()):,} of its elements differ, "
                f"by up to {float((a - b)[wrong].abs().max()):.3g}."
            )
    return None

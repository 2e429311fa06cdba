"""Whether a variant did what the baseline did: the same locations written, with the same values."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch

from ..capture.call import Call, Pointer, plain_torch
from ..capture.inputs import Allocation
from ..pages import PAGE
from ..report import Check
from ..runs import Outcome, Output
from .tolerance import Tolerance


class Verdict(NamedTuple):
    check: Check
    coverage: float = 0.0
    reason: str | None = None


def compare(reference: Outcome, outcome: Outcome) -> Verdict:
    ours, theirs = outcome.job, reference.job
    coverage = min(outcome.coverage, reference.coverage)
    same_split = ours.call.grid == theirs.call.grid and ours.call.constants == theirs.call.constants
    same_work = coverage == 1 or (same_split and ours.sampled == theirs.sampled)
    if not same_work and (ours.binary.effects.shared or theirs.binary.effects.shared):
        return Verdict("not-run", reason="Samples of different workgroups cannot be compared where these use atomics.")
    tolerance, compared = Tolerance(ours.binary, theirs.binary), same_work
    with plain_torch():
        for pair in _pairs(reference, outcome):
            if (same_work or reference.coverage == 1) and (at := pair.only_in(pair.got, pair.expected)) is not None:
                place = _element(ours.call, pair.got.allocation, at)
                return Verdict("mismatch", coverage, f"It writes {place}, unlike the baseline.")
            if (same_work or outcome.coverage == 1) and (at := pair.only_in(pair.expected, pair.got)) is not None:
                place = _element(theirs.call, pair.expected.allocation, at)
                return Verdict("mismatch", coverage, f"It does not write {place}, unlike the baseline.")
            stored = (torch.logical_or if same_work else torch.logical_and)(pair.expected.written, pair.got.written)
            compared = compared or bool(stored.any())
            if reason := _difference(theirs.call, pair, stored, tolerance):
                return Verdict("mismatch", coverage, reason)
    if not compared:
        return Verdict("not-run", reason="Its sample and the baseline's have no output in common.")
    return Verdict("match", coverage)


class _Pair:
    """Two runs' outputs in one allocation, on one device, and cut down to the pages that a sample wrote."""

    def __init__(self, expected: Output, got: Output) -> None:
        self._offsets = None
        if sparse := [each.pages for each in (expected, got) if each.pages is not None]:
            whole = len(sparse) == 1  # What a full run wrote beyond the sample cannot be compared.
            pages = sparse[0] if whole else np.union1d(*sparse)
            offsets = (torch.from_numpy(pages)[:, None] * PAGE + torch.arange(PAGE)).flatten()
            self._offsets = offsets[offsets < expected.allocation.size]
        self.expected, self.got = (self._cut(each, expected.content.device) for each in (expected, got))

    def _cut(self, output: Output, device: torch.device) -> Output:
        def cut(values: torch.Tensor) -> torch.Tensor:
            return (values if self._offsets is None else values[self._offsets]).to(device)

        known = None if output.known is None else cut(output.known)
        return Output(output.allocation, cut(output.content), cut(output.written), known)

    def offset(self, position: int) -> int:
        """In the allocation, of a byte of the cut arrays."""
        return position if self._offsets is None else int(self._offsets[position])

    def position(self, offset: int) -> int:
        return offset if self._offsets is None else int(torch.searchsorted(self._offsets, offset))

    def only_in(self, output: Output, other: Output) -> int | None:
        """The offset of the first byte that `output` has written and `other` surely has not."""
        if torch.equal(output.written, other.written):
            return None
        extra = output.written & ~other.written
        extra = extra if other.known is None else extra & other.known
        return self.offset(int(extra.view(torch.uint8).argmax())) if extra.any() else None


def _pairs(reference: Outcome, outcome: Outcome) -> Iterator[_Pair]:
    """By address, or by argument where heuristics gave each run a tensor of its own."""

    def keyed(own: Outcome, other: Outcome) -> Iterator[tuple[int | str, Output]]:
        for output in own.outputs:
            allocation, call = output.allocation, own.job.call
            is_own = not other.job.inputs.find(allocation.base) and _pointers(call, allocation)
            yield call.name_of(allocation.holds) if is_own else allocation.base, output

    def unwritten(like: Output) -> Output:
        return Output(like.allocation, like.content, torch.zeros_like(like.written), pages=like.pages)

    expected, got = dict(keyed(reference, outcome)), dict(keyed(outcome, reference))
    for key in expected | got:
        first, second = expected.get(key) or unwritten(got[key]), got.get(key) or unwritten(expected[key])
        if first.allocation.size == second.allocation.size:  # Workspaces of different sizes have nothing to compare.
            yield _Pair(first, second)


def _pointers(call: Call, allocation: Allocation) -> dict[str, Pointer]:
    return {call.arguments[n].name: each for n, each in call.pointers.items() if allocation.holds(each.address)}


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


def _difference(call: Call, pair: _Pair, stored: torch.Tensor, tolerance: Tolerance) -> str | None:
    """Bytes are compared as the type of the argument that covers them."""
    allocation = pair.expected.allocation
    if torch.equal(pair.expected.content, pair.got.content):
        return None
    differs = (pair.expected.content != pair.got.content) & stored
    spans = [
        (p.address - allocation.base, p.end - allocation.base, p.dtype) for p in _pointers(call, allocation).values()
    ]
    spans.append((0, allocation.size - allocation.size % allocation.dtype.itemsize, allocation.dtype))
    for first_byte, end_byte, dtype in spans:
        start, end, size = pair.position(first_byte), pair.position(end_byte), dtype.itemsize
        where = differs[start:end].reshape(-1, size).any(1)
        differs[start:end] = False
        if not where.any():
            continue
        wanted, found = (each.content[start:end].clone().view(dtype) for each in (pair.expected, pair.got))
        a, b = wanted[where].double(), found[where].double()
        wrong = (
            ~((a == b) | (a.isnan() & b.isnan())) if dtype.is_floating_point else torch.ones_like(a, dtype=torch.bool)
        )
        if dtype.is_floating_point and not tolerance.is_exact:
            # A sum that cancels is as uncertain as its terms, and those are taken to be of the outputs' usual size.
            outputs = wanted[stored[start:end:size]][: 1 << 20].double().abs()
            usual = outputs[outputs.isfinite() & (outputs > 0)].median().nan_to_num(0)
            wrong &= ~(((a - b).abs() <= tolerance.relative(dtype) * (a.abs() + 2 * usual)) & a.isfinite())
        if wrong.any():
            first = int(where.nonzero()[wrong][0])
            return (
                f"{int(wrong.sum()):,} elements differ, by up to {float((a - b)[wrong].abs().max()):.3g}. "
                f"The first is {_element(call, allocation, pair.offset(start + first * size))}."
            )
    return None

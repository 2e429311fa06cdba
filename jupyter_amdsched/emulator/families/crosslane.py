"""Moves between lanes, and between a lane and a scalar register."""

import re

import numpy as np

from ..decoding import Decoding, family
from ..memory import Array
from ..operands import U32, join, reader
from ..waves import Reader, Step, Waves


def _readers(decoding: Decoding) -> list[Reader]:
    return [reader(operand, "b32", decoding.context) for operand in decoding.operands[1:]]


def _pull(w: Waves, values: Array, sources: Array) -> Array:
    """Each lane takes the value of its source lane, or 0 if that lane is off."""
    values = np.broadcast_to(values, w.shape) if w.lanes is None else values * w.lanes
    if len(sources) == 1:
        return values.take(sources[0], axis=1)
    return values.take(sources + w.index[: w.shape[0], None] * w.width)


@family(r"v_read(first)?lane_b32")
def _read_lane(decoding: Decoding, first: str | None) -> Step:
    read, *read_lane = _readers(decoding)
    result = decoding.operands[0].index

    def step(w: Waves) -> None:
        lane = (0 if w.lanes is None else w.lanes.argmax(axis=1)) if first else read_lane[0](w)[:, 0] % w.width
        w.set_scalars(result, np.broadcast_to(read(w), w.shape)[w.index[: w.shape[0]], lane][None])

    return step


@family(r"v_writelane_b32")
def _write_lane(decoding: Decoding) -> Step:
    read, read_lane = _readers(decoding)
    result = decoding.context.register(decoding.operands[0])

    def step(w: Waves) -> None:
        w.v[result, w.index[w.selected], read_lane(w)[:, 0] % w.width] = read(w)[:, 0]

    return step


@family(r"ds_(b?)permute_b32")
def _permute(decoding: Decoding, backward: str) -> Step:
    read_address, read = _readers(decoding)
    offset, result = U32(decoding.number("offset")), decoding.context.register(decoding.operands[0])

    def step(w: Waves) -> None:
        others = (read_address(w) + offset) >> 2 & (w.width - 1)
        if backward:
            w.put(result, _pull(w, read(w), others))
            return
        waves, lanes = np.nonzero(np.ones(w.shape, bool) if w.lanes is None else w.lanes)
        pushed = np.zeros(w.shape, U32)
        pushed[waves, others[waves, lanes]] = read(w)[waves, lanes]
        w.put(result, pushed)

    return step


@family(r"ds_swizzle_b32")
def _swizzle(decoding: Decoding) -> Step:
    (read,), result = _readers(decoding), decoding.context.register(decoding.operands[0])
    pattern = decoding.word("offset", 'swizzle(BITMASK_PERM,"00000")')
    mode, *fields = re.findall(r"\w+", pattern.removeprefix("swizzle"))
    lane = np.arange(decoding.context.target.wave_size)
    if mode == "BITMASK_PERM":
        keep, ones, flip = (int("".join("01"[c in on] for c in fields[0]), 2) for on in ("pi", "1", "i"))
        sources = (lane & (keep | 32) | ones) ^ flip
    elif mode == "QUAD_PERM":
        sources = lane & ~3 | np.array(fields, int)[lane % 4]
    elif mode in ("SWAP", "REVERSE"):
        sources = lane ^ (int(fields[0]) - (mode == "REVERSE"))
    elif mode == "BROADCAST":
        sources = lane & -int(fields[0]) | int(fields[1])
    else:
        decoding.refuse(f"the swizzle {pattern}")
    return lambda w: w.put(result, _pull(w, read(w), sources[None]))


@family(r"v_permlane(16|32)_swap_b32")
def _swap_rows(decoding: Decoding, size: str) -> Step:
    """The odd rows of the first register change places with the even rows of the second."""
    first, second = (decoding.context.register(operand) for operand in decoding.operands)
    decoding.flag("bound_ctrl")
    decoding.flag("fi")

    def step(w: Waves) -> None:
        a, b = (w.v[register, w.selected].reshape(-1, 2, int(size)).copy() for register in (first, second))
        a[:, 1], b[:, 0] = b[:, 0].copy(), a[:, 1].copy()
        w.put(first, a.reshape(w.shape))
        w.put(second, b.reshape(w.shape))

    return step


@family(r"v_permlane(x?)16_b32")
def _permute_rows(decoding: Decoding, across: str) -> Step:
    """Each lane's source within its row, or within the other row, is a nibble of the two scalar operands."""
    read, read_low, read_high = _readers(decoding)
    result = decoding.context.register(decoding.operands[0])
    reads_inactive, reads_zero = decoding.numbers("op_sel", 2)[:2]

    def step(w: Waves) -> None:
        nibbles = join(read_low(w), read_high(w)) >> (w.lane % 16 * 4) & 15
        sources = np.broadcast_to((w.lane & 16 ^ (16 if across else 0) | nibbles).astype(np.intp), w.shape)
        values = np.take_along_axis(read(w), sources, axis=1)
        valid = None if reads_inactive or w.lanes is None else np.take_along_axis(w.lanes, sources, axis=1)
        w.put(result, values if valid is None else values * valid, None if reads_zero else valid)

    return step

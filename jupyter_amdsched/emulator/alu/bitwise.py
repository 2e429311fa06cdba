"""Integer semantics that the scalar and the vector unit share."""

import numpy as np

from ..memory import Array
from ..operands import bits
from .table import Function

_REVERSED_BYTES = np.packbits(np.unpackbits(np.arange(256, dtype=np.uint8)), bitorder="little")

LOGIC: dict[str, Function] = {
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "andn2": lambda a, b: a & ~b,
    "orn2": lambda a, b: a | ~b,
    "andn1": lambda a, b: ~a & b,
    "orn1": lambda a, b: ~a | b,
    "nand": lambda a, b: ~(a & b),
    "nor": lambda a, b: ~(a | b),
    "xnor": lambda a, b: ~(a ^ b),
}


def width(value: Array) -> int:
    return 8 * value.itemsize


def wide(value: Array) -> Array:
    return value.astype(np.int64)


def shift_left(value: Array, count: Array) -> Array:
    return value << (count & (width(value) - 1)).astype(value.dtype, copy=False)


def shift_right(value: Array, count: Array) -> Array:
    return value >> (count & (width(value) - 1)).astype(value.dtype, copy=False)


def extract(value: Array, offset: Array, length: Array) -> Array:
    """A bit field, with its sign extended if the value's type is signed."""
    spare = (width(value) - np.minimum(length, width(value))).astype(value.dtype)
    return np.where(length == 0, 0, shift_right(value, offset) << spare >> spare)


def field_mask(length: Array, offset: Array, dtype: np.dtype) -> Array:
    return shift_left(shift_left(np.ones((1, 1), dtype), length) - 1, offset)


def multiply_high(a: Array, b: Array) -> Array:
    double = np.int64 if a.dtype.kind == "i" else np.uint64
    return a.astype(double) * b.astype(double) >> 32


def reverse(value: Array) -> Array:
    return _REVERSED_BYTES[value.byteswap().view(np.uint8)].view(value.dtype)


def first_one(value: Array) -> Array:
    """Counting from bit 0; -1 if there is none."""
    return np.where(value == 0, -1, wide(np.bitwise_count(~value & (value - 1))))


def leading_zeros(value: Array) -> Array:
    """-1 for zero."""
    return first_one(reverse(value))


def leading_signs(value: Array) -> Array:
    return leading_zeros(bits(value ^ (value >> (width(value) - 1))))


def add_carry(a: Array, b: Array, carry: Array | int = 0) -> tuple[Array, Array]:
    total = wide(a) + b + carry
    return total, total >> 32 != 0


def subtract_borrow(a: Array, b: Array, borrow: Array | int = 0) -> tuple[Array, Array]:
    total = wide(a) - b - borrow
    return total, total < 0


def signed_24(value: Array) -> Array:
    return value << 8 >> 8

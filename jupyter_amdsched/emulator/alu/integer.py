"""The vector unit's integer instructions."""

from functools import reduce

import numpy as np

from ..memory import Array
from ..operands import TYPES, U32, U64, join
from ..waves import Waves
from . import bitwise
from .bitwise import LOGIC, shift_left, shift_right, signed_24, wide
from .table import COMPARISONS, Function, define, identity, swapped

_LOW_24 = 0xFFFFFF


def define_comparison(name: str, signature: str, function: Function) -> None:
    define(f"v_cmp_{name}", f"mask = {signature}", function)
    define(f"v_cmpx_{name}", f"mask mask@exec = {signature}", lambda a, b: ((flags := function(a, b)), flags))


def _median(a: Array, b: Array, c: Array) -> Array:
    return np.maximum(np.minimum(a, b), np.minimum(np.maximum(a, b), c))


def _multiply_add(a: Array, b: Array, c: Array) -> Array:
    return a.astype(c.dtype) * b.astype(c.dtype) + c


def _unsigned_mad_64(a: Array, b: Array, c: Array) -> tuple[Array, Array]:
    total = _multiply_add(a, b, c)
    return total, total < c


def _signed_mad_64(a: Array, b: Array, c: Array) -> tuple[Array, Array]:
    """The flag is bit 64 of the exact sum."""
    product = wide(a) * b
    total = product + c
    return total, np.where((product < 0) == (c < 0), c < 0, total < 0)


def _permute_bytes(high: Array, low: Array, selectors: Array) -> Array:
    def pick(selector: int) -> Array:
        if selector < 8:
            return (high if selector >= 4 else low) >> 8 * (selector % 4) & 0xFF
        if selector < 12:
            return ((high if selector >= 10 else low) >> (31 if selector % 2 else 15) & 1) * 0xFF
        return np.full((1, 1), 0 if selector == 12 else 0xFF, U32)

    first = int(selectors.flat[0])
    if (selectors == first).all():
        return reduce(np.bitwise_or, (pick(first >> shift & 0xFF) << shift for shift in (0, 8, 16, 24)))
    choices = [pick(selector) for selector in range(14)]
    picked = (np.choose(np.minimum(selectors >> shift & 0xFF, 13), choices) << shift for shift in (0, 8, 16, 24))
    return reduce(np.bitwise_or, picked)


def _truth_table(a: Array, b: Array, c: Array, table: int) -> Array:
    terms = ((a if n & 4 else ~a) & (b if n & 2 else ~b) & (c if n & 1 else ~c) for n in range(8) if table >> n & 1)
    return reduce(np.bitwise_or, terms, np.zeros((1, 1), a.dtype))


def _lanes_below(w: Waves, mask: Array, addend: Array, half: int) -> Array:
    below = ((U64(1) << w.lane) - 1 >> 32 * half).astype(U32)
    return np.bitwise_count(mask & below) + addend


def _elements(value: Array, size: int, signed: bool) -> list[Array]:
    value = value.view(np.int32 if signed else U32)
    return [wide(value << (32 - size - at) >> (32 - size)) for at in range(0, 32, size)]


def _dot(a: Array, b: Array, c: Array, size: int, signs: tuple[bool, bool]) -> Array:
    a, b = a.astype(U32), b.astype(U32)
    return sum(
        (x * y for x, y in zip(_elements(a, size, signs[0]), _elements(b, size, signs[1]), strict=True)), wide(c)
    )


def _sum_of_differences(a: Array, b: Array, c: Array, size: int) -> Array:
    a, b = a.astype(U32), b.astype(U32)
    pairs = zip(_elements(a, size, False), _elements(b, size, False), strict=True)
    return sum((np.abs(x - y) for x, y in pairs), wide(c))


def _pack(low: Array, high: Array, dtype: type) -> Array:
    """Two integers, limited to a narrower type, side by side."""
    limits = np.iinfo(dtype)
    low, high = (np.clip(wide(each), limits.min, limits.max) & ((1 << limits.bits) - 1) for each in (low, high))
    return low | high << limits.bits


for _size in (16, 32, 64):
    _b, _i = f"b{_size}", f"i{_size}"
    _count = "u16" if _size == 16 else "u32"
    define(f"v_mov_{_b}", f"{_b} = {_b}", identity)
    define(f"v_lshlrev_{_b}", f"{_b} = {_count} {_b}", swapped(shift_left))
    define(f"v_lshrrev_{_b}", f"{_b} = {_count} {_b}", swapped(shift_right))
    define(f"v_ashrrev_{_i}", f"{_i} = {_count} {_i}", swapped(shift_right))
    for _kind in (_i, f"u{_size}"):
        for _name, _compare in COMPARISONS.items():
            define_comparison(f"{_name}_{_kind}", f"{_kind} {_kind}", _compare)

for _b in ("b16", "b32"):
    define(f"v_not_{_b}", f"{_b} = {_b}", np.invert)
    define(f"v_cndmask_{_b}", f"{_b} = {_b} {_b} mask", lambda no, yes, flags: np.where(flags, yes, no))
    define(f"v_swap_{_b}", f"{_b} {_b} = {_b}@dst {_b}@src", lambda a, b: (b.copy(), a.copy()))
    _table = lambda decoding: {"table": decoding.number("bitop3")}
    define(f"v_bitop3_{_b}", f"{_b} = {_b} {_b} {_b}", _truth_table, settings=_table, keeps_half=True)
    for _name in ("and", "or", "xor", "xnor"):
        define(f"v_{_name}_{_b}", f"{_b} = {_b} {_b}", LOGIC[_name])

for _kind in ("u16", "i16", "u32", "i32"):
    _two, _three = f"{_kind} = {_kind} {_kind}", f"{_kind} = {_kind} {_kind} {_kind}"
    define(f"v_add_{_kind}", _two, np.add, saturates=True, keeps_half=_kind == "i16")
    define(f"v_sub_{_kind}", _two, np.subtract, saturates=True, keeps_half=_kind == "i16")
    define(f"v_subrev_{_kind}", _two, swapped(np.subtract), saturates=True)
    define(f"v_mul_lo_{_kind}", _two, np.multiply)
    define(f"v_min_{_kind}", _two, np.minimum)
    define(f"v_max_{_kind}", _two, np.maximum)
    define(f"v_min3_{_kind}", _three, lambda a, b, c: np.minimum(np.minimum(a, b), c), keeps_half=True)
    define(f"v_max3_{_kind}", _three, lambda a, b, c: np.maximum(np.maximum(a, b), c), keeps_half=True)
    define(f"v_med3_{_kind}", _three, _median, keeps_half=True)
    define(f"v_minmax_{_kind}", _three, lambda a, b, c: np.maximum(np.minimum(a, b), c))
    define(f"v_maxmin_{_kind}", _three, lambda a, b, c: np.minimum(np.maximum(a, b), c))

for _s in "ui":
    _low = signed_24 if _s == "i" else lambda value: value & _LOW_24
    _to_24 = lambda value, low=_low, dtype=TYPES[f"{_s}32"]: low(value.astype(dtype)).astype(value.dtype)
    _two, _three = f"{_s}32 = {_s}32 {_s}32", f"{_s}32 = {_s}32 {_s}32 {_s}32"
    define(f"v_mul_{_s}32_{_s}24", _two, lambda a, b, low=_to_24: low(a) * low(b), saturates=True)
    define(f"v_mad_{_s}32_{_s}24", _three, lambda a, b, c, low=_to_24: low(a) * low(b) + c, saturates=True)
    define(f"v_mul_hi_{_s}32_{_s}24", _two, lambda a, b, low=_low: bitwise.multiply_high(low(a), low(b)))
    define(f"v_mul_hi_{_s}32", _two, bitwise.multiply_high)
    define(f"v_mad_{_s}16", f"{_s}16 = {_s}16 {_s}16 {_s}16", _multiply_add, saturates=True, keeps_half=True)
    define(f"v_mad_{_s}32_{_s}16", f"{_s}32 = {_s}16 {_s}16 {_s}32", _multiply_add, saturates=True)
    define(f"v_bfe_{_s}32", f"{_s}32 = {_s}32 u32 u32", lambda a, at, length: bitwise.extract(a, at, length & 31))
    define(f"v_cvt_{_s}32_{_s}16", f"{_s}32 = {_s}16", identity)
    _narrow = np.int16 if _s == "i" else np.uint16
    define(f"v_cvt_pk_{_s}16_{_s}32", f"b32 = {_s}32 {_s}32", lambda a, b, dtype=_narrow: _pack(a, b, dtype))
    _byte = np.int8 if _s == "i" else np.uint8
    _shifted = lambda a, b, n, dtype=_byte: _pack(shift_right(a, n), shift_right(b, n), dtype)
    define(f"v_ashr_pk_{_s}8_i32", "b16 = i32 i32 u32", _shifted, keeps_half=True)
    for _size in (16, 8, 4):
        _fixed = lambda decoding, size=_size, signed=_s == "i": {"size": size, "signs": (signed, signed)}
        _shape = f"{_s}32 = b32 b32 {_s}32"
        define(f"v_dot{32 // _size}_{_s}32_{_s}{_size}", _shape, _dot, settings=_fixed, saturates=True)
        define(f"v_dot{32 // _size}c_{_s}32_{_s}{_size}", _shape + "@dst", _dot, settings=_fixed)

for _size in (8, 4):
    _signs = lambda decoding, size=_size: {"size": size, "signs": decoding.numbers("neg_lo", 3)}
    define(f"v_dot{32 // _size}_i32_iu{_size}", "i32 = b32 b32 i32", _dot, settings=_signs, saturates=True)

for _size in (8, 16, 32):
    _sad = lambda a, b, c, size=_size: _sum_of_differences(a, b, c, size)
    define(f"v_sad_u{_size}", "u32 = u32 u32 u32", _sad, saturates=True)

_function: Function
for _name, _function in (("add", bitwise.add_carry), ("sub", bitwise.subtract_borrow)):
    _chained = "addc" if _name == "add" else "subb"
    define(f"v_{_name}_co_u32", "u32 mask = u32 u32", _function, saturates=True)
    define(f"v_{_chained}_co_u32", "u32 mask = u32 u32 mask", _function)
define("v_subrev_co_u32", "u32 mask = u32 u32", swapped(bitwise.subtract_borrow), saturates=True)
define("v_subbrev_co_u32", "u32 mask = u32 u32 mask", swapped(bitwise.subtract_borrow))

for _name, _function in {
    "add3_u32": lambda a, b, c: a + b + c,
    "or3_b32": lambda a, b, c: a | b | c,
    "xor3_b32": lambda a, b, c: a ^ b ^ c,
    "and_or_b32": lambda a, b, c: a & b | c,
    "xad_u32": lambda a, b, c: (a ^ b) + c,
    "lshl_add_u32": lambda a, b, c: shift_left(a, b) + c,
    "lshl_or_b32": lambda a, b, c: shift_left(a, b) | c,
    "add_lshl_u32": lambda a, b, c: shift_left(a + b, c),
    "bfi_b32": lambda mask, a, b: mask & a | ~mask & b,
    "alignbit_b32": lambda high, low, n: join(low, high) >> (n & 31),
    "alignbyte_b32": lambda high, low, n: join(low, high) >> (n & 3) * 8,
    "perm_b32": _permute_bytes,
}.items():
    define(f"v_{_name}", "u32 = u32 u32 u32", _function)

define("v_accvgpr_read_b32 v_accvgpr_write_b32 v_accvgpr_mov_b32", "b32 = b32", identity)
define("v_lshl_add_u64", "u64 = u64 u32 u64", lambda a, n, b: (a << (n & 7)) + b)
define("v_mad_u64_u32", "u64 mask = u32 u32 u64", _unsigned_mad_64)
define("v_mad_i64_i32", "i64 mask = i32 i32 i64", _signed_mad_64)
define("v_bfm_b32", "b32 = u32 u32", lambda length, offset: bitwise.field_mask(length, offset, TYPES["b32"]))
define("v_bfrev_b32", "b32 = b32", bitwise.reverse)
define("v_bcnt_u32_b32", "u32 = b32 u32", lambda a, b: np.bitwise_count(a) + b)
define("v_ffbl_b32", "i32 = b32", bitwise.first_one)
define("v_ffbh_u32", "i32 = b32", bitwise.leading_zeros)
define("v_ffbh_i32", "i32 = i32", bitwise.leading_signs)
define("v_mbcnt_lo_u32_b32", "u32 = b32 u32", lambda w, a, b: _lanes_below(w, a, b, 0), needs_waves=True)
define("v_mbcnt_hi_u32_b32", "u32 = b32 u32", lambda w, a, b: _lanes_below(w, a, b, 1), needs_waves=True)

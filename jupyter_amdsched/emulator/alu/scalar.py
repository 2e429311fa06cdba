"""The scalar unit's integer instructions."""

import numpy as np

from ..memory import Array
from ..operands import TYPES
from . import bitwise
from .bitwise import LOGIC, shift_left, shift_right, wide
from .table import COMPARISONS, Function, define, identity

SCC = "b32@scc"


def _flags_nonzero(function: Function) -> Function:
    return lambda *inputs: ((value := function(*inputs)), value != 0)


def _flags_overflow(function: Function) -> Function:
    return lambda a, b: ((exact := function(wide(a), b)), exact != exact.astype(np.int32))


def _saves_exec(function: Function) -> Function:
    return lambda source, old: (old.copy(), (new := function(source, old)), new != 0)


def _extract(value: Array, field: Array) -> Array:
    return bitwise.extract(value, field, field >> 16 & 0x7F)


def _define_sized(b: str, u: str, i: str) -> None:
    one = np.ones((1, 1), TYPES[b])
    define(f"s_mov_{b}", f"{b} = {b}", identity)
    define(f"s_cmov_{b}", f"{b} = {b} {b}@dst {SCC}", lambda new, old, scc: np.where(scc, new, old))
    define(f"s_cselect_{b}", f"{b} = {b} {b} {SCC}", lambda yes, no, scc: np.where(scc, yes, no))
    define(f"s_not_{b}", f"{b} {SCC} = {b}", _flags_nonzero(np.invert))
    define(f"s_brev_{b}", f"{b} = {b}", bitwise.reverse)
    mask = f"{b}@exec" if b == "b64" else f"{b}@exec_lo"
    for name, function in LOGIC.items():
        define(f"s_{name}_{b}", f"{b} {SCC} = {b} {b}", _flags_nonzero(function))
        define(f"s_{name}_saveexec_{b}", f"{b} {mask} {SCC} = {b} {mask}", _saves_exec(function))
    for name in ("andn1", "andn2"):
        both = lambda a, old, function=LOGIC[name]: ((new := function(a, old)), new, new != 0)
        define(f"s_{name}_wrexec_{b}", f"{b} {mask} {SCC} = {b} {mask}", both)
    define(f"s_lshl_{b}", f"{b} {SCC} = {b} u32", _flags_nonzero(shift_left))
    define(f"s_lshr_{b}", f"{b} {SCC} = {b} u32", _flags_nonzero(shift_right))
    define(f"s_ashr_{i}", f"{i} {SCC} = {i} u32", _flags_nonzero(shift_right))
    define(f"s_bfm_{b}", f"{b} = u32 u32", lambda length, offset: bitwise.field_mask(length, offset, TYPES[b]))
    for kind in (u, i):
        define(f"s_bfe_{kind}", f"{kind} {SCC} = {kind} u32", _flags_nonzero(_extract))
    define(f"s_bcnt1_i32_{b}", f"i32 {SCC} = {b}", _flags_nonzero(np.bitwise_count))
    define(f"s_bcnt0_i32_{b}", f"i32 {SCC} = {b}", _flags_nonzero(lambda a: np.bitwise_count(~a)))
    define(f"s_ff1_i32_{b}", f"i32 = {b}", bitwise.first_one)
    define(f"s_ff0_i32_{b}", f"i32 = {b}", lambda a: bitwise.first_one(~a))
    define(f"s_flbit_i32_{b}", f"i32 = {b}", bitwise.leading_zeros)
    define("s_flbit_i32" if b == "b32" else "s_flbit_i32_i64", f"i32 = {i}", bitwise.leading_signs)
    define(f"s_bitset0_{b}", f"{b} = u32 {b}@dst", lambda bit, old: old & ~shift_left(one, bit))
    define(f"s_bitset1_{b}", f"{b} = u32 {b}@dst", lambda bit, old: old | shift_left(one, bit))
    define(f"s_bitcmp0_{b}", f"{SCC} = {b} u32", lambda a, bit: ~shift_right(a, bit) & 1)
    define(f"s_bitcmp1_{b}", f"{SCC} = {b} u32", lambda a, bit: shift_right(a, bit) & 1)


_define_sized("b32", "u32", "i32")
_define_sized("b64", "u64", "i64")

for _name, _compare in COMPARISONS.items():
    _name = "lg" if _name == "ne" else _name
    for _kind in ("i32", "u32", "u64"):
        define(f"s_cmp_{_name}_{_kind}", f"{SCC} = {_kind} {_kind}", _compare)
    define(f"s_cmpk_{_name}_i32", f"{SCC} = i32 i16", _compare)
    define(f"s_cmpk_{_name}_u32", f"{SCC} = u32 u16", _compare)

for _kind in ("i32", "u32"):
    define(f"s_min_{_kind}", f"{_kind} {SCC} = {_kind} {_kind}", lambda a, b: (np.minimum(a, b), a < b))
    define(f"s_max_{_kind}", f"{_kind} {SCC} = {_kind} {_kind}", lambda a, b: (np.maximum(a, b), a >= b))
    define(f"s_mul_hi_{_kind}", f"{_kind} = {_kind} {_kind}", bitwise.multiply_high)

for _shift in range(1, 5):
    define(f"s_lshl{_shift}_add_u32", f"u32 {SCC} = u32 u32", lambda a, b, n=_shift: bitwise.add_carry(wide(a) << n, b))

define("s_add_u32", f"u32 {SCC} = u32 u32", bitwise.add_carry)
define("s_addc_u32", f"u32 {SCC} = u32 u32 {SCC}", bitwise.add_carry)
define("s_sub_u32", f"u32 {SCC} = u32 u32", bitwise.subtract_borrow)
define("s_subb_u32", f"u32 {SCC} = u32 u32 {SCC}", bitwise.subtract_borrow)
define("s_add_i32", f"i32 {SCC} = i32 i32", _flags_overflow(np.add))
define("s_sub_i32", f"i32 {SCC} = i32 i32", _flags_overflow(np.subtract))
define("s_addk_i32", f"i32 {SCC} = i32@dst i16", _flags_overflow(np.add))
define("s_add_u64", "u64 = u64 u64", np.add)
define("s_sub_u64", "u64 = u64 u64", np.subtract)
define("s_mul_u64", "u64 = u64 u64", np.multiply)
define("s_mul_i32", "i32 = i32 i32", np.multiply)
define("s_mulk_i32", "i32 = i32@dst i16", np.multiply)
define("s_movk_i32 s_sext_i32_i16", "i32 = i16", identity)
define("s_cmovk_i32", f"i32 = i16 i32@dst {SCC}", lambda new, old, scc: np.where(scc, new, old))
define("s_sext_i32_i8", "i32 = i32", lambda a: a.astype(np.int8))
define("s_abs_i32", f"i32 {SCC} = i32", _flags_nonzero(np.abs))
define("s_absdiff_i32", f"i32 {SCC} = i32 i32", _flags_nonzero(lambda a, b: np.abs(a - b)))
define("s_pack_ll_b32_b16", "b32 = b32 b32", lambda a, b: a & 0xFFFF | b << 16)
define("s_pack_lh_b32_b16", "b32 = b32 b32", lambda a, b: a & 0xFFFF | b & 0xFFFF0000)
define("s_pack_hl_b32_b16", "b32 = b32 b32", lambda a, b: a >> 16 | b << 16)
define("s_pack_hh_b32_b16", "b32 = b32 b32", lambda a, b: a >> 16 | b & 0xFFFF0000)
define("s_getpc_b64", "b64 =", lambda: np.zeros((1, 1), np.uint64))

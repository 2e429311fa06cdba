"""One name per operation. RDNA spells many of CDNA's instructions differently."""

import re
from functools import cache

_SIZES = {"b32": "dword", "b64": "dwordx2", "b96": "dwordx3", "b128": "dwordx4", "b256": "dwordx8", "b512": "dwordx16"}
_SMALL = {"u8": "ubyte", "i8": "sbyte", "u16": "ushort", "i16": "sshort", "b8": "byte", "b16": "short"}
_MEMORY = re.compile(r"((?:s|buffer|global|flat|scratch)_(?:load|store))(_d16(?:_hi)?)?_([biu]\d+)")
_ATOMIC = re.compile(r"((?:buffer|global|flat)_atomic_)(\w+?)_([biu])(32|64)")
_RESPELLINGS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"(_e32|_e64)?(_dpp|_sdwa)?$", ""),
        (r"^ds_load", "ds_read"),
        (r"^ds_storexchg", "ds_wrxchg"),
        (r"^ds_store", "ds_write"),
        (r"_2addr_stride64", "2st64"),
        (r"_2addr", "2"),
        (r"_nc_", "_"),
        (r"_num_", "_"),
        (r"^([sv])_add_co_ci_", lambda m: "s_addc_" if m[1] == "s" else "v_addc_co_"),
        (r"^([sv])_sub_co_ci_", lambda m: "s_subb_" if m[1] == "s" else "v_subb_co_"),
        (r"^v_subrev_co_ci_", "v_subbrev_co_"),
        (r"^s_(add|sub|addk)_co_", r"s_\1_"),
        (r"^v_mad_co_", "v_mad_"),
        (r"^s_(and|or)_not1", r"s_\1n2"),
        (r"^s_(and|or)_not0", r"s_\1n1"),
        (r"^s_ctz_i32", "s_ff1_i32"),
        (r"^s_clz_i32_u", "s_flbit_i32_b"),
        (r"^s_cls_i32", "s_flbit_i32"),
        (r"^v_clz_i32_u32", "v_ffbh_u32"),
        (r"^v_ctz_i32_b32", "v_ffbl_b32"),
        (r"^v_cls_i32", "v_ffbh_i32"),
        (r"^v_cvt_floor_", "v_cvt_flr_"),
        (r"^v_cvt_nearest_", "v_cvt_rpi_"),
        (r"_cvt_pk_rtz_", "_cvt_pkrtz_"),
        (r"^v_dot2acc_", "v_dot2c_"),
        (r"^v_mul_dx9_zero_", "v_mul_legacy_"),
        (r"^v_(\w+)_legacy_([fiu]16)", r"v_\1_\2"),
    )
]


@cache
def canonical(opcode: str) -> str:
    """The opcode as CDNA spells it, without the suffix of its encoding."""
    name = opcode
    for pattern, replacement in _RESPELLINGS:
        name = pattern.sub(replacement, name, count=1)
    if match := _MEMORY.fullmatch(name):
        return f"{match[1]}_{(_SIZES | _SMALL).get(match[3], match[3])}{match[2] or ''}"
    if match := _ATOMIC.fullmatch(name):
        sign = {"i": "s", "u": "u"}[match[3]] if match[2] in ("min", "max") else ""
        return f"{match[1]}{sign}{match[2]}{'_x2' if match[4] == '64' else ''}"
    return name

"""What an instruction does, in a phrase."""

import re

from .names import canonical

_ARITHMETIC = {
    "add": "Adds", "sub": "Subtracts", "mul": "Multiplies", "fma": "Multiplies and adds with one rounding",
    "mad": "Multiplies and adds", "max": "Takes the largest", "min": "Takes the smallest", "med": "Takes the median",
    "and": "Bitwise and", "or": "Bitwise or", "xor": "Bitwise exclusive or", "xad": "Exclusive or, then adds",
    "not": "Inverts bits", "lshl": "Shifts left", "lshr": "Shifts right", "ashr": "Shifts right, keeping the sign",
    "bf": "Works on a bit field", "mov": "Copies", "cvt": "Converts", "cmp": "Compares", "exp": "Raises 2 to a power",
    "log": "Takes the base-2 logarithm", "rcp": "Takes the reciprocal", "rsq": "Takes the reciprocal square root",
    "sqrt": "Takes the square root", "div": "One step of an IEEE division", "cndmask": "Selects by a lane mask",
    "cselect": "Selects by the scalar condition", "perm": "Picks bytes", "pack": "Packs two halves",
}  # fmt: skip

_PHRASES = (
    (r"v_(mfma|wmma)", "Multiplies two tiles and accumulates, on the matrix cores"),
    (r"v_accvgpr", "Copies between a VGPR and an AGPR"),
    (r"v_read(first)?lane", "Copies one lane's value to an SGPR"),
    (r"v_writelane", "Copies an SGPR to one lane, as SGPR spills do"),
    (r"v_permlane|ds_(b?permute|swizzle)", "Moves values between lanes"),
    (r"ds_read", "Reads LDS"),
    (r"ds_write", "Writes LDS"),
    (r"ds_", "Updates LDS atomically"),
    (r"scratch_", "Moves registers to or from scratch memory, as spills do"),
    (r"\w+_atomic", "Updates device memory atomically"),
    (r"s_load", "Loads SGPRs through the scalar cache"),
    (r"buffer_(load|store)", "Accesses device memory through a descriptor; lanes out of its range are skipped"),
    (r"(global|flat)_(load|store)", "Accesses device memory at an address per lane"),
    (r"(buffer|global)_", "Writes back or invalidates a cache"),
    (r"s_wait", "Waits until at most so many memory operations are outstanding"),
    (r"s_nop|s_delay", "Idles, to cover a hardware hazard"),
    (r"s_barrier", "Waits for the other waves of the workgroup"),
    (r"s_c?branch", "Jumps, for the whole wave"),
    (r"s_\w+_saveexec", "Saves EXEC and changes which lanes are on"),
    (r"s_setprio", "Sets this wave's priority"),
    (r"s_endpgm", "Ends the wave"),
)


def meaning(opcode: str) -> str:
    name = canonical(opcode)
    if phrase := next((phrase for pattern, phrase in _PHRASES if re.match(pattern, name)), None):
        return phrase
    stem = re.sub(r"^[sv]_(dual_)?(pk_)?", "", name)
    verb = next((phrase for start, phrase in _ARITHMETIC.items() if stem.startswith(start)), "Computes")
    unit = "once for the wave" if name.startswith("s_") else "two values per lane" if "_pk_" in name else "in each lane"
    return f"{verb}, {unit}" + ", with an operand from another lane" * opcode.endswith("_dpp")

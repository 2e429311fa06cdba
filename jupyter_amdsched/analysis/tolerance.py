"""How far the floating-point results of two binaries may lie apart."""

import re

import torch

from ..compiler.binary import Binary

_ROUNDS_TO = re.compile(
    r"(?:arith\.(?:add|sub|mul|div|trunc)f|tt\.fp_to_fp|tt\.dot) [^\n]*?(b?f16|f8E[45])[^ \n]*(?:, #\w+>)? loc"
)
_REDUCED_DOT = re.compile(r"inputPrecision = (tf32|bf16x3) : tensor<[\dx]+f32")
_EPSILONS = {"f16": 2.0**-10, "bf16": 2.0**-7, "f8E4": 2.0**-3, "f8E5": 2.0**-2}
_ROUNDING_ULPS = 2
_REDUCTION_ULPS = 256
"""A sum of n terms in another order moves by about √n ulps of their size."""


class Tolerance:
    def __init__(self, a: Binary, b: Binary) -> None:
        # Variants of one config round alike, unless atomics reorder a sum or LLVM fused other multiplies and adds.
        self.is_exact = a.stock_llir == b.stock_llir and not a.effects.has_float_atomics and _fused(a) == _fused(b)
        self._ttir = a.ir["ttir"] + b.ir["ttir"]

    def relative(self, dtype: torch.dtype) -> float:
        """It is set by the output's type, or by the narrowest that either kernel rounds to on the way."""
        formats = {*_ROUNDS_TO.findall(self._ttir), *["f16"] * bool(_REDUCED_DOT.search(self._ttir))}
        on_the_way = [_ROUNDING_ULPS * _EPSILONS[name] for name in formats]
        if dtype == torch.float64 and re.search(r"arith\.(add|mul)f .*f32>? loc", self._ttir):
            dtype = torch.float32
        return max([(_REDUCTION_ULPS if dtype.itemsize >= 4 else _ROUNDING_ULPS) * torch.finfo(dtype).eps, *on_the_way])


def _fused(binary: Binary) -> int:
    names = (part.name for each in binary.program.instructions if "_fma" in each.text for part in each.parts)
    return sum(1 + ("pk_" in name) for name in names if "_fma" in name)

"""What one instruction costs: the pipe that it occupies, for how long, and when its result arrives.

Matrix rates are those of AMD's matrix instruction calculator. The latencies are round figures, not fitted to hardware.
"""

import re
from typing import Literal, NamedTuple

from ..isa.instruction import Instruction
from ..isa.matrix import MatrixShape, matrix_shape
from ..isa.targets import Target

Pipe = Literal["scalar", "vector", "matrix", "lds", "memory"]

_SCALAR_LATENCY, _LDS_LATENCY, _MEMORY_LATENCY = 100, 64, 600
_LDS_BYTES_PER_CYCLE, _MEMORY_BYTES_PER_CYCLE = 128, 64
_QUARTER_RATE = re.compile(r"v_(exp|log|rcp|rsq|sqrt|sin|cos)_|v_mul_(lo|hi)_[iu]32$|v_mad_[iu]64")

# Multiply-adds per cycle and SIMD, by input type. The first prefix that fits a target counts.
_MATRIX_RATES = {
    "gfx90": {"f64": 32, "f32": 32, "": 128},
    "gfx942": {"f64": 32, "f32": 32, "xf32": 128, "f16": 256, "bf16": 256, "": 512},
    "gfx950": {"f64": 16, "f32": 32, "f16": 512, "bf16": 512, "fp6": 2048, "bf6": 2048, "fp4": 2048, "": 1024},
    "gfx11": {"iu4": 256, "": 128},
    "gfx12": {"f16": 256, "bf16": 256, "iu4": 1024, "": 512},
}
_MIN_MFMA_CYCLES = {4: 8, 16: 16, 32: 32}


class Cost(NamedTuple):
    pipe: Pipe
    busy: float
    latency: float = 0
    """From leaving the pipe until a wait for it ends."""


def issue_cycles(target: Target) -> int:
    """A 16-lane SIMD takes four cycles over a wave of 64, and a wave issues no more often."""
    return 1 if target.family == "rdna" else 4


def cost(instruction: Instruction, target: Target) -> Cost:
    name, issue = instruction.name, issue_cycles(target)
    if name.startswith("s_"):
        return Cost("scalar", issue, _SCALAR_LATENCY * name.startswith("s_load"))
    if name.startswith("v_"):
        if shape := matrix_shape(instruction):
            return Cost("matrix", _matrix_cycles(shape, target))
        return Cost("vector", issue * (4 if _QUARTER_RATE.match(name) else 1))
    size = target.wave_size * _bytes_per_lane(name)
    if name.startswith("ds_"):
        return Cost("lds", size / _LDS_BYTES_PER_CYCLE, _LDS_LATENCY)
    return Cost("memory", size / _MEMORY_BYTES_PER_CYCLE, _MEMORY_LATENCY)


def _matrix_cycles(shape: MatrixShape, target: Target) -> float:
    rates = next(rates for prefix, rates in _MATRIX_RATES.items() if target.name.startswith(prefix))
    rate = min(rates.get(kind, rates[""]) for kind in (shape.a, shape.b))
    return max(shape.m * shape.n * shape.k * shape.blocks / rate, _MIN_MFMA_CYCLES[shape.m] * (target.family != "rdna"))


def _bytes_per_lane(name: str) -> int:
    """A narrow access takes the slot of a dword."""
    if match := re.search(r"dwordx(\d+)", name):
        return 4 * int(match[1])
    match = re.search(r"_b(\d+)", name)
    return max(4, int(match[1]) // 8 if match else 4) * (2 if re.match(r"ds_(read|write)2", name) else 1)

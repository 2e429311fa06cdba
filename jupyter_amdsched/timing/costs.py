"""What one instruction asks of a compute unit."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from ..isa.instruction import Instruction
from ..isa.kinds import kind_of
from ..isa.matrix import MatrixShape, matrix_shape
from ..isa.targets import Target
from ..isa.waits import counter_of, waits_of
from .parameters import parameters
from .trace import LINE_BYTES, Trace

_QUARTER_RATE = re.compile(r"v_(exp|log|rcp|rsq|sqrt|sin|cos)_|v_mul_(lo|hi)_[iu]32$|v_mad_[iu]64")
_FLOAT_ARITHMETIC = re.compile(r"v_(pk_)?(add|sub|subrev|mul|fma)\w*_f(16|32|64)$")
_MIN_MFMA_CYCLES = {4: 8, 16: 16, 32: 32}
_LDS_BUS_BYTES = 128
"""Per cycle, from LDS to each pair of SIMDs. Addresses and data go the other way at half that."""
_LANES_PER_CYCLE = 4
"""At which the texture unit takes the addresses of a wide access."""


class Cost(NamedTuple):
    kind: str
    issue: float
    """Until the wave can issue again."""
    vector: float = 0
    matrix: float = 0
    lds: float = 0
    memory: float = 0
    """How long each pipe is taken. For the two that SIMDs share, that includes the turns of the others."""
    latency: float = 0
    counter: str | None = None
    waits: tuple[tuple[str, int], ...] = ()


@dataclass(frozen=True)
class Surroundings:
    """What the rest of the device means to one SIMD."""

    simds: float = 1
    """How many SIMDs' worth of waves use the unit's LDS and memory pipe."""
    miss_latency: float = 0
    miss_cycles: float = 0
    """What one line that misses L1 takes of this unit's share of the bandwidth."""


def cost(instruction: Instruction, target: Target, trace: Trace, around: Surroundings) -> Cost:
    name, kind, facts = instruction.name, kind_of(instruction), parameters(target)
    issue, counter = facts.issue, counter_of(instruction, target)
    if name.startswith("v_"):
        return _arithmetic(instruction, target)
    if name.startswith("s_"):
        slots = 1 + int(instruction.arguments, 0) if name == "s_nop" else 3 if name == "s_delay_alu" else 1
        latency: float = facts.scalar_latency if counter else 0
        return Cost(
            "scalar" if name == "s_nop" else kind,
            issue * slots,
            latency=latency,
            counter=counter,
            waits=tuple(waits_of(instruction).items()),
        )
    size = target.wave_size * bytes_per_lane(name)
    if name.startswith("ds_"):
        bus = (2 * size + 8 * target.wave_size) / _LDS_BUS_BYTES if "_write" in name else size / _LDS_BUS_BYTES
        banks = trace.lds.get(instruction.row, (size / (4 * facts.lds_banks),))[0]
        return Cost(
            kind,
            issue,
            lds=max(banks * around.simds, bus * max(1, around.simds / 2)),
            latency=facts.lds_latency,
            counter=counter,
        )
    if not counter:
        return Cost(kind, issue)
    # Scratch stays in L2, and is interleaved so that it always coalesces.
    touched, missed = trace.lines.get(instruction.row, (size / LINE_BYTES, 0))
    addressing = (
        size / facts.l1_rate if bytes_per_lane(name) > 4 else min(2 * touched, target.wave_size / _LANES_PER_CYCLE)
    )
    busy = max(addressing, issue, touched, missed * around.miss_cycles)
    latency = around.miss_latency if missed else facts.l2_latency if kind == "spill" else facts.l1_latency
    return Cost(kind, issue, memory=busy * around.simds, latency=latency, counter=counter)


def _arithmetic(instruction: Instruction, target: Target) -> Cost:
    issue, name = parameters(target).issue, instruction.name
    cycles: float
    if shape := matrix_shape(instruction):
        cycles = matrix_cycles(shape, target)
        # Other vector instructions can run beside it, unless it needs the vector unit's own multipliers.
        is_exclusive = target.family == "rdna" or shape.a in ("f32", "f64")
        return Cost("matrix", issue, vector=cycles if is_exclusive else issue, matrix=cycles)
    cycles = issue * (4 if _QUARTER_RATE.match(name) else 16 if target.family == "rdna" and name.endswith("f64") else 1)
    needs_matrix_pipe = name.startswith("v_pk_") and name.endswith("f32")
    return Cost(
        "vector", issue if target.family == "rdna" else cycles, vector=cycles, matrix=cycles * needs_matrix_pipe
    )


def matrix_rate(shape: MatrixShape, target: Target) -> int:
    rates = parameters(target).matrix_rates
    return min(rates.get(kind, rates[""]) for kind in (shape.a, shape.b))


def matrix_cycles(shape: MatrixShape, target: Target) -> float:
    cycles = shape.m * shape.n * shape.k * shape.blocks / matrix_rate(shape, target)
    return max(cycles, _MIN_MFMA_CYCLES[shape.m] * (target.family != "rdna"))


def flops(instruction: Instruction, target: Target) -> int:
    """Of one wave."""
    if shape := matrix_shape(instruction):
        return 2 * shape.m * shape.n * shape.k * shape.blocks
    matches = (match for part in instruction.parts if (match := _FLOAT_ARITHMETIC.match(part.name)))
    return sum(target.wave_size * (2 if match[1] else 1) * (2 if match[2] == "fma" else 1) for match in matches)


def bytes_per_lane(name: str) -> int:
    """A narrow access takes the slot of a dword."""
    if match := re.search(r"dwordx(\d+)", name):
        return 4 * int(match[1])
    match = re.search(r"_b(\d+)", name)
    return max(4, int(match[1]) // 8 if match else 4) * (2 if re.match(r"ds_(read|write)2", name) else 1)


def cost_in_words(instruction: Instruction, target: Target) -> str:
    if not target.product:
        return ""
    own, facts = cost(instruction, target, Trace([]), Surroundings()), parameters(target)
    if own.memory:
        return f"Estimated {own.memory:g} cycles to issue, then {facts.l1_latency} to {facts.dram_latency} of latency."
    if own.lds:
        return f"Estimated {own.lds:g} cycles without bank conflicts, and {own.latency:g} more until it is done."
    return "" if own.kind in ("wait", "barrier") else f"Estimated {max(own.issue, own.vector, own.matrix):g} cycles."

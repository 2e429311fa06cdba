"""Estimates a launch's time from the instructions that the emulator executed.

One wave is followed through each block in order, stalling on busy pipes and wait counters, which gives its latency.
Waves that are resident together share the pipes, which gives a bound on throughput. The two are blended, scaled by
the rounds that the grid takes on the device, and held above the time that the memory needs.
"""

import math
from collections import defaultdict
from collections.abc import Sequence

from ..analysis.resources import resident_workgroups
from ..compiler.binary import Binary
from ..isa import flow
from ..isa.instruction import Instruction
from ..isa.targets import SIMDS_PER_UNIT, Target
from ..isa.waits import counter_of, waits_of
from ..report import Timing
from .costs import cost, issue_cycles

_LAUNCH_MICROSECONDS = 2.0
_UNCERTAINTY = 0.05
"""Assumed, as the model has not been held against hardware."""


class _Wave:
    def __init__(self, target: Target) -> None:
        self._target = target
        self._now = 0.0
        self._free: dict[str, float] = defaultdict(float)
        self._outstanding: dict[str, list[float]] = defaultdict(list)

    def run(self, instructions: Sequence[Instruction]) -> tuple[float, dict[str, float]]:
        """The cycles that they take, and how long they keep each pipe busy."""
        start, issue = self._now, issue_cycles(self._target)
        busy: dict[str, float] = defaultdict(float)
        for instruction in instructions:
            for name, allowed in waits_of(instruction).items():
                queue = self._outstanding[name]
                done = max(0, len(queue) - allowed)
                self._now = max([self._now, *queue[:done]])
                del queue[:done]
            pipe, cycles, latency = cost(instruction, self._target)
            begins = max(self._now, self._free[pipe])
            self._free[pipe] = begins + cycles
            busy[pipe] += cycles
            if counter := counter_of(instruction, self._target):
                self._outstanding[counter].append(begins + cycles + latency)
                self._now += issue  # It waits in a queue, and the wave goes on.
            else:
                slots = 1 + int(instruction.arguments, 0) if instruction.opcode == "s_nop" else 1
                self._now = begins + issue * slots
        return self._now - start, busy


def estimate(binary: Binary, counts: Sequence[float], workgroups: int, memory_bytes: float) -> Timing | None:
    """`counts` are the waves of an average workgroup that ran each block. None if the target has no product."""
    program, product = binary.program, binary.target.product
    if product is None:
        return None
    wave = _Wave(binary.target)
    last_of_loop = {max(loop.blocks): sorted(loop.blocks) for loop in flow.loops(program)}
    costs = {}
    for number in range(len(counts)):
        # A loop is followed twice, so that what one iteration starts is waited for in the next.
        for block in (number, *last_of_loop.get(number, ())):
            if counts[block]:
                costs[block] = wave.run(program.body(block))
    latency = sum(counts[block] * cycles for block, (cycles, _) in costs.items()) / binary.waves
    busy: dict[str, float] = defaultdict(float)
    for block, (_, pipes) in costs.items():
        for pipe, cycles in pipes.items():
            busy[pipe] += counts[block] * cycles

    def round_cycles(resident: int) -> float:
        per_simd = math.ceil(resident * binary.waves / SIMDS_PER_UNIT) / binary.waves
        bound = max(cycles * (resident if pipe in ("lds", "memory") else per_simd) for pipe, cycles in busy.items())
        return (latency**4 + bound**4) ** 0.25 if resident * binary.waves > 1 else latency

    full_rounds, rest = divmod(math.ceil(workgroups / product.compute_units), resident := resident_workgroups(binary))
    cycles = full_rounds * round_cycles(resident) + (round_cycles(rest) if rest else 0)
    microseconds = _LAUNCH_MICROSECONDS + max(cycles / product.clock_mhz, memory_bytes / product.bandwidth_gb_s / 1000)
    return Timing(microseconds, "estimated", _UNCERTAINTY * microseconds)

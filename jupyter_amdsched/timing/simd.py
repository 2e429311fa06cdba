"""The resident waves of one SIMD, instruction by instruction. The unit's other SIMDs are taken to do the same."""

import heapq
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from .costs import Cost

_QUEUE_DEPTH = {"lds": 8, "memory": 12}
"""Requests that may stand before a pipe, after which the next wave to issue one stalls."""


@dataclass
class Wave:
    workgroup: int
    ends: list[float] = field(default_factory=list)
    """When it could go on after each instruction."""
    awaited: dict[int, int] = field(default_factory=dict)
    """For a wait that stalled: the position of the instruction whose result came last."""
    outstanding: dict[str, list[tuple[float, int]]] = field(default_factory=lambda: defaultdict(list))


def simulate(path: Sequence[Cost], workgroups: int, waves_each: int, barrier_latency: float) -> list[Wave]:
    """All waves follow the same path. The one that is ready first issues next."""
    waves = [Wave(number // waves_each) for number in range(workgroups * waves_each)]
    ready = [(0.0, number) for number in range(len(waves))]
    at_barrier: dict[int, list[int]] = defaultdict(list)
    queues: dict[str, list[float]] = {pipe: [0.0] * depth for pipe, depth in _QUEUE_DEPTH.items()}
    vector_free = matrix_free = 0.0
    while ready:
        now, number = heapq.heappop(ready)
        wave = waves[number]
        if (position := len(wave.ends)) == len(path):
            continue
        kind, issue, vector, matrix, lds, memory, latency, counter, waits = path[position]
        if vector:
            free = max(vector_free, matrix_free) if matrix else vector_free
            if free > now:  # It tries again then, so that it holds no pipe that another wave could use.
                heapq.heappush(ready, (free, number))
                continue
            vector_free = now + vector
            matrix_free = now + matrix if matrix else matrix_free
        elif counter:
            done = now
            if lds or memory:
                queue = queues["lds" if lds else "memory"]
                done = max(now, queue[-1]) + (lds or memory)
                now = max(now, queue.pop(0))
                queue.append(done)
            wave.outstanding[counter].append((done + latency, position))
        elif kind == "barrier":
            at_barrier[wave.workgroup].append(number)
            if len(at_barrier[wave.workgroup]) == waves_each:
                for each in at_barrier.pop(wave.workgroup):
                    waves[each].ends.append(now + barrier_latency)
                    heapq.heappush(ready, (now + barrier_latency, each))
            continue
        for name, allowed in waits:
            if (count := len(requests := wave.outstanding[name]) - allowed) > 0:
                done, origin = max(requests[:count])
                del requests[:count]
                if done > now:
                    now, wave.awaited[position] = done, origin
        wave.ends.append(now + issue)
        heapq.heappush(ready, (now + issue, number))
    return waves

"""Runs a batch of workgroups. Waves that stand at the same block execute it together."""

import hashlib
from collections.abc import Callable, Iterator

import numpy as np

from ..errors import KernelFault, NotEmulated
from .blame import blamed
from .code import CODE_BASE, Code, Decoded
from .memory import Array
from .waves import ALL, Waves

_IDLE_ROUNDS = 256
"""Rounds of polling, with no store, after which other workgroups get a turn even though registers still change."""

Queue = dict[int, list[Array]]


class Batch:
    def __init__(self, code: Code, waves: Waves, counts: list[int], tick: Callable[[], None]) -> None:
        """`counts` gathers how many waves ran each block. `tick` is called once per block and may raise."""
        self._code, self._waves, self._counts, self._tick = code, waves, counts, tick
        self._ready: Queue = {code.entry: [waves.index]}
        self._polling: Queue = {}
        self._resume_at = np.full(waves.count, -1)
        """The block after the barrier at which each wave waits."""
        self._waits = np.zeros(waves.count, int)
        self._ended = np.zeros(waves.count, bool)
        self._block = code.entry
        self._visits = 0
        self._checkpoint = (0, b"")

    def run(self) -> Iterator[bool]:
        """Yields whenever the batch is waiting for other workgroups: True if it surely cannot go on without them."""
        idle, last = 0, (-1, b"")
        while True:
            self._run_ready()
            if not self._polling:
                return
            changes = self._waves.memory.changes
            idle = idle + 1 if changes == last[0] else 0
            state = (changes, self._digest() if idle else b"")
            if state == last or idle % _IDLE_ROUNDS == _IDLE_ROUNDS - 1:
                yield state == last
            self._ready, self._polling, last = self._polling, {}, state

    def stuck(self) -> Exception:
        """The error for a loop that cannot end."""
        block = min(self._polling, default=self._block)
        body = self._code.program.body(block)
        culprit = next((each for each in body if each.location), body[0])
        cause = "waits for a value that no workgroup writes" if self._polling else "repeats with nothing changing"
        return blamed(KernelFault(f"it never ends, since this loop {cause}"), culprit)

    def _run_ready(self) -> None:
        w, code, ready = self._waves, self._code, self._ready
        while ready:
            self._block = number = min(ready, key=code.rank.__getitem__)
            parts = ready.pop(number)
            group = parts[0] if len(parts) == 1 else np.sort(np.concatenate(parts))
            if len(group) < w.count or w.selected is not ALL:
                w.select(ALL if len(group) == w.count else group)
            self._tick()
            self._counts[number] += len(group)
            block = code.block(number)
            self._waits[group] = code.waits.follow(number, self._waits[group])
            if tracer := w.tracer:
                tracer.enter(number, group)
            for step, instruction in block.steps:
                if tracer:
                    tracer.row = instruction.row
                try:
                    step(w)
                except (KernelFault, NotEmulated) as error:
                    raise blamed(error, instruction) from None
            self._leave(number, block, group)

    def _leave(self, number: int, block: Decoded, group: Array) -> None:
        w = self._waves
        if block.exit == "next":
            self._go(number + 1, group)
        elif block.exit == "barrier" and len(group) == w.count:
            self._go(number + 1, group)
            if w.races:
                w.races.barrier()
        elif block.exit == "barrier":
            self._resume_at[group] = number + 1
            self._release()
        elif block.exit == "end":
            self._ended[group] = True
            self._release()
        elif block.operand is None:
            self._go(block.target, group)
        elif block.exit == "branch":
            taken = block.operand(w)
            self._go(block.target, group[taken])
            self._go(number + 1, group[~taken])
        else:
            addresses = block.operand(w)
            for address in np.unique(addresses):
                if (target := self._code.program.block_at.get(int(address) - CODE_BASE)) is None:
                    raise blamed(KernelFault("it jumps to where no code starts"), self._code.program.body(number)[-1])
                self._go(target, group[addresses == address])

    def _go(self, block: int, group: Array) -> None:
        if not len(group):
            return
        repeats = self._code.rank[block] <= self._code.rank[self._block]
        if repeats and block in self._code.polling:
            self._polling.setdefault(block, []).append(group)
            return
        self._ready.setdefault(block, []).append(group)
        if repeats and not self._polling:
            self._watch_for_repetition()

    def _release(self) -> None:
        """Let go the workgroups in which every wave that has not ended is at a barrier."""
        size = self._waves.group_size
        waiting = self._resume_at >= 0
        free = waiting & (waiting | self._ended).reshape(-1, size).all(axis=1).repeat(size)
        for block in np.unique(self._resume_at[free]):
            self._ready.setdefault(int(block), []).append(np.flatnonzero(free & (self._resume_at == block)))
        self._resume_at[free] = -1
        if self._waves.races and free[:size].any():
            self._waves.races.barrier()

    def _watch_for_repetition(self) -> None:
        """Ever more rarely, compare the whole state with that of the next few iterations."""
        self._visits += 1
        since = self._visits - (1 << self._visits.bit_length() - 1)
        if self._visits >= 1024 and since <= 4:
            state = (self._waves.memory.changes, self._digest())
            if since == 0:
                self._checkpoint = state
            elif state == self._checkpoint:
                raise self.stuck()

    def _digest(self) -> bytes:
        w = self._waves
        digest = hashlib.sha1(repr((self._block, sorted(self._ready), sorted(self._polling))).encode())
        for array in (w.v, w.s, w.lds.data, w.scratch.data, self._resume_at):
            digest.update(array.data)
        return digest.digest()

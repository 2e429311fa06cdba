"""One launch's variants: built, run on copies, checked and timed."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import astuple, dataclass, field, replace
from typing import Any

import numpy as np
import torch

from ..analysis.check import Verdict, compare
from ..analysis.source import source_lines
from ..capture.inputs import Inputs
from ..capture.site import Entry, Replay
from ..compiler.binary import Binary
from ..errors import KernelFault, NotEmulated
from ..pages import PAGE
from ..report import Frozen, Launch, SourceLine, Variant
from ..runs import CannotRun, Job, Outcome
from .description import as_twin, described, with_run
from .machines import AUTO_SECONDS, Machines, TooSlow
from .plan import Candidate

_PATIENCE = 20
"""How many times longer than the baseline a variant may take to emulate before it is only sampled."""


@dataclass
class Memory:
    """What the variants of a launch start from."""

    inputs: Inputs
    before_hook: Inputs | None = None
    touched: dict[int, np.ndarray] = field(default_factory=dict)
    """Where only samples ran: the pages that they used of each large allocation, by base address."""

    def note(self, outcome: Outcome) -> None:
        for base, pages in outcome.touched.items():
            self.touched[base] = np.union1d(self.touched.get(base, pages), pages)

    @property
    def size(self) -> int:
        """Of what `kept` copies."""
        sizes = (
            len(self.touched[a.base]) * PAGE if a.base in self.touched else a.size for a in self.inputs.allocations
        )
        return sum(sizes) + (self.before_hook.size if self.before_hook else 0)

    def kept(self) -> "Memory":
        inputs = Inputs(each.kept(self.touched.get(each.base)) for each in self.inputs.allocations)
        return Memory(inputs, self.before_hook and self.before_hook.copied("cpu"), self.touched)


class Study:
    def __init__(self, kernel: str, candidates: Sequence[Candidate], machines: Machines) -> None:
        self.kernel = kernel
        self.candidates = list(candidates)
        self.variants: dict[Candidate, Variant] = {}
        self.notes: list[str] = []
        self.sampled = False
        self.not_run: str | None = None
        """Why no variant can run."""
        self.offers: dict[tuple[Replay, Frozen[Any]], Replay] = {}
        """The configs that findings suggest, bound while the launch's arguments were at hand."""
        self.entry: Entry | None = None
        """What any other config or target is bound from later."""
        self.on_its_device: Callable[[], Any] = machines.device.current() if machines.device else nullcontext
        self._source: set[SourceLine] = set()
        self._machines = machines
        self._prepared: tuple[Replay, Inputs] | None = None

    @property
    def baseline(self) -> Candidate:
        return self.candidates[0]

    def launch(self) -> Launch | None:
        """What is known so far."""
        if self.baseline not in self.variants or self.baseline.replay is None:
            return None
        variants = tuple(self.variants[each] for each in self.candidates if each in self.variants)
        return Launch(
            self.kernel,
            self.baseline.replay.call.grid,
            variants,
            tuple(self.notes),
            tuple(sorted(self._source, key=astuple)),
        )

    def describe(self, candidate: Candidate) -> Binary | None:
        """Wait for its compile and note what the code says. None if it cannot be launched or is not to be shown."""
        variant = Variant(Frozen({"arch": candidate.arch, **candidate.options}), Frozen(candidate.config))
        try:
            binary = self._machines.wait_for(candidate.build, self.kernel)
            known = (each.code_hash for other, each in self.variants.items() if other is not candidate)
            if candidate.is_guess and binary.code_hash in known:
                self.candidates.remove(candidate)
                return None
            assert candidate.replay
            variant = described(variant, candidate.replay, binary)
            self._source |= source_lines(binary)
            self._machines.load(binary)
        except Exception as error:
            self.variants[candidate] = replace(variant, error=_explain(error), reason=None)
            return None
        self.variants.setdefault(candidate, variant)
        self._machines.progress(f"{self.kernel}: {len(self.variants)} of {len(self.candidates)} variants compiled")
        return binary

    def run_baseline(self, memory: Memory, seconds: float | None) -> Outcome:
        """On copies. Raises whatever stops it."""
        job = self._job(self.baseline, self.baseline.build.result(), memory, self.sampled)
        outcome = self._machines.runner(job.binary).run(job, seconds)
        memory.note(outcome)
        self._record(self.baseline, Verdict("match", outcome.coverage), outcome)
        return outcome

    def leave_unrun(self, reason: str, candidates: Sequence[Candidate] | None = None) -> None:
        """Describe the variants without running them."""
        self.not_run = reason
        for candidate in list(candidates or self.candidates):
            if self.describe(candidate):
                self._record(candidate, Verdict("not-run", reason=reason), None)

    def forget(self, candidate: Candidate) -> None:
        self.candidates.remove(candidate)
        self.variants.pop(candidate, None)

    def run_others(self, candidates: Sequence[Candidate], reference: Outcome, memory: Memory) -> None:
        same_code = {(reference.job.binary.code_hash, self.baseline.replay): self.baseline}
        for candidate in list(candidates):
            if binary := self.describe(candidate):
                first = same_code.setdefault((binary.code_hash, candidate.replay), candidate)
                if first is candidate:
                    self._record(candidate, *self._try(candidate, binary, reference, memory))
                else:
                    self.variants[candidate] = as_twin(self.variants[candidate], self.variants[first])
        self._measure(memory)
        self._prepared = None

    def _try(
        self, candidate: Candidate, binary: Binary, reference: Outcome, memory: Memory
    ) -> tuple[Verdict, Outcome | None]:
        machines = self._machines
        seconds = max(2 * AUTO_SECONDS, _PATIENCE * reference.seconds)
        try:
            job = self._job(candidate, binary, memory, self.sampled or machines.samples(binary))
            if machines.on_device(binary) and job.call.constants != reference.job.call.constants:
                machines.check_bounds(job, fixed_grid=job.call.grid == reference.job.call.grid)
            try:
                outcome = machines.runner(binary).run(job, seconds)
            except TooSlow:
                outcome = machines.runner(binary).run(replace(job, sampled=True), AUTO_SECONDS)
            if reference.touched:
                memory.note(outcome)
            verdict = compare(reference, outcome)
            if verdict.check == "mismatch" and machines.is_erratic(reference):
                verdict = Verdict("not-run", reason="Stock Triton's own results differ from run to run.")
            return verdict, outcome
        except KernelFault as fault:
            return Verdict("mismatch", reason=str(fault)), None
        except (CannotRun, NotEmulated, TooSlow, torch.OutOfMemoryError, MemoryError) as error:
            return Verdict("not-run", reason=_explain(error)), None

    def _measure(self, memory: Memory) -> None:
        """Time together all that ran on the device. Variants with the same code share their runs."""
        groups: dict[tuple[str, Replay | None], list[Candidate]] = {}
        for candidate, variant in self.variants.items():
            if variant.coverage and self._machines.on_device(binary := candidate.build.result()):
                groups.setdefault((binary.code_hash, candidate.replay), []).append(candidate)
        if not groups:
            return
        try:
            jobs = [self._job(first, first.build.result(), memory, False) for first, *_ in groups.values()]
            timings = self._machines.runner(jobs[0].binary).measure(jobs)
        except torch.OutOfMemoryError:
            self.notes.append("The device has no room for the copies that timing needs.")
            return
        for group, timing in zip(groups.values(), timings, strict=True):
            for candidate in group:
                self.variants[candidate] = replace(self.variants[candidate], timing=timing)

    def _job(self, candidate: Candidate, binary: Binary, memory: Memory, sampled: bool) -> Job:
        replay = candidate.replay
        assert replay
        if self._prepared is None or self._prepared[0] is not replay or replay.is_baseline:
            self._prepared = (replay, _guarded(lambda: replay.prepare(memory.inputs, memory.before_hook)))
        return Job(binary, replay.call, self._prepared[1], sampled and not self._machines.on_device(binary))

    def _record(self, candidate: Candidate, verdict: Verdict, outcome: Outcome | None) -> None:
        variant = replace(self.variants[candidate], **verdict._asdict())
        self.variants[candidate] = with_run(variant, outcome) if outcome else variant


def _guarded(prepare: Callable[[], Inputs]) -> Inputs:
    try:
        return prepare()
    except Exception as error:
        raise CannotRun(f"Its config's pre_hook failed: {_explain(error)}") from error


def _explain(error: BaseException) -> str:
    """The message, with those of its causes: Triton puts the reason for an error in a helper at the end of a chain."""
    message = str(error).strip() or type(error).__name__
    is_front_end = hasattr(error, "place") and error.__cause__ is not None
    return f"{message}\n{_explain(error.__cause__)}" if is_front_end and error.__cause__ else message

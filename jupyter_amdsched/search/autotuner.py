"""Triton's autotuner inside a cell. Its trial runs, hooks included, go to copies."""

import math
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any
from weakref import WeakKeyDictionary

from ..capture.call import Call
from ..capture.inputs import Inputs
from ..capture.site import Entry, diverted, innermost, replay
from ..compiler import triton_api
from ..compiler.pipeline import Compiler
from ..compiler.triton_api import Binder
from ..device.runner import refuse_unsafe
from ..patching import patched
from ..runs import CannotRun, Job
from .machines import Machines

_FITS, _PASSED_OVER = [0.0] * 3, [math.inf] * 3

_choices: WeakKeyDictionary[Any, dict[str, dict[Any, Any]]] = WeakKeyDictionary()
"""What each autotuner chose without measuring, per target. A device must not inherit such a choice."""


class Tuning:
    def __init__(
        self, entry: Entry, arch: str, run: str, binder: Binder, compiler: Compiler, machines: Machines
    ) -> None:
        self._entry, self._tuner, self._function = entry, entry.kernel, innermost(entry.kernel)
        self._arch, self._binder, self._compiler, self._machines = arch, binder, compiler, machines
        self._is_dry = run in ("sample", "off")
        self._measures = machines.device is not None and run != "off"
        self._started = self._found = False

    @contextmanager
    def active(self) -> Iterator[None]:
        entry, tuner = self._entry, self._tuner
        choices = None if self._measures else _choices.setdefault(tuner, {}).setdefault(self._arch, {})
        with ExitStack() as stack:
            stack.enter_context(triton_api.tuning_with(tuner, self._bench, choices))
            if self._is_dry and self._has_hooks:  # Triton runs them on the user's tensors, which must stay as they are.
                memory = self._memory()
                stack.callback(memory.restore, memory.copied())
            if any(config.pre_hook for config in tuner.configs):
                entry.before_hook, reset = self._memory().copied(), tuner.pre_hook

                def reset_and_copy(named: Any, **flags: Any) -> None:
                    reset(named, **flags)
                    if flags.get("reset_only"):
                        entry.before_hook = self._memory().copied()

                stack.enter_context(patched(tuner, pre_hook=reset_and_copy))
            yield

    @property
    def _has_hooks(self) -> bool:
        tuner = self._tuner
        own = tuner.reset_to_zero or tuner.restore_value or tuner.user_defined_pre_hook or tuner.user_defined_post_hook
        return bool(own) or any(config.pre_hook for config in tuner.configs)

    def _memory(self) -> Inputs:
        return Inputs.of((self._entry.args, self._entry.kwargs))

    def _bench(self, *args: Any, config: Any, **kwargs: Any) -> list[float]:
        if not self._started:
            self._started = True
            for each in self._entry.configs():  # All compile side by side, while the tuner asks for one at a time.
                with suppress(Exception):  # An error is raised again when the config's turn comes.
                    self._compiler.submit(replay(self._binder, self._entry, each, {}, self._arch).call.specialisation)
        if self._measures or self._has_hooks:
            args, kwargs = self._memory().copied().materialise((args, kwargs))
        if self._measures:
            with diverted(self._function, self._launch), suppress(CannotRun):
                return triton_api.bench_on(self._tuner, args, kwargs, config, timer=None)
        with diverted(self._function, self._load):
            return triton_api.bench_on(self._tuner, args, kwargs, config, timer=self._first_that_fits)

    def _first_that_fits(self, attempt: Any, quantiles: Any) -> list[float]:
        attempt()
        rating, self._found = _PASSED_OVER if self._found else _FITS, True
        return rating

    def _load(self, args: tuple[Any, ...], kwargs: dict[str, Any], grid: Any) -> Job | None:
        if self._found:
            return None
        bound = self._binder.bind(self._function, self._arch, args, kwargs, grid, hooks=False)
        binary = self._machines.wait_for(self._compiler.submit(bound.specialisation), self._function.__name__)
        self._machines.load(binary)
        return Job(binary, Call.of(bound), Inputs())

    def _launch(self, args: tuple[Any, ...], kwargs: dict[str, Any], grid: Any) -> None:
        if job := self._load(args, kwargs, grid):
            refuse_unsafe(job)
            triton_api.launch_on_device(job.binary.kernel, job.call.grid, job.call.values, hooks=False)

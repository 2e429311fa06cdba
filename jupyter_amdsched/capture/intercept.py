"""Takes over Triton's three ways to launch: a kernel, a decorator around one, and a compiled kernel."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any, Protocol

from ..compiler import triton_api
from ..compiler.triton_api import Autotuner, Binder, CompiledKernel, Heuristics, JITFunction, Specialisation
from ..patching import patched
from .site import DIVERSIONS, Entry, Site, innermost


class Handler(Protocol):
    binder: Binder
    arch: str

    def compile(self, specialisation: Specialisation) -> Any:
        """A `CompiledKernel`, for a warm-up."""

    def launch(self, site: Site) -> Any:
        """Make the launch take effect, and give its `CompiledKernel`."""

    def tuning(self, entry: Entry) -> Any:
        """A context around an autotuner's own `run`."""


class _Entries(threading.local):
    def __init__(self) -> None:
        self.by_function: dict[int, Entry] = {}


@contextmanager
def intercepting(handler: Handler) -> Iterator[None]:
    entries = _Entries()
    one_at_a_time = threading.RLock()

    def run_kernel(function: Any, *args: Any, grid: Any, warmup: bool, **kwargs: Any) -> Any:
        if diversion := DIVERSIONS.by_function.get(id(function)):
            return diversion(args, kwargs, grid)
        if grid is None and not warmup:
            raise TypeError(f"{function.__name__} was launched with a grid of None.")
        with one_at_a_time:
            bound = handler.binder.bind(function, handler.arch, args, kwargs, None if warmup else grid, hooks=True)
            if warmup:
                return handler.compile(bound.specialisation)
            entry = entries.by_function.get(id(function)) or Entry(
                function, args, {**kwargs, "grid": grid, "warmup": False}
            )
            return handler.launch(Site(bound, entry, kwargs))

    def wrap(run: Any) -> Any:
        def run_decorator(decorator: Any, *args: Any, **kwargs: Any) -> Any:
            function, outer = id(innermost(decorator)), entries.by_function
            entry = Entry(decorator, args, dict(kwargs))
            wrapper = outer[function].kernel if function in outer else decorator
            while wrapper is not decorator and hasattr(wrapper, "fn"):
                wrapper, entry.depth = wrapper.fn, entry.depth + 1
            with one_at_a_time, ExitStack() as stack:
                # The outermost autotuner gives the configs. Without one, a replay starts at the outermost heuristics.
                if function not in outer or (entry.is_tuned and not outer[function].is_tuned):
                    stack.enter_context(patched(entries, by_function={**outer, function: entry}))
                if entry.is_tuned:
                    stack.enter_context(handler.tuning(entry))
                return run(decorator, *args, **kwargs)

        return run_decorator

    def run_compiled(kernel: Any, *parameters: Any) -> None:
        with one_at_a_time:
            handler.launch(Site(triton_api.launcher_call(Specialisation.of(kernel), parameters)))

    with (
        triton_api.compiling_kernels(),
        patched(JITFunction, run=run_kernel),
        patched(Heuristics, run=wrap(Heuristics.run)),
        patched(Autotuner, run=wrap(Autotuner.run)),
        patched(CompiledKernel, run=property(lambda kernel: partial(run_compiled, kernel))),
    ):
        yield

"""A variant outside the notebook. This imports neither IPython nor the widgets."""

import threading
from functools import partial
from typing import Any

from .capture.call import Pointer, overlaps_of, tensors_in
from .capture.site import innermost, rewrapped
from .compiler import features, triton_api
from .compiler.passes.disjoint import Overlaps
from .compiler.pipeline import Compiler
from .errors import OptionError
from .options import STOCK, single_values

_compiling = threading.RLock()


def scheduled(kernel: Any, **options: Any) -> Any:
    """A copy of a kernel, with any autotuner and heuristics around it, that compiles under these options."""
    function = innermost(kernel)
    if not isinstance(function, triton_api.JITFunction):
        raise OptionError(f"scheduled takes a @triton.jit kernel, and got {type(kernel).__name__}.")
    chosen = getattr(function, "amdsched_options", STOCK) | single_values(options)
    features.require(chosen)

    def build(overlaps: Overlaps | None, specialisation: triton_api.Specialisation) -> Any:
        with _compiling:
            compiler = Compiler()
            try:
                return compiler.submit(specialisation, chosen, overlaps).result().kernel
            finally:
                compiler.cancel()

    def twin(overlaps: Overlaps | None) -> Any:
        return triton_api.with_compiler(function, repr(chosen), partial(build, overlaps))

    result = twin(None)
    result.amdsched_options = chosen
    if chosen["disjoint"] == "on":
        twins: dict[Overlaps, Any] = {}

        def run(*args: Any, **kwargs: Any) -> Any:
            given = dict(zip(function.arg_names, args, strict=False)) | kwargs
            named = ((name, each) for name in function.arg_names for each in tensors_in(given.get(name)))
            overlaps = overlaps_of([(name, Pointer.to(each)) for name, each in named])
            if overlaps not in twins:
                twins[overlaps] = twin(overlaps)
            return twins[overlaps].run(*args, **kwargs)

        # Inside a cell, launches are captured by the class's own `run`.
        result.run = lambda *args, **kwargs: (partial(type(result).run, result) if triton_api.is_captured() else run)(
            *args, **kwargs
        )
    return rewrapped(kernel, result)

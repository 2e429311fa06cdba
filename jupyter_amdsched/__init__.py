"""Compile, check and time Triton kernels for AMD GPUs from a notebook cell: `%load_ext jupyter_amdsched`."""

from functools import partial
from typing import Any

from .analysis.comparison import compare
from .api import analyse
from .errors import AmdschedError
from .report import Report
from .storage import load

__all__ = [
    "AmdschedError",
    "Report",
    "analyse",
    "compare",
    "load",
    "load_ipython_extension",
    "scheduled",
    "unload_ipython_extension",
]


def scheduled(kernel: Any = None, **options: Any) -> Any:
    """A copy of a Triton kernel that compiles under options such as `guard="dot"`. Without a kernel, a decorator."""
    from . import ship

    return partial(ship.scheduled, **options) if kernel is None else ship.scheduled(kernel, **options)


def load_ipython_extension(shell: Any) -> None:
    from .magic import AmdschedMagics

    shell.register_magics(AmdschedMagics)


def unload_ipython_extension(shell: Any) -> None:
    shell.magics_manager.registry.pop("AmdschedMagics").close()

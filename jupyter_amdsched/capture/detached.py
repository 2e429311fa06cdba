"""A launch's entry without its tensors, which can be replayed under another config or target after the cell."""

import copy
import inspect
from types import CellType, FunctionType, ModuleType
from typing import Any

import torch

from ..compiler.triton_api import Heuristics, JITFunction
from .call import Pointer, map_tensors, plain_torch
from .inputs import Inputs
from .site import DIVERSIONS, Entry, Site, rewrapped

_HOLDS_NO_TENSOR = (int, float, str, type(None), type, ModuleType, FunctionType, type(len))


class _MayHoldTensors(Exception):
    pass


def detached(site: Site) -> Entry | None:
    """None where that would keep the user's tensors alive, or where a replay might really launch."""
    if (entry := site.entry) is None:
        return None
    inner = kernel = entry.kernel.fn if entry.is_tuned else entry.kernel  # A replay is given its config.
    while type(inner) is Heuristics:
        inner = inner.fn
    given = Inputs.of((entry.args, entry.kwargs))
    is_all_given = all(given.find(each.base) for each in Inputs.of(site.bound.arguments).allocations)
    if not isinstance(inner, JITFunction) or not is_all_given:
        return None
    try:
        grid = _frozen_grid(entry.kwargs["grid"])
    except (_MayHoldTensors, ValueError):
        return None
    function = copy.copy(inner)
    key = id(function)
    function.run = lambda *args, grid, warmup, **kwargs: DIVERSIONS.by_function[key](args, kwargs, grid)
    args, kwargs = map_tensors((entry.args, entry.kwargs), Pointer.to)
    return Entry(rewrapped(kernel, function), args, {**kwargs, "grid": grid}, entry.depth)


def _frozen_grid(grid: Any) -> Any:
    """A callable grid, with the variables that it reads as they are now."""
    if not callable(grid):
        return tuple(map(int, grid))
    if not isinstance(grid, FunctionType):
        raise _MayHoldTensors
    names = {name: _frozen(value) for name, value in inspect.getclosurevars(grid).globals.items()}
    cells = tuple(CellType(_frozen(each.cell_contents)) for each in grid.__closure__ or ())
    return FunctionType(grid.__code__, names, grid.__name__, _frozen(grid.__defaults__), cells)


def _frozen(value: Any) -> Any:
    if isinstance(value, torch.Tensor):
        with plain_torch():
            return torch.empty_strided(value.shape, value.stride(), dtype=value.dtype, device="meta")
    if type(value) in (tuple, list):
        return type(value)(map(_frozen, value))
    if isinstance(value, (*_HOLDS_NO_TENSOR, torch.Size)) or type(value).__module__.startswith("triton."):
        return value
    raise _MayHoldTensors

"""One file per option. Each edits optimised LLVM IR, so all variants of a config share the stages before it."""

from collections.abc import Callable

from . import guard, scheduler, waterfall
from .context import Context

PASSES: dict[str, Callable[[Context, str], None]] = {
    "guard": guard.apply,
    "direction": scheduler.apply_direction,
    "strategy": scheduler.apply_strategy,
    "waterfall": waterfall.apply,
}

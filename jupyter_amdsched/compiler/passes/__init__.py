"""One file per option. Those in `PASSES` edit optimised LLVM IR, so their variants share the stages before it."""

from collections.abc import Callable
from functools import partial

from . import guard, queue_pointer, scheduler, waterfall
from .context import Context

PASSES: dict[str, Callable[[Context, str], None]] = {
    "guard": guard.apply,  # Before any pass adds loops of its own.
    "direction": partial(scheduler.apply, "direction"),
    "strategy": partial(scheduler.apply, "strategy"),
    "waterfall": waterfall.apply,
    "queue_ptr": queue_pointer.apply,
}

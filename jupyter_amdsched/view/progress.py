"""One line that says what a long step is doing, and is gone afterwards."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

Progress = Callable[[str], None]
_INTERVAL_SECONDS = 0.5


@contextmanager
def _throttled(show: Progress) -> Iterator[Progress]:
    """An empty text clears the line."""
    last: float | None = None

    def progress(text: str) -> None:
        nonlocal last
        if last is None or time.monotonic() - last >= _INTERVAL_SECONDS:
            last = time.monotonic()
            show(f"amdsched: {text}…")

    try:
        yield progress
    finally:
        if last is not None:
            show("")


def terminal_progress() -> Any:
    stream = sys.stderr
    return _throttled(
        lambda text: print(f"\r\x1b[K{text}", end="\r", file=stream, flush=True) if stream.isatty() else None
    )


def notebook_progress() -> Any:
    from IPython.display import DisplayHandle

    handle, shown = DisplayHandle(), False

    def show(text: str) -> None:
        nonlocal shown
        (handle.update if shown else handle.display)({"text/plain": text} if text else {"text/html": ""}, raw=True)
        shown = True

    return _throttled(show)

"""What a long step is doing, shown until it is done."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from html import escape
from typing import Any

from ..report import Report

Progress = Callable[[str], None]
_INTERVAL_SECONDS = 0.4


@contextmanager
def throttled(show: Progress) -> Iterator[Progress]:
    """A quick step shows nothing. An empty text clears what was shown."""
    started = last = time.monotonic()

    def progress(text: str) -> None:
        nonlocal last
        if time.monotonic() - last >= _INTERVAL_SECONDS:
            show(f"{text}…")
            last = time.monotonic()

    try:
        yield progress
    finally:
        if last != started:
            show("")


def terminal_progress() -> Any:
    def show(text: str) -> None:
        if stream.isatty():
            print(f"\r\x1b[K{text and 'amdsched: '}{text}", end="\r", file=stream, flush=True)

    stream = sys.stderr
    return throttled(show)


def notebook_progress(so_far: Callable[[], Report | None]) -> Any:
    """With the rows that are known of the latest launch."""
    from IPython.display import DisplayHandle

    from .static_html import variant_table

    handle, shown = DisplayHandle(), False

    def show(text: str) -> None:
        nonlocal shown
        launches = (so_far() or Report()).launches
        html = text and f"<p>amdsched: {escape(text)}</p>{''.join(map(variant_table, launches[-1:]))}"
        (handle.update if shown else handle.display)({"text/html": html}, raw=True)
        shown = True

    return throttled(show)

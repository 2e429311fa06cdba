"""The Python API."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from .options import Settings

if TYPE_CHECKING:
    from .session import Session


def open_session(settings: Settings, **details: Any) -> "Session":
    """Workers start first, so that they load Triton while this process loads torch."""
    from .compiler.pool import POOL

    POOL.warm_up()
    from .session import Session

    return Session(settings, **details)


@contextmanager
def analyse(**options: Any) -> Iterator["Session"]:
    """Do for the launches in a `with` block what `%%amdsched` does for a cell. The keywords are the magic's options.

    >>> with analyse(guard="dot", direction=["bottomup", "bidirectional"]) as session:
    ...     attention[grid](q, k, v, out)
    >>> session.report.launches[0].best
    """
    session = open_session(Settings.of(**options))
    with session.capturing():
        yield session

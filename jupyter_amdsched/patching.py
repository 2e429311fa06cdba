"""Temporary replacement of attributes."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_ABSENT = object()


@contextmanager
def patched(owner: Any, **replacements: Any) -> Iterator[None]:
    """Set attributes on a module, class or object, and leave it exactly as it was, inherited names included."""
    own = {name: vars(owner).get(name, _ABSENT) for name in replacements}
    try:
        for name, value in replacements.items():
            setattr(owner, name, value)
        yield
    finally:
        for name, value in own.items():
            if value is not _ABSENT:
                setattr(owner, name, value)
            elif name in vars(owner):
                delattr(owner, name)

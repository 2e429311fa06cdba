"""Results of compile stages on disk, addressed by the content of their inputs and apart from Triton's cache."""

import hashlib
import json
import os
import tempfile
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import platformdirs

LIMIT_BYTES = 1 << 30
_SUFFIX = ".stage"


def folder() -> Path:
    return Path(os.environ.get("AMDSCHED_CACHE_DIR") or platformdirs.user_cache_dir("jupyter_amdsched"))


def key(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=repr).encode()).hexdigest()


def read(name: str) -> dict[str, Any] | None:
    """The entry, or None if it is absent or damaged."""
    path = folder() / (name + _SUFFIX)
    try:
        entry = json.loads(zlib.decompress(path.read_bytes()))
    except (OSError, zlib.error):
        return None
    with suppress(OSError):
        os.utime(path)
    return entry


def write(name: str, entry: dict[str, Any]) -> None:
    """Store the entry if the folder allows it. A full or read-only disk costs time, not results."""
    with suppress(OSError):
        folder().mkdir(parents=True, exist_ok=True)
        _trim_once(folder())
        with tempfile.NamedTemporaryFile(dir=folder(), suffix=".part" + _SUFFIX, delete=False) as file:
            file.write(zlib.compress(json.dumps(entry).encode(), 1))
        os.replace(file.name, folder() / (name + _SUFFIX))


def trim(place: Path, limit: int) -> None:
    """Drop the entries used longest ago, until the rest fit."""
    total = 0
    for status, path in sorted(((p.stat(), p) for p in place.glob("*" + _SUFFIX)), key=lambda e: -e[0].st_mtime_ns):
        total += status.st_size
        if total > limit:
            path.unlink(missing_ok=True)


@cache
def _trim_once(place: Path) -> None:
    trim(place, LIMIT_BYTES)

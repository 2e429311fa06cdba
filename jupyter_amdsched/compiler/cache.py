"""Results of compile stages on disk, addressed by the content of their inputs and apart from Triton's cache."""

import hashlib
import json
import os
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import platformdirs

LIMIT_BYTES = 1 << 30
_SUFFIX = ".stage"
_room: dict[Path, int] = {}
"""What this process may still write to a folder before it has to trim it."""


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
    place, content = folder(), zlib.compress(json.dumps(entry).encode(), 1)
    with suppress(OSError):
        place.mkdir(parents=True, exist_ok=True)
        if _room.get(place, 0) < len(content):
            _room[place] = LIMIT_BYTES // 16
            trim(place, LIMIT_BYTES - _room[place])
        _room[place] -= len(content)
        with tempfile.NamedTemporaryFile(dir=place, suffix=".part" + _SUFFIX, delete=False) as file:
            file.write(content)
        os.replace(file.name, place / (name + _SUFFIX))


def _entries(place: Path) -> Iterator[tuple[os.stat_result, Path]]:
    for path in place.glob("*" + _SUFFIX):
        with suppress(FileNotFoundError):  # Another notebook has dropped it.
            yield path.stat(), path


def trim(place: Path, limit: int) -> None:
    """Drop the entries used longest ago, until the rest fit."""
    total = 0
    for status, path in sorted(_entries(place), key=lambda each: -each[0].st_mtime_ns):
        total += status.st_size
        if total > limit:
            path.unlink(missing_ok=True)


def summary(clear: bool = False) -> str:
    if clear:
        trim(folder(), -1)
    sizes = [status.st_size for status, _ in _entries(folder())]
    return f"{folder()}: {len(sizes):,} stages, {sum(sizes) / 2**20:,.1f} of {LIMIT_BYTES >> 20:,} MiB"

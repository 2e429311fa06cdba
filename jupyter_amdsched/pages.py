"""Large byte arrays of which only some pages are used."""

import mmap

import numpy as np

PAGE = 4096


def untouched_zeros(size: int) -> np.ndarray:
    """Zeros that take memory only where they are written."""
    return np.frombuffer(mmap.mmap(-1, max(size, 1), flags=mmap.MAP_PRIVATE), np.uint8, count=size)


def copy_pages(target: np.ndarray, source: np.ndarray, pages: np.ndarray) -> None:
    whole = len(source) // PAGE * PAGE
    inside = pages[pages < whole // PAGE]
    target[:whole].reshape(-1, PAGE)[inside] = source[:whole].reshape(-1, PAGE)[inside]
    if len(inside) < len(pages):
        target[whole : len(source)] = source[whole:]

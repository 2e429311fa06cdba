"""Device memory at its real addresses, with every write kept in a private copy."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np

from ..errors import KernelFault
from ..pages import PAGE, copy_pages, untouched_zeros

Array = np.ndarray


@cache
def chunk(size: int) -> np.dtype:
    """A dtype that moves `size` bytes as one element."""
    return np.dtype(f"V{size}")


def _elements(data: Array, offsets: Array, size: int) -> tuple[Array, Array, bool]:
    """The bytes as elements of `size`, the indices of the offsets there, and whether that view is contiguous."""
    if size & (size - 1) == 0 and int(np.bitwise_or.reduce(offsets, axis=None)) & (size - 1) == 0:
        return data[: len(data) & -size].view(chunk(size)), offsets >> (size.bit_length() - 1), True
    return np.ndarray((len(data) - size + 1,), chunk(size), data, strides=(1,)), offsets, False


def gather(data: Array, offsets: Array, size: int) -> Array:
    view, indices, contiguous = _elements(data, offsets, size)
    return view.take(indices) if contiguous else view[indices]


def scatter(data: Array, offsets: Array, values: Array) -> None:
    view, indices, _ = _elements(data, offsets, values.itemsize)
    view[indices] = values


class Local:
    """LDS or scratch: bytes that start at 0, where the caller has checked the bounds."""

    def __init__(self, size: int) -> None:
        self.data = np.zeros(size + 16, np.uint8)

    def load(self, addresses: Array, size: int) -> Array:
        return gather(self.data, addresses, size)

    def store(self, addresses: Array, values: Array) -> None:
        scatter(self.data, addresses, values)


@dataclass(eq=False)
class Region:
    """One allocation."""

    name: str
    base: int
    original: Array
    """Never written. It may be the user's own memory."""
    copy: Array | None = None
    written: Array | None = None
    """Nonzero for each byte that the kernel stored to, whether or not that changed it."""
    traffic: int = 0

    def __post_init__(self) -> None:
        self.end = self.base + len(self.original)

    def last_start(self, size: int) -> int:
        """An atomic on one or two bytes works on the dword around them, so the last dword may reach past the end."""
        return self.end - size + (-self.end % 4 if size == 4 else 0)

    def load(self, offsets: Array, size: int) -> Array:
        if self.copy is None and self.end % 4:
            self.copy = self._copy()
        return gather(self.original if self.copy is None else self.copy, offsets, size)

    def store(self, offsets: Array, values: Array) -> None:
        self.copy = self._copy() if self.copy is None else self.copy
        self.written = untouched_zeros(len(self.copy)) if self.written is None else self.written
        scatter(self.copy, offsets, values)
        scatter(self.written, offsets, np.ones(values.itemsize, np.uint8).view(values.dtype))

    def _copy(self) -> Array:
        return np.concatenate([self.original, np.zeros(-self.end % 4, np.uint8)])


class SparseRegion(Region):
    """Copies only the pages that are touched, as a sample of a large grid should."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self.touched = np.zeros(len(self.original) // PAGE + 1, bool)
        self.copy = untouched_zeros(len(self.original) + 3)

    def load(self, offsets: Array, size: int) -> Array:
        self._touch(offsets, size)
        return super().load(offsets, size)

    def store(self, offsets: Array, values: Array) -> None:
        self._touch(offsets, values.itemsize)
        super().store(offsets, values)

    def _touch(self, offsets: Array, size: int) -> None:
        assert self.copy is not None
        pages = np.stack([offsets // PAGE, (offsets + size - 1) // PAGE])
        if len(new := np.unique(pages[~self.touched.take(pages, mode="clip")])):
            self.touched[new] = True
            copy_pages(self.copy, self.original, new)


class Memory:
    def __init__(self, regions: Iterable[Region], resolve: Callable[[int], Region | None] | None = None) -> None:
        """`resolve` finds the allocation of an address that the kernel loaded from memory."""
        self.regions = sorted(regions, key=lambda region: region.base)
        self.changes = 0
        """Counts the stores that may have changed something."""
        self._resolve = resolve

    def load(self, addresses: Array, size: int) -> Array:
        parts = list(self._split(addresses, size, "reads"))
        if len(parts) == 1:
            return parts[0][0].load(addresses - parts[0][0].base, size)
        values = np.empty(addresses.shape, chunk(size))
        for region, inside in parts:
            values[inside] = region.load(addresses[inside] - region.base, size)
        return values

    def load_padded(self, addresses: Array, size: int) -> Array:
        """As `load`, with zeros past the end of an allocation. LLVM widens scalar loads beyond what they need."""
        try:
            return self.load(addresses, size)
        except KernelFault:
            values = np.zeros((*addresses.shape, size), np.uint8)
            for region, inside in self._split(addresses, 1, "reads"):
                offsets = (addresses[inside] - region.base)[..., None] + np.arange(size)
                exists = offsets < len(region.original)
                values[inside] = region.load(offsets * exists, 1).view(np.uint8) * exists
            return values.view(chunk(size))[..., 0]

    def store(self, addresses: Array, values: Array) -> None:
        self.changes += 1
        for region, inside in self._split(addresses, values.itemsize, "writes"):
            region.store(addresses[inside] - region.base, values[inside])

    def _split(self, addresses: Array, size: int, verb: str) -> Iterator[tuple[Region, Array | slice]]:
        """Each region that the accesses fall in, and which of them do."""
        low, high = int(addresses.min()), int(addresses.max())
        region = self._find(low, size, verb)
        if high <= region.last_start(size):
            region.traffic += addresses.size * size
            yield region, slice(None)
            return
        rest = np.ones(addresses.shape, bool)
        while rest.any():
            region = self._find(int(addresses[rest].min()), size, verb)
            inside = rest & (addresses <= region.last_start(size))
            region.traffic += int(inside.sum()) * size
            yield region, inside
            rest &= ~inside

    def _find(self, address: int, size: int, verb: str) -> Region:
        position = bisect_right(self.regions, address, key=lambda region: region.base)
        if position and address <= self.regions[position - 1].last_start(size):
            return self.regions[position - 1]
        found = self._resolve(address) if self._resolve else None
        if found and address <= found.last_start(size):
            self.regions.insert(position, found)
            return found
        raise KernelFault(f"it {verb} outside every tensor, {self._describe(address)}")

    def _describe(self, address: int) -> str:
        def distance(region: Region) -> int:
            return max(region.base - address, address - region.end, 0)

        nearest = min(self.regions, key=distance)
        if distance(nearest) > max(len(nearest.original), 1 << 16):
            return f"at address {address & (1 << 64) - 1:#x}"
        side = "before the start" if address < nearest.base else "past the end"
        return (
            f"{distance(nearest):,} bytes {side} of {nearest.name}"
            if distance(nearest)
            else f"just {side} of {nearest.name}"
        )

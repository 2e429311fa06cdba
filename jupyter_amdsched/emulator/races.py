"""Finds LDS that one wave changes and another uses, with no barrier between the two."""

import numpy as np

from ..errors import KernelFault
from .memory import Array

_ACCESSES = 2000
"""How many are watched. LDS addresses repeat from one iteration and workgroup to the next."""


class RaceWatch:
    """Watches the first workgroup of a batch. A byte has one bit per wave, for its use since the last barrier."""

    def __init__(self, lds_bytes: int, waves: int) -> None:
        self._waves = waves
        self._left = _ACCESSES
        self._marks = np.zeros((3, lds_bytes), np.uint32)
        self._readers, self._writers, self._changers = self._marks
        self._is_clean = True

    def barrier(self) -> None:
        if not self._is_clean:
            self._marks[:], self._is_clean = 0, True

    def read(self, waves: Array, addresses: Array, lanes: Array | None, size: int) -> None:
        if found := self._bytes(waves, addresses, lanes, size):
            places, own, _ = found
            # Where Triton has several waves store the same value, each may read its own copy.
            self._refuse(
                places, (self._changers[places] & ~own != 0) & (self._writers[places] & own == 0), "reads", "writes"
            )
            np.bitwise_or.at(self._readers, places, own)

    def write(self, waves: Array, addresses: Array, lanes: Array | None, values: Array, data: Array) -> None:
        """Before the store is made."""
        if found := self._bytes(waves, addresses, lanes, values.itemsize):
            places, own, chosen = found
            new = np.ascontiguousarray(values[: len(chosen)][chosen]).view(np.uint8)
            changes = data[places] != new
            self._refuse(places, changes & (self._readers[places] & ~own != 0), "changes", "reads")
            self._refuse(places, changes & (self._writers[places] & ~own != 0), "changes", "writes")
            np.bitwise_or.at(self._writers, places, own)
            np.bitwise_or.at(self._changers, places[changes], own[changes])
            last = np.empty(len(self._writers), np.uint8)
            last[places] = new
            self._refuse(places, (last[places] != new) & (self._writers[places] & ~own != 0), "changes", "writes")

    def _bytes(
        self, waves: Array, addresses: Array, lanes: Array | None, size: int
    ) -> tuple[Array, Array, Array] | None:
        """Each byte that the watched waves access, the bit of its wave, and the lanes that take part."""
        rows = int(np.searchsorted(waves, self._waves)) if self._left else 0
        if not rows:
            return None
        self._left -= 1
        self._is_clean = False
        chosen = np.ones(addresses[:rows].shape, bool) if lanes is None else lanes[:rows]
        own = np.broadcast_to(np.uint32(1) << waves[:rows, None].astype(np.uint32), chosen.shape)[chosen]
        return (addresses[:rows][chosen][:, None] + np.arange(size)).ravel(), own.repeat(size), chosen

    def _refuse(self, places: Array, clashes: Array, ours: str, theirs: str) -> None:
        if clashes.any():
            raise KernelFault(
                f"it has an LDS race, as it {ours} byte {places[clashes][0]}, which another wave {theirs} "
                "with no barrier between"
            )

"""A long array of hashes, in which many queries look for a few."""

import numpy as np

from grepo_indexer.arrays import Ints, find, ranges

_LOW = (1 << 32) - 1


class Haystack:
    """A search reads all of it, until it is sorted. Sorting costs as much as several searches."""

    def __init__(self, hashes: Ints) -> None:
        self._values = hashes  # Once sorted, each has its position in the low half.
        self._is_sorted = False

    def sort(self) -> None:
        if not self._is_sorted:
            keys = self._values.astype(np.uint64)
            keys <<= 32
            keys |= np.arange(len(keys), dtype=np.uint32)
            keys.sort()
            self._values, self._is_sorted = keys, True

    def find(self, wanted: Ints) -> tuple[Ints, Ints]:
        """The positions that hold one of the distinct `wanted`, in order, and which one each is."""
        if not self._is_sorted:
            return find(self._values, wanted)
        starts, counts = self._runs(wanted)
        found = (self._values.take(ranges(starts, counts)) << 32).view(np.int64)
        found |= np.repeat(np.arange(len(wanted)), counts)
        found.sort()
        return found >> 32, found & _LOW

    def count(self, wanted: Ints) -> Ints:
        self.sort()
        return self._runs(wanted)[1]

    def _runs(self, wanted: Ints) -> tuple[Ints, Ints]:
        keys = wanted.astype(np.uint64) << 32
        starts = self._values.searchsorted(keys)
        return starts, self._values.searchsorted(keys | _LOW, "right") - starts

"""A long array of hashes, in which many queries look for a few."""

import numpy as np

from grepo_indexer.arrays import Ints, find, ranges

_LOW = (1 << 32) - 1


class TermIndex:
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
        # Both go into one number to be sorted, which is far quicker if 32 bits will do.
        shift = len(wanted).bit_length()
        width = np.uint32 if len(self._values) << shift <= _LOW else np.uint64
        found: Ints = (self._values.take(ranges(starts, counts)) & _LOW).astype(width)
        found <<= shift
        found |= np.repeat(np.arange(len(wanted), dtype=width), counts)
        found.sort()
        return (found >> shift).astype(np.int64), (found & (1 << shift) - 1).astype(np.int64)

    def count(self, wanted: Ints) -> Ints:
        self.sort()
        return self._runs(wanted)[1]

    def _runs(self, wanted: Ints) -> tuple[Ints, Ints]:
        keys = wanted.astype(np.uint64) << 32
        starts = self._values.searchsorted(keys)
        return starts, self._values.searchsorted(keys | _LOW, "right") - starts

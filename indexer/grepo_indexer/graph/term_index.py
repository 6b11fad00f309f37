"""Where a few terms, or runs of words, stand among all of a snapshot's."""

from functools import cached_property

import numpy as np

from grepo_indexer.arrays import Ints, occurrences, ranges
from grepo_indexer.graph.segments.file_table import FileTable
from grepo_indexer.graph.segments.segment import LEVELS, Segment

_LOW = (1 << 32) - 1


class TermIndex:
    """It searches each segment's sorted `column`, whose keys hold a hash and its position."""

    def __init__(self, table: FileTable, column: str) -> None:
        self._table, self._column = table, column

    def find(self, wanted: Ints) -> tuple[Ints, Ints]:
        """The positions that hold one of the distinct `wanted`, in order, and which one each is."""
        shift, level = len(wanted).bit_length(), LEVELS[self._column]
        hits = {segment: self._hits(segment, wanted, shift) for segment, _ in self._table.pieces}
        parts: list[Ints] = [np.zeros(0, np.int64)]
        position = 0
        for segment, start, end in self._table.stretches(level):
            first, last = hits[segment].searchsorted((start << shift, end << shift))
            parts.append(hits[segment][first:last] + (position - start << shift))
            position += end - start
        found = np.concatenate(parts)
        return found >> shift, found & (1 << shift) - 1

    def count(self, wanted: Ints) -> Ints:
        """For a column of terms: how many nodes have each."""
        counts = -occurrences(self._left_out, wanted)
        for segment, _ in self._table.pieces:
            counts += _spans(segment[self._column], wanted)[1]
        return counts

    def _hits(self, segment: Segment, wanted: Ints, shift: int) -> Ints:
        """Position and term go into one number to be sorted, which is far quicker in 32 bits."""
        keys = segment[self._column]
        starts, counts = _spans(keys, wanted)
        size = int(segment.starts(LEVELS[self._column])[-1])
        width = np.uint32 if size << shift <= _LOW else np.uint64
        found: Ints = (keys.take(ranges(starts, counts)) & _LOW).astype(width)
        found <<= shift
        found |= np.repeat(np.arange(len(wanted), dtype=width), counts)
        found.sort()
        return found.astype(np.int64)

    @cached_property
    def _left_out(self) -> Ints:
        """The terms of the segments' files that the snapshot does not have."""
        terms: list[Ints] = [np.zeros(0, np.uint32)]
        for segment, kept in self._table.pieces:
            files = np.setdiff1d(np.arange(len(segment)), kept, assume_unique=True)
            starts = segment.starts("postings")
            rows = ranges(starts[files], starts[files + 1] - starts[files])
            terms.append(segment["postings"]["term"][rows[segment.belong_in(self._column, rows)]])
        return np.sort(np.concatenate(terms))


def _spans(keys: Ints, wanted: Ints) -> tuple[Ints, Ints]:
    """Where each starts, and how many keys it has. Searches in order read far less of memory."""
    order = np.argsort(wanted)
    limits = wanted[order, None].astype(np.uint64) << 32 | np.array([0, _LOW], np.uint64)
    bounds = np.empty(limits.shape, np.int64)
    bounds[order] = keys.searchsorted(limits)
    return bounds[:, 0], bounds[:, 1] - bounds[:, 0]

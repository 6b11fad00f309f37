"""Array types, and the few array idioms that the hot paths share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Bools = NDArray[np.bool_]
Records = NDArray[np.void]


def offsets(counts: Ints) -> Ints:
    """Where each group starts, and where the last one ends: [2, 0, 3] -> [0, 2, 2, 5]."""
    bounds = np.zeros(len(counts) + 1, np.int64)
    np.add.accumulate(counts, dtype=np.int64, out=bounds[1:])
    return bounds


def ranges(starts: Ints, counts: Ints) -> Ints:
    """Concatenated ranges: starts [10, 4], counts [2, 3] -> [10, 11, 4, 5, 6]."""
    bounds = offsets(counts)
    found: Ints = (starts - bounds[:-1]).repeat(counts) + np.arange(bounds[-1])
    return found


def run_starts(values: Ints) -> Ints:
    """Where each run of equal values starts: [7, 7, 9, 7] -> [0, 2, 3]."""
    changed = np.ones(len(values), dtype=np.bool_)
    changed[1:] = values[1:] != values[:-1]
    return np.flatnonzero(changed)


def distinct(values: Ints) -> Ints:
    """In order. On a long array it is several times as fast as `np.unique`, which hashes."""
    ordered = np.sort(values)
    return ordered[run_starts(ordered)]


def occurrences(ordered: Ints, wanted: Ints) -> Ints:
    """How often a sorted array holds each: [4, 7, 7], [7, 5] -> [2, 0]."""
    return ordered.searchsorted(wanted, "right") - ordered.searchsorted(wanted)


def find(hashes: Ints, wanted: Ints) -> tuple[Ints, Ints]:
    """The positions in `hashes` that hold one of the distinct `wanted`, and which one each holds.

    A table of the low bits discards most of a long array in one pass, and places most others.
    """
    if not len(wanted):
        return np.zeros(0, np.int64), np.zeros(0, np.int64)
    table, low = np.full(1 << 16, -1, np.int32), hashes.astype(np.uint16)
    table[wanted.astype(np.uint16)] = np.arange(len(wanted))
    positions = np.flatnonzero((table >= 0).take(low))
    found, slots = hashes[positions], table.take(low.take(positions)).astype(np.int64)
    order, others = np.argsort(wanted), np.flatnonzero(wanted[slots] != found)
    slots[others] = order[np.minimum(wanted[order].searchsorted(found[others]), len(wanted) - 1)]
    exact = wanted[slots] == found
    return positions[exact], slots[exact]

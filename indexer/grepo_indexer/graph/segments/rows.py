"""A long column of a snapshot, which lies in stretches of several segments."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grepo_indexer.arrays import Ints, offsets

_MOST_COPIED = 8 << 20  # Bytes. Reading a copy is quicker, but each save makes a new one.
Stretch = tuple[NDArray[Any], int, int]  # A segment's column, and a start and an end in it.


def joined(stretches: Sequence[Stretch], kind: np.dtype[Any]) -> NDArray[Any]:
    """While no file has changed, it is the mapped array itself."""
    parts = [column[start:end] for column, start, end in stretches]
    if len(parts) == 1:
        return parts[0]
    # NumPy copies records field by field, and bytes at once.
    return np.frombuffer(b"".join(part.view("u1").data for part in parts), kind)


class Rows:
    """It is read by position, and a large one is never copied."""

    def __init__(self, stretches: Sequence[Stretch], kind: np.dtype[Any]) -> None:
        stretches = [(column, start, end) for column, start, end in stretches if start < end]
        self._length = sum(end - start for _, start, end in stretches)
        if self._length * kind.itemsize <= _MOST_COPIED or len(stretches) == 1:
            stretches = [(joined(stretches, kind), 0, self._length)]
        columns, starts, ends = zip(*stretches, strict=True)
        distinct: dict[int, NDArray[Any]] = {id(it): it for it in columns}
        self._columns = sorted(distinct.values(), key=len, reverse=True)
        self._numbers = np.array([list(map(id, self._columns)).index(id(it)) for it in columns])
        self._bounds = offsets(np.subtract(ends, starts))
        self._shifts = np.array(starts) - self._bounds[:-1]

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, rows: Ints | slice) -> NDArray[Any]:
        longest, *others = self._columns
        if len(self._shifts) == 1:
            return longest[rows] if isinstance(rows, slice) else longest.take(rows)
        positions = np.arange(*rows.indices(len(self))) if isinstance(rows, slice) else rows
        stretches = self._bounds.searchsorted(positions, "right") - 1
        positions, numbers = positions + self._shifts[stretches], self._numbers[stretches]
        found: NDArray[Any] = longest.take(positions, mode="clip")
        for number, column in enumerate(others, 1):
            own = np.flatnonzero(numbers == number)
            found[own] = column.take(positions[own])
        return found

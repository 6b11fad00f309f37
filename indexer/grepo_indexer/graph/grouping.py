"""Positions by their value, with no loop in Python over what may be half a million names."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from grepo_indexer.arrays import Ints, offsets


class Grouping(Mapping[str, list[int]]):
    """["a", "", "b", "a"] -> {"a": [0, 3], "b": [2]}. The empty value is left out."""

    def __init__(self, values: Sequence[str]) -> None:
        distinct = dict.fromkeys(["", *values])
        self._numbers = dict(zip(distinct, range(len(distinct)), strict=True))
        # For each position, a number that is shared by those of one value.
        self.groups: Ints = np.fromiter(map(self._numbers.__getitem__, values), np.int64)
        self._order = np.sort(self.groups << 32 | np.arange(len(values))) & 0xFFFFFFFF
        self._starts = offsets(np.bincount(self.groups))
        del self._numbers[""]

    def __getitem__(self, value: str) -> list[int]:
        number = self._numbers[value]
        return list(self._order[self._starts[number] : self._starts[number + 1]].tolist())

    def __contains__(self, value: object) -> bool:
        return value in self._numbers

    def __iter__(self) -> Iterator[str]:
        return iter(self._numbers)

    def __len__(self) -> int:
        return len(self._numbers)

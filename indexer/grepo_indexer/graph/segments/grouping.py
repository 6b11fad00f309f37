"""Nodes by their short names, with no loop in Python over what may be half a million."""

import zlib
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property

import numpy as np

from grepo_indexer.arrays import Ints, run_starts

_LOW = (1 << 32) - 1
_MOST_KNOWN = 50_000


def fold(name: str) -> str:
    """The same for `QuerySet` and `_query_set`."""
    return name.replace("_", "").lower()


def name_hashes(names: Iterable[str]) -> Ints:
    return np.fromiter(map(zlib.crc32, map(str.encode, names)), np.uint32)


class Grouping(Mapping[str, list[int]]):
    """["a", "", "b", "B.a"] -> {"a": [0, 3], "b": [2]}. The empty name is left out.

    A key is what `spelled` makes of a name's last part, and `hashes` are those of the keys.
    """

    def __init__(self, names: Sequence[str], hashes: Ints, spelled: Callable[[str], str]) -> None:
        self._names, self._spelled = names, spelled
        self._keys = np.sort(hashes.astype(np.uint64) << 32 | np.arange(len(names), dtype="u8"))
        self._known: dict[str, list[int]] = {}

    @cached_property
    def groups(self) -> Ints:
        """For each node, a number that is shared by those of one hash. The empty name's is 0."""
        starts, groups = run_starts(self._keys >> 32), np.zeros(len(self._keys), np.int64)
        counts = np.diff(starts, append=len(groups))
        groups[(self._keys & _LOW).astype(np.intp)] = np.repeat(np.arange(len(starts)), counts)
        return groups

    def __getitem__(self, key: str) -> list[int]:
        if not (nodes := self._nodes(key)):
            raise KeyError(key)
        return nodes.copy()

    def __contains__(self, key: object) -> bool:
        return isinstance(key, str) and bool(self._nodes(key))

    def __iter__(self) -> Iterator[str]:
        return iter(self._all)

    def __len__(self) -> int:
        return len(self._all)

    def _nodes(self, key: str) -> list[int]:
        if (nodes := self._known.get(key)) is None:
            if len(self._known) > _MOST_KNOWN:
                self._known.clear()
            keys, lowest = self._keys.data, zlib.crc32(key.encode(errors="replace")) << 32
            rows = slice(bisect_left(keys, lowest), bisect_left(keys, lowest + _LOW))
            alike = [it & _LOW for it in keys[rows]] if key else []
            nodes = self._known[key] = [node for node in alike if self._key(node) == key]
        return nodes

    def _key(self, node: int) -> str:
        return self._spelled(self._names[node].rpartition(".")[2])

    @cached_property
    def _all(self) -> list[str]:
        """One for each hash, in the order in which they first come."""
        firsts = np.sort(self._keys[run_starts(self._keys >> 32)] & _LOW).tolist()
        lasts = [self._names[node].rpartition(".")[2] for node in firsts]
        return list(filter(None, self._spelled("\n".join(lasts)).split("\n")))

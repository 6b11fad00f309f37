"""Which files of which segments make up a snapshot, and their columns joined in path order."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

from grepo_indexer.arrays import Ints, distinct, run_starts
from grepo_indexer.graph.segments.rows import Rows, Stretch, joined
from grepo_indexer.graph.segments.segment import LEVELS, TYPES, Segment
from grepo_indexer.languages.parsed import ParsedFile

_T = TypeVar("_T")


class Piece(NamedTuple):
    segment: Segment
    kept: Ints  # Its files that count, in order.

    @classmethod
    def whole(cls, segment: Segment) -> "Piece":
        return cls(segment, np.arange(len(segment)))

    @property
    def paths(self) -> list[str]:
        return list(map(self.segment.paths.__getitem__, self.kept.tolist()))


class FileTable(Sequence[ParsedFile]):
    """A file is made from its segment's arrays only when it is asked for."""

    def __init__(self, pieces: Iterable[Piece]) -> None:
        self.pieces = [piece for piece in pieces if len(piece.kept)]
        paths = [path for piece in self.pieces for path in piece.paths]
        order = sorted(range(len(paths)), key=paths.__getitem__)
        self.paths = list(map(paths.__getitem__, order))
        numbered = (kept | number << 32 for number, (_, kept) in enumerate(self.pieces))
        self._places = places = np.concatenate([np.zeros(0, np.int64), *numbered])[order]
        self._segments: list[Segment] = [
            self.pieces[number].segment for number in (places >> 32).tolist()
        ]
        self._files: list[int] = (places & 0xFFFFFFFF).tolist()
        starts = run_starts(places - np.arange(len(places))).tolist()
        self._runs = [
            (self._segments[start], self._files[start], self._files[end - 1] + 1)
            for start, end in zip(starts, [*starts[1:], len(places)], strict=False)
        ]

    def __len__(self) -> int:
        return len(self.paths)

    @overload
    def __getitem__(self, file: int) -> ParsedFile: ...
    @overload
    def __getitem__(self, file: slice) -> Sequence[ParsedFile]: ...
    def __getitem__(self, file: int | slice) -> ParsedFile | Sequence[ParsedFile]:
        if isinstance(file, slice):
            return list(self)[file]
        return self._segments[file].file(self._files[file])

    def only(self, files: Ints) -> "FileTable":
        places = self._places[files]
        return FileTable(
            Piece(piece.segment, places[places >> 32 == number] & 0xFFFFFFFF)
            for number, piece in enumerate(self.pieces)
        )

    def holding(self, text: bytes) -> Iterator[int]:
        """The files whose scopes have it."""
        pattern, before = re.compile(re.escape(text)), 0
        for segment, first, end in self._runs:
            starts = segment.starts("scopes")[first : end + 1]
            found = pattern.finditer(segment["scopes"].data, starts[0], starts[-1])
            files = starts.searchsorted([match.start() for match in found], "right") - 1
            yield from (distinct(files) + before).tolist()
            before += end - first

    def is_same(self, other: "FileTable") -> bool:
        return self._runs == other._runs

    def stretches(self, level: str) -> Iterator[tuple[Segment, int, int]]:
        """Where each run of files starts and ends in its segment, in that level's rows."""
        for segment, first, end in self._runs:
            starts = segment.starts(level)
            yield segment, int(starts[first]), int(starts[end])

    def joined(self, column: str) -> NDArray[Any]:
        return joined(self._of(column), TYPES[column])

    def rows(self, column: str) -> Rows:
        return Rows(self._of(column), TYPES[column])

    def _of(self, column: str) -> list[Stretch]:
        return [(its[column], start, end) for its, start, end in self.stretches(LEVELS[column])]

    def counts(self, level: str) -> Ints:
        """How many rows each file has."""
        counts = (np.diff(its.starts(level)[first : end + 1]) for its, first, end in self._runs)
        return np.concatenate([np.zeros(0, np.int64), *counts])

    def listed(self, level: str, values: Callable[[Segment], list[_T]]) -> list[_T]:
        return list(chain.from_iterable(values(it)[a:b] for it, a, b in self.stretches(level)))

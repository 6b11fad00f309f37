"""The source of a snapshot, or its tests: a stored segment, and an overlay of what has changed."""

from collections.abc import Mapping
from contextlib import suppress
from operator import eq
from pathlib import Path

import numpy as np

from grepo_indexer.graph.segments.file_table import Piece
from grepo_indexer.graph.segments.segment import FORMAT, Segment
from grepo_indexer.languages.parsed import ParsedFile
from grepo_indexer.storage.array_files import ArrayFile, write_arrays
from grepo_indexer.storage.pruning import PARSER

VERSION = f"grepo snapshot {FORMAT}, parser {PARSER}"
# An overlay is built by each process, so past so many files a new segment costs less.
_FILES_IN_OVERLAY = 40
_SHARE_IN_OVERLAY = 0.02
_NOTHING = Segment.pack({}, {})


class StoredPart:
    """A file is taken from a segment only if path and blob agree, so none can be stale."""

    def __init__(self, path: Path, *, mapped: bool) -> None:
        self._path, self._mapped = path, mapped
        self._base = self._overlay = _NOTHING
        self._held = Piece.whole(_NOTHING), Piece.whole(_NOTHING)  # What counts of those two.
        self._is_settled = False  # Whether the base is stored, or cannot be.

    def was_overwritten(self) -> bool:
        return self._base.origin is not None and self._base.origin.was_overwritten()

    def known_paths(self) -> set[str]:
        """Of some earlier snapshot. They save working out each path's role again."""
        if self._base is _NOTHING:
            self._base = self._open()
            self._is_settled = self._base is not _NOTHING
        return set(self._base.paths)

    def missing(self, wanted: Mapping[str, str]) -> list[str]:
        """Takes each path's blob, and gives the paths that `pieces` will need files for."""
        base = _matching(self._base, wanted)
        if not self._is_settled or not _is_near(base, len(wanted) - len(base.kept)):
            stored = _matching(self._open(), wanted)
            if len(stored.kept) >= max(len(base.kept), 1):
                base, self._base, self._is_settled = stored, stored.segment, True
        rest = {path: wanted[path] for path in wanted.keys() - base.paths}
        self._held = base, _matching(self._overlay, rest)
        return sorted(rest.keys() - self._held[1].paths)

    def pieces(
        self, new: dict[str, ParsedFile], blobs: Mapping[str, str], *, keep: bool
    ) -> list[Piece]:
        """Of the files that were last wanted. It empties `new`. With `keep` it may store them."""
        base, overlay = self._held
        if (keep and not self._is_settled) or not _is_near(base, len(overlay.kept) + len(new)):
            segment = Segment.pack(_unpacked(base) | _unpacked(overlay) | new, blobs)
            new.clear()
            self._base, self._is_settled = self._store(segment) if keep else segment, keep
            base, self._overlay = Piece.whole(self._base), _NOTHING
        elif new or len(overlay.kept) < len(self._overlay):
            self._overlay = Segment.pack(_unpacked(overlay) | new, blobs)
        self._held = base, Piece.whole(self._overlay)
        return list(self._held)

    def _open(self) -> Segment:
        try:
            file = ArrayFile(self._path, VERSION, mapped=self._mapped)
        except (OSError, ValueError):
            return _NOTHING
        return Segment(file.buffers, file)

    def _store(self, segment: Segment) -> Segment:
        """Mapped, so that its memory is the system's to share and to take back."""
        with suppress(OSError):  # A full disk, or on Windows a reader of the old file.
            write_arrays(self._path, VERSION, segment.columns())
        stored = self._open()
        return stored if (stored.paths, stored.blobs) == (segment.paths, segment.blobs) else segment


def _matching(segment: Segment, wanted: Mapping[str, str]) -> Piece:
    same = map(eq, map(wanted.get, segment.paths), segment.blobs)
    return Piece(segment, np.flatnonzero(np.fromiter(same, np.bool_, len(segment))))


def _is_near(base: Piece, added: int) -> bool:
    changed = max(added, len(base.segment) - len(base.kept))
    return changed <= _FILES_IN_OVERLAY + _SHARE_IN_OVERLAY * len(base.kept)


def _unpacked(piece: Piece) -> dict[str, ParsedFile]:
    return dict(zip(piece.paths, map(piece.segment.unpack, piece.kept.tolist()), strict=True))

"""Turns commits into records, each from its own diff."""

from collections.abc import Iterator, Sequence

from grepo_indexer.git.repository import BlobReader, Repository
from grepo_indexer.history import log
from grepo_indexer.history.changes import FilePair, compare
from grepo_indexer.history.messages import Messages
from grepo_indexer.history.records import Record
from grepo_indexer.languages import MAX_FILE_BYTES, language_for
from grepo_indexer.languages.outline import Outline
from grepo_indexer.languages.parsed import ParseKey

_KEPT_BYTES = 12 << 20  # Of source. Its outlines take about four times as much.


class Builder:
    """Going back in time, a file's content before one commit is its content after the next."""

    def __init__(self, repository: Repository, clone: log.Clone, blobs: BlobReader) -> None:
        self._repository, self._clone, self._blobs = repository, clone, blobs
        self._messages = Messages(repository)
        self._kept: dict[ParseKey, Outline] = {}  # The longest unused first.
        self._kept_bytes = 0

    def records(self, steps: Sequence[log.Step]) -> Iterator[Record]:
        """For steps of one line, newest first."""
        commits = self._messages.read(steps)
        edits = log.read_edits(self._repository, self._clone, steps)
        absent: set[str] = set()
        if self._clone.is_partial:
            blobs = (blob for found in edits.values() for _, *pair in found for blob in pair)
            absent = log.lacking(self._repository, filter(None, blobs))
        for step in steps:
            own = edits.get(step.commit, [])
            changes = compare(self._pairs(own, absent))
            lacks = step.commit not in edits or any(absent.intersection(edit[1:]) for edit in own)
            yield Record.of(step, commits[step.commit], changes, self._clone, lacks)

    def _pairs(self, edits: Sequence[log.FileEdit], absent: set[str]) -> Iterator[FilePair]:
        """The files whose two sides can be read. Blobs that turn out missing join `absent`."""
        for path, old, new in edits:
            if old in absent or new in absent:
                continue
            language = language_for(path)
            after = self._take((new, language), None, absent) if new else None
            before = self._take((old, language), after, absent) if old else None
            if old and before:
                self._keep((old, language), before)
            if old not in absent and new not in absent:
                yield path, before, after

    def _take(self, key: ParseKey, neighbour: Outline | None, absent: set[str]) -> Outline | None:
        """None also for a file that is too large for a snapshot."""
        if kept := self._kept.pop(key, None):
            self._kept_bytes -= kept.size
            return kept
        blob, language = key
        data = self._blobs.read(blob, MAX_FILE_BYTES + 1)
        if data is None:
            absent.add(blob)
        if data is None or len(data) > MAX_FILE_BYTES:
            return None
        return language.outline(language.normalize(data), neighbour)

    def _keep(self, key: ParseKey, found: Outline) -> None:
        self._kept[key] = found
        self._kept_bytes += found.size
        while self._kept_bytes > _KEPT_BYTES:
            self._kept_bytes -= self._kept.pop(next(iter(self._kept))).size

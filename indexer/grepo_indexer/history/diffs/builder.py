"""Turns commits into records, each from its own diff."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from functools import cache, partial
from itertools import chain, islice

from grepo_indexer.git.repository import BlobReader, Repository
from grepo_indexer.history.commits import log
from grepo_indexer.history.commits.messages import Messages
from grepo_indexer.history.diffs.changes import FilePair, compare
from grepo_indexer.history.records import Record
from grepo_indexer.languages import MAX_FILE_BYTES, language_for
from grepo_indexer.languages.outline import Outline
from grepo_indexer.workers import cores, in_workers

_KEPT_BYTES = 12 << 20  # Of source. Its outlines take about four times as much.
_COMMITS_AT_ONCE = 200
_COMMITS_PER_WORKER = 200  # Fewer are read sooner than a worker starts and parses their files.
_COMMITS_PER_REQUEST = 100
_MOST_WORKERS = 4  # Each parses much that the others do, and keeps its own outlines.


class _Builder:
    """Going back in time, a file's content before one commit is its content after the next."""

    def __init__(self, repository: Repository, clone: log.Clone, blobs: BlobReader) -> None:
        self._repository, self._clone, self._blobs = repository, clone, blobs
        self._messages = Messages(repository)
        self._kept: dict[str, tuple[str, Outline]] = {}  # By path, the longest unused first.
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
            kept = self._kept.pop(path, None)
            self._kept_bytes -= kept[1].size if kept else 0
            nearest = kept[1] if kept else None
            after = nearest if kept and kept[0] == new else self._read(path, new, nearest, absent)
            before = self._read(path, old, after or nearest, absent)
            if old and before:
                self._keep(path, old, before)
            if old not in absent and new not in absent:
                yield path, before, after

    def _read(
        self, path: str, blob: str | None, neighbour: Outline | None, absent: set[str]
    ) -> Outline | None:
        """None also for a file that is too large for a snapshot."""
        if blob is None:
            return None
        data, language = self._blobs.read(blob, MAX_FILE_BYTES + 1), language_for(path)
        if data is None:
            absent.add(blob)
        if data is None or len(data) > MAX_FILE_BYTES:
            return None
        return language.outline(language.normalize(data), neighbour)

    def _keep(self, path: str, blob: str, found: Outline) -> None:
        self._kept[path] = blob, found
        self._kept_bytes += found.size
        while self._kept_bytes > _KEPT_BYTES:
            self._kept_bytes -= self._kept.pop(next(iter(self._kept)))[1].size


def build_records(
    repository: Repository,
    clone: log.Clone,
    steps: Iterable[log.Step],
    count: int,
    jobs: int | None,
) -> Generator[Record, None, None]:
    """For about `count` steps of one line, newest first, in several processes if that is sooner."""
    workers = min(jobs or cores(), _MOST_WORKERS, count // _COMMITS_PER_WORKER)
    unread, size = iter(steps), _COMMITS_AT_ONCE if workers < 2 else _COMMITS_PER_REQUEST
    batches = iter(lambda: list(islice(unread, size)), [])
    if workers < 2:
        with repository.blobs() as blobs:
            yield from chain.from_iterable(map(_Builder(repository, clone, blobs).records, batches))
    else:
        with closing(in_workers(partial(_build, repository, clone), batches, workers)) as replies:
            yield from chain.from_iterable(replies)


def _build(repository: Repository, clone: log.Clone, steps: list[log.Step]) -> list[Record]:
    return list(_workers_builder(repository, clone).records(steps))


@cache
def _workers_builder(repository: Repository, clone: log.Clone) -> _Builder:
    """Its git ends with the worker."""
    return _Builder(repository, clone, repository.blob_reader())

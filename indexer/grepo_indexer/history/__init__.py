"""The temporal graph: what each commit changed, and from that the past of any snapshot."""

from collections.abc import Collection, Container, Iterable, Iterator
from contextlib import closing
from functools import lru_cache
from typing import NamedTuple

from grepo_indexer.errors import InputError
from grepo_indexer.graph.snapshot import Snapshot
from grepo_indexer.history.commits import log, releases
from grepo_indexer.history.commits.longest import longest_paths
from grepo_indexer.history.commits.releases import Revision, VersionKey
from grepo_indexer.history.confining import confined
from grepo_indexer.history.diffs.builder import build_records
from grepo_indexer.history.diffs.overlay import Difference, Overlay
from grepo_indexer.history.records import Record, add_records, indexed_steps, read_records
from grepo_indexer.history.timeline import Timeline
from grepo_indexer.history.window import Window
from grepo_indexer.index import Index
from grepo_indexer.progress import HISTORY_STAGE, Progress, silent

WINDOW = 1000  # The commits that a command waits for, unless its model asks for another number.
# Even a caller that cannot wait reads this much, as after a pull. One commit may import a project.
_COMMITS_IN_PASSING = 50
_FILES_IN_PASSING = 500
_COMMITS_PER_WRITE = 200
_KEPT = 3  # Of lines, windows and overlays: a server may rank and inspect in turn.
_MOST_COMMITS_KEPT = 10_000  # In all windows together. The latest stays, however long it is.


class Coverage(NamedTuple):
    indexed: int
    total: int


class _Line(NamedTuple):
    commit: str
    depth: int | None
    clone: log.Clone

    @property
    def whole(self) -> "_Line":
        return self._replace(depth=None)


class History:
    """A commit's history is its chain of first parents, or else the `longest` path to it.

    A depth of None means all of it. With `alone`, it starts no other process to read it.
    """

    def __init__(self, index: Index, *, longest: bool = False, alone: bool = False) -> None:
        self._index, self._jobs = index, 1 if alone else index.jobs
        repository = index.repository

        def steps(line: _Line) -> list[log.Step]:
            if longest:
                return longest_paths(repository, line.clone).steps(line.commit, line.depth)
            return log.first_parents(repository, *line)

        self._recent_steps = lru_cache(_KEPT)(steps)
        self._read_steps = steps
        self._whole: dict[_Line, list[log.Step]] = {}  # Of one commit, since it may be long.
        self._overlay = lru_cache(_KEPT)(lambda commit, clone: Overlay(index, commit, clone))
        self._known_distance = lru_cache(256)(
            lambda commit, tagged, clone: releases.known_distance(repository, commit, tagged)
        )
        self._windows: dict[_Line, Window] = {}
        self._latest: tuple[_Line | None, Timeline] | None = None

    def coverage(self, commit: str | None, depth: int | None = None) -> Coverage:
        """Reads no diff."""
        line = self._line(commit, depth)
        if line is None:
            return Coverage(0, 0)
        steps = self._steps(line)
        return Coverage(len(indexed_steps(self._index.store, line.clone, steps)), len(steps))

    def is_at_hand(self, commit: str | None, depth: int | None) -> bool:
        """Whether a timeline lacks so little that any caller may wait for it."""
        line = self._line(commit, depth)
        if line is None or line in self._windows:
            return True
        indexed = indexed_steps(self._index.store, line.clone, self._steps(line))
        missing = [step for step in self._steps(line) if step not in indexed]
        if len(missing) > _COMMITS_IN_PASSING:
            return False
        edits = log.read_edits(self._index.repository, line.clone, missing) if missing else {}
        return sum(map(len, edits.values())) <= _FILES_IN_PASSING

    def length(self, commit: str | None) -> int:
        """How many commits there are from this one back. It asks nothing of the index."""
        line = self._line(commit, None)
        return len(self._steps(line)) if line else 0

    def depth(self, commit: str | None) -> int:
        """How many of them are indexed, or in memory, without a gap."""
        line = self._line(commit, None)
        if line is None:
            return 0
        windows = self._windows.items()
        held = max((len(window) for its, window in windows if its.whole == line), default=0)
        rest = self._steps(line)[held:]
        indexed = indexed_steps(self._index.store, line.clone, rest)
        return held + next((n for n, step in enumerate(rest) if step not in indexed), len(rest))

    def extend(
        self, commit: str | None, depth: int | None = None, progress: Progress = silent
    ) -> int:
        """Indexes the commits that are missing, newest first. Returns how many there were."""
        line = self._line(commit, depth)
        if line is None:
            return 0
        store, steps = self._index.store, self._steps(line)
        indexed = indexed_steps(store, line.clone, steps)
        for _ in self._build(line, indexed, progress):
            store.flush()
        return len(steps) - len(indexed)

    def timeline(
        self, snapshot: Snapshot, depth: int | None, progress: Progress = silent
    ) -> Timeline:
        """It reads just the `depth` commits that end at the snapshot's, and indexes them first."""
        line = self._line(snapshot.listing.commit, depth)
        if not self._latest or self._latest[0] != line or self._latest[1].snapshot is not snapshot:
            window = self._window(line, progress) if line else Window([])
            uncommitted = []
            if line and snapshot.listing.in_worktree:
                uncommitted = self.changes(line.commit, snapshot).changes
            self._latest = line, Timeline(snapshot, window, uncommitted)
        return self._latest[1]

    def changes(
        self, commit: str, snapshot: Snapshot, paths: Collection[str] | None = None
    ) -> Difference:
        """How a snapshot differs from any commit. It needs nothing that lies between them."""
        return self._overlay(commit, log.Clone.of(self._index.repository)).changes(snapshot, paths)

    def revision(self, name: str, commit: str | None) -> Revision:
        """Any revision, as seen from `commit`."""
        repository = self._index.repository
        found = repository.resolve(name)
        return Revision(name, found, releases.distance(repository, commit, found) if commit else 0)

    def releases(
        self, versions: Iterable[VersionKey], commit: str
    ) -> Iterator[tuple[VersionKey, Revision]]:
        """The versions that were tagged by the time of `commit` and can be read, newest first."""
        repository = self._index.repository
        tags, clone = releases.read_tags(repository), log.Clone.of(repository)
        for version in sorted(tags.keys() & versions, reverse=True):
            # Of `v1.2` and `plugin-1.2`, the first is the project's own.
            for name in sorted(tags[version], key=lambda name: (len(name), name)):
                tagged = tags[version][name]
                distance = self._known_distance(commit, tagged, clone)
                if distance is not None and not (clone.is_partial and self._lacks(tagged, clone)):
                    yield version, Revision(name, tagged, distance)
                    break

    def _lacks(self, commit: str, clone: log.Clone) -> bool:
        try:
            self._overlay(commit, clone)
        except InputError:
            return True
        return False

    def _line(self, commit: str | None, depth: int | None) -> _Line | None:
        if commit is None or depth == 0:
            return None
        return _Line(commit, depth, log.Clone.of(self._index.repository))

    def _steps(self, line: _Line) -> list[log.Step]:
        if line.whole not in self._whole:
            if line.depth is not None:
                return self._recent_steps(line)
            self._whole.clear()
            self._whole[line] = self._read_steps(line)
        return self._whole[line.whole][: line.depth]

    def _window(self, line: _Line, progress: Progress) -> Window:
        """It holds what it has read or built, so a locked index or a full disk does not stop it."""
        window = self._windows.pop(line, None)
        if window is None:
            steps = self._steps(line)
            records = {  # After a checkout, nearly all are those of the window before.
                log.Step(record.id, record.parent): record
                for its, earlier in self._windows.items()
                if its.clone == line.clone
                for record in earlier.records
            }
            unread = [step for step in steps if step not in records]
            records |= read_records(self._index.store, line.clone, unread)
            for batch in self._build(line, records, progress):
                records |= batch
            if self._index.repository.within:
                records |= confined(
                    self._index.repository, {step: records[step] for step in unread}
                )
            window = Window([records[step] for step in steps])
        kept = [*self._windows.items(), (line, window)][-_KEPT:]
        while len(kept) > 1 and sum(len(one) for _, one in kept) > _MOST_COMMITS_KEPT:
            del kept[0]
        self._windows = dict(kept)
        return window

    def _build(
        self, line: _Line, indexed: Container[log.Step], progress: Progress
    ) -> Iterator[dict[log.Step, Record]]:
        """The records that were missing, a batch at a time, each handed to the store first."""
        missing = [step for step in self._steps(line) if step not in indexed]
        if not missing:
            return
        repository, store = self._index.repository, self._index.store
        progress(HISTORY_STAGE, 0, len(missing))
        found: dict[log.Step, Record] = {}  # Another process may be ahead.

        def unread() -> Iterator[log.Step]:
            for start in range(0, len(missing), _COMMITS_PER_WRITE):
                batch = missing[start : start + _COMMITS_PER_WRITE]
                found.update(read_records(store, line.clone, batch))
                yield from (step for step in batch if step not in found)

        built: dict[log.Step, Record] = {}
        records = build_records(repository, line.clone, unread(), len(missing), self._jobs)
        with closing(records):
            for done, record in enumerate(records):
                progress(HISTORY_STAGE, done + len(found), len(missing))
                built[log.Step(record.id, record.parent)] = record
                if len(built) == _COMMITS_PER_WRITE:
                    add_records(store, built.values())
                    yield built
                    built = {}
        if built:
            add_records(store, built.values())
        yield built | found
        progress(HISTORY_STAGE, len(missing), len(missing))

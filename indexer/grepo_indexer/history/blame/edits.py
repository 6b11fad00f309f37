"""Each edit of a few definitions, back through their moves."""

import math
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from posixpath import basename
from typing import NamedTuple

from grepo_indexer.git.repository import BlobReader, Repository
from grepo_indexer.history.blame.ancestry import Ancestry, Landed, read_ancestry
from grepo_indexer.history.blame.differences import Difference, Differences
from grepo_indexer.history.commits import log
from grepo_indexer.history.diffs.changes import compare
from grepo_indexer.history.diffs.moves import Place
from grepo_indexer.languages import MAX_FILE_BYTES, Role, role_of

_BYTES_PER_FILE = 8 << 20  # Of its versions, newest first.
_MOST_ROUNDS = 4  # Each follows one more move to another file.
_MOST_ORIGINS = 4  # Files that a commit may have moved a definition from,
_MOST_SEARCHED = 40  # and those that are searched for its name.
_MOST_FILES_KEPT = 500


class Side(NamedTuple):
    """A definition before or after a commit."""

    place: Place
    blob: str  # Of its file.
    text: bytes  # As an outline has it.


class Edit(NamedTuple):
    commit: Landed
    before: Side | None  # None if the commit added the definition.
    after: Side
    file: log.FileEdit


@dataclass
class Past:
    """What could be read."""

    ancestry: Ancestry
    edits: dict[Place, list[Edit]]  # The last to land first.
    lacks_versions: bool = False  # Of their files, as a partial clone may.


class _Trail(NamedTuple):
    wanted: Place
    place: Place  # Where it was,
    start: int  # from this one of the ancestry's commits back.


_FileEdits = dict[str, list[tuple[int, log.FileEdit]]]


class EditReader:
    """It reads the same versions whatever it has kept, and nothing from the index."""

    def __init__(self, repository: Repository) -> None:
        self._repository, self._differences = repository, Differences()

        @lru_cache(2)
        def line(clone: log.Clone, commit: str, good: str | None) -> tuple[Ancestry, _FileEdits]:
            return read_ancestry(repository, clone, commit, good), {}

        self._line = line

    def read(
        self,
        commit: str,
        places: Iterable[Place],
        good: str | None = None,
        deadline: float = math.inf,
    ) -> Past:
        """Of the definitions at these places in `commit`, in the commits that `good` lacks.

        Past the `deadline`, by `time.monotonic`, it raises TimeoutError.
        """
        clone = log.Clone.of(self._repository)
        ancestry, files = self._line(clone, commit, good)
        if len(files) > _MOST_FILES_KEPT:
            files.clear()
        past = Past(ancestry, {place: [] for place in places})
        trails = [_Trail(place, place, 0) for place in past.edits]
        with self._repository.blobs() as blobs:
            walk = _Walk(self._repository, clone, blobs, self._differences, past, files, deadline)
            for _ in range(_MOST_ROUNDS):
                trails = list(walk.follow(trails))
        return past


@dataclass
class _Walk:
    repository: Repository
    clone: log.Clone
    blobs: BlobReader
    differences: Differences
    past: Past
    files: _FileEdits  # Each with its position in the ancestry.
    deadline: float
    whole_commits: dict[str, list[log.FileEdit]] = field(default_factory=dict)

    def follow(self, trails: Sequence[_Trail]) -> Iterator[_Trail]:
        """Gives those that lead on to other files."""
        by_path = defaultdict(list)
        for trail in trails:
            by_path[trail.place.path].append(trail)
        self._list([path for path in by_path if path not in self.files])
        absent = self._absent(edit for path in by_path for _, edit in self.files.get(path, ()))
        for path, own in by_path.items():
            yield from self._follow_file(path, own, absent)

    def _list(self, paths: Sequence[str]) -> None:
        steps = [commit.step for commit in self.past.ancestry.commits]
        edits = log.read_edits(self.repository, self.clone, steps, paths) if paths else {}
        self.files |= {path: [] for path in paths}
        for position, step in enumerate(steps if paths else ()):
            unknown = (log.FileEdit(path, None, None) for path in paths)  # Its trees are missing.
            for edit in edits.get(step.commit, unknown):
                if edit.path in paths:
                    self.files[edit.path].append((position, edit))

    def _absent(self, edits: Iterable[log.FileEdit]) -> set[str]:
        blobs = [blob for _, *pair in edits for blob in pair if blob]
        return log.lacking(self.repository, blobs) if self.clone.is_partial and blobs else set()

    def _follow_file(self, path: str, trails: list[_Trail], absent: set[str]) -> Iterator[_Trail]:
        spent = 0
        for position, edit in self.files[path]:
            if not (followed := [trail for trail in trails if trail.start <= position]):
                continue
            if spent > _BYTES_PER_FILE:
                return
            if time.monotonic() >= self.deadline:
                raise TimeoutError
            if edit.before == edit.after or absent.intersection(edit[1:]):
                self.past.lacks_versions = True
            elif not (difference := self.differences.of(edit, self.blobs)):
                spent += MAX_FILE_BYTES
            else:
                spent += difference.cost
                for trail, origin in self._record(position, edit, difference, followed):
                    trails.remove(trail)
                    onward = _Trail(trail.wanted, origin, position + 1)
                    if origin.path == path:
                        trails.append(onward)
                    else:
                        yield onward

    def _record(
        self, position: int, edit: log.FileEdit, difference: Difference, trails: list[_Trail]
    ) -> Iterator[tuple[_Trail, Place]]:
        """Adds a commit's edits to the past, and gives where it moved any definition from."""
        if not (after := difference.after) or not edit.after:
            return
        commit, earlier = self.past.ancestry.commits[position], _sides(edit, difference)
        written = [trail for trail in trails if trail.place.name in after.texts]
        new = {trail.place for trail in written} - earlier.keys()
        if new and commit.step.parent:
            earlier |= self._origins(commit.step, edit, difference, new)
        for trail in written:
            before = earlier.get(trail.place)
            side = Side(trail.place, edit.after, after.text(trail.place.name))
            self.past.edits[trail.wanted].append(Edit(commit, before, side, edit))
            if before and before.place != trail.place:
                yield trail, before.place

    def _origins(
        self, step: log.Step, edit: log.FileEdit, difference: Difference, new: set[Place]
    ) -> dict[Place, Side]:
        files = {edit: difference}
        for other in self._likely_origins(step, edit, new):
            if found := self.differences.of(other, self.blobs):
                files[other] = found
        sides = {place: side for it in files.items() for place, side in _sides(*it).items()}
        changes = compare((file.path, found.before, found.after) for file, found in files.items())
        return {it.place: sides[it.origin] for it in changes if it.origin and it.place in new}

    def _likely_origins(
        self, step: log.Step, edit: log.FileEdit, new: set[Place]
    ) -> list[log.FileEdit]:
        """The commit's other files that had one of these names. It may have changed thousands."""

        def unlikeness(other: log.FileEdit) -> tuple[bool, ...]:
            is_namesake = basename(other.path) == basename(edit.path)
            is_test = role_of(other.path) is Role.TEST
            return other.before != edit.after, not is_namesake, is_test, other.after is not None

        if step.commit not in self.whole_commits:
            self.whole_commits |= log.read_edits(self.repository, self.clone, [step])
        edits = self.whole_commits.get(step.commit, ())
        others = [it for it in edits if it.before and it != edit and self.repository.holds(it.path)]
        others = sorted(others, key=unlikeness)[:_MOST_SEARCHED]
        absent = self._absent(others)
        names = [place.name.rpartition(".")[2].encode(errors="replace") for place in new]
        holders: list[log.FileEdit] = []
        for other in others:
            if len(holders) < _MOST_ORIGINS and other.before and absent.isdisjoint(other[1:]):
                data = self.blobs.read(other.before, MAX_FILE_BYTES) or b""
                holders += [other] * any(name in data for name in names)
        return holders


def _sides(edit: log.FileEdit, difference: Difference) -> dict[Place, Side]:
    """The definitions that an edit changed or removed, as they were."""
    if not (before := difference.before) or not edit.before:
        return {}
    places = (Place(edit.path, name) for name in before.texts)
    return {place: Side(place, edit.before, before.text(place.name)) for place in places}

"""How a snapshot differs from a commit: uncommitted edits, or all that came after a release."""

from collections.abc import Collection, Iterator
from functools import lru_cache
from posixpath import basename
from typing import NamedTuple

from grepo_indexer.graph.snapshot import Snapshot
from grepo_indexer.history.commits import log
from grepo_indexer.history.diffs.changes import Change, FilePair, How, compare
from grepo_indexer.index import Index
from grepo_indexer.languages import MAX_FILE_BYTES, Language, language_for
from grepo_indexer.languages.outline import Outline

# Of those that no new file resembles. A sparse checkout lacks thousands, and none has moved.
_MOST_LOST = 100
_MOST_KEPT = 200  # Of files that are asked for one by one.
_Edit = tuple[str | None, str | None, Language]  # The blobs before and after.


class Difference(NamedTuple):
    changes: list[Change]
    unreadable: list[str]  # Files that differ, and whose earlier content a partial clone lacks.


class Overlay:
    """It keeps the files that it last compared, so that a save costs only the saved file."""

    def __init__(self, index: Index, commit: str, clone: log.Clone) -> None:
        self._index, self._clone = index, clone
        self._blobs = index.committed(commit)
        self._absent: set[str] = set()
        self._compared: dict[_Edit, tuple[Outline | None, Outline | None] | None] = {}

    def changes(self, snapshot: Snapshot, paths: Collection[str] | None = None) -> Difference:
        """In these of the snapshot's files, or all. Among all, a lost file may be an origin."""
        now = snapshot.listing.blobs
        edits: dict[str, _Edit] = {
            path: (self._blobs.get(path), now[path], language_for(path))
            for path in (snapshot.paths if paths is None else paths)
            if self._blobs.get(path) != now[path]
        }
        changes = self._compare(snapshot, edits)
        added = {change.place.path for change in changes if change.how is How.ADDED}
        if added and paths is None and (lost := sorted(self._blobs.keys() - now.keys())):
            clues = {clue for path in added for clue in (basename(path), now[path])}
            renamed = [path for path in lost if {basename(path), self._blobs[path]} & clues]
            for path in (*renamed, *lost[:_MOST_LOST]):
                edits[path] = self._blobs[path], None, language_for(path)
            changes = self._compare(snapshot, edits)
        if paths is None or len(self._compared) > _MOST_KEPT:
            self._compared = {edit: self._compared[edit] for edit in edits.values()}
        unreadable = [path for path, (old, new, _) in edits.items() if new and old in self._absent]
        return Difference(changes, unreadable)

    def _compare(self, snapshot: Snapshot, edits: dict[str, _Edit]) -> list[Change]:
        new = {path: edit for path, edit in edits.items() if edit not in self._compared}
        if new:
            self._read(snapshot, new)
        return compare(self._pairs(edits))

    def _pairs(self, edits: dict[str, _Edit]) -> Iterator[FilePair]:
        for path, edit in edits.items():
            if outlines := self._compared.get(edit):
                yield path, *outlines

    def _read(self, snapshot: Snapshot, edits: dict[str, _Edit]) -> None:
        repository = self._index.repository
        if self._clone.is_partial:
            self._absent |= log.lacking(repository, (old for old, *_ in edits.values() if old))
        sources = self._index.sources(snapshot, [path for path, edit in edits.items() if edit[1]])
        with repository.blobs() as blobs:
            for path, (old, new, language) in edits.items():
                data = blobs.read(old, MAX_FILE_BYTES) if old and old not in self._absent else None
                before = None if data is None else language.normalize(data)
                after = sources[path].encode() if path in sources else None
                # A checkout with Windows line ends differs from its commit in every blob.
                if before == after or (old and before is None) or (new and after is None):
                    self._compared[old, new, language] = None
                    continue
                earlier = None if before is None else _committed_outline(language, before)
                later = language.outline(after, earlier) if after is not None else None
                self._compared[old, new, language] = apart(earlier, later), apart(later, earlier)


@lru_cache(maxsize=2)  # One file is saved again and again.
def _committed_outline(language: Language, source: bytes) -> Outline:
    return language.outline(source)


def apart(one: Outline | None, other: Outline | None) -> Outline | None:
    """Only the definitions that the other lacks or has differently. The rest would fill memory."""
    if one is None:
        return None
    same = other.texts if other else {}
    texts = {name: [one.text(name)] for name, text in one.texts.items() if same.get(name) != text}
    return Outline(texts, {name: one.kinds[name] for name in texts})

"""The `commits` table. A row depends on a commit and its parent alone, not on any branch."""

import json
import zlib
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

import numpy as np

from grepo_indexer.errors import BadRowError
from grepo_indexer.graph.segments.segment import path_key
from grepo_indexer.history.commits.log import Clone, Step
from grepo_indexer.history.commits.messages import Commit
from grepo_indexer.history.diffs.changes import Change
from grepo_indexer.history.diffs.moves import Place
from grepo_indexer.languages import all_languages
from grepo_indexer.storage.store import Store, checksum
from grepo_indexer.terms import STEMMER_VERSION, tokenize

# Raise the number when reading gives anything else for the same commit. A new language does.
_READER = f"3 stemmer {STEMMER_VERSION}" + "".join(
    f" {language.tag} {language.version}" for language in all_languages() if language.tag
)
_LONGEST_TEXT = 4000  # Of a commit's message and its merged ones, for matching words.
CHANGE = np.dtype([("key", "<i8"), ("origin", "<i8"), ("kind", "u1"), ("how", "u1")])


class Record(NamedTuple):
    """A commit as it is stored. Rankings read the arrays, and decode the rest only to show it."""

    id: str
    parent: str
    gaps: str  # What the clone lacked of it, and the clone's stamp. Empty if nothing.
    time: int
    term_bytes: bytes
    change_bytes: bytes
    message_json: str
    move_bytes: bytes

    @classmethod
    def of(
        cls, step: Step, commit: Commit, changes: Sequence[Change], clone: Clone, lacks_files: bool
    ) -> Self:
        lacks = "files" if lacks_files else "commits" if commit.merged and clone.edge else ""
        text = "\n".join([commit.message, *(message for _, message in commit.merged)])
        terms = np.unique(tokenize(text[:_LONGEST_TEXT].encode()).terms).astype("<u4")
        moves = [[*change.place, *change.origin] for change in changes if change.origin]
        return cls(
            *step,
            lacks and f"{lacks} {clone.stamp}",
            commit.time,
            terms.tobytes(),
            pack(changes),
            json.dumps([commit.message, commit.merged], separators=(",", ":")),
            zlib.compress(json.dumps(moves, separators=(",", ":")).encode()),
        )

    @property
    def lacks_files(self) -> bool:
        return self.gaps.startswith("files")

    def commit(self) -> Commit:
        message, merged = json.loads(self.message_json)
        return Commit(self.id, self.time, message, tuple(map(tuple, merged)))

    def origins(self) -> dict[Place, Place]:
        """Where each definition that it moved was before."""
        moves = json.loads(zlib.decompress(self.move_bytes))
        return {Place(*move[:2]): Place(*move[2:]) for move in moves}


_COLUMNS = ", ".join(Record._fields)


def place_key(place: Place) -> int:
    return path_key(place.path) ^ zlib.crc32(place.name.encode())


def pack(changes: Iterable[Change]) -> bytes:
    rows = [
        (place_key(place), place_key(origin) if origin else 0, kind, how)
        for place, kind, how, origin in changes
    ]
    return np.array(rows, CHANGE).tobytes()


def add_records(store: Store, records: Iterable[Record]) -> None:
    rows = [(_READER, checksum(*record), *record) for record in records]
    marks = ", ?" * len(Record._fields)
    insert = f"INSERT OR REPLACE INTO commits (reader, checksum, {_COLUMNS}) VALUES (?, ?{marks})"
    store.write_soon(lambda db: db.executemany(insert, rows))


def read_records(store: Store, clone: Clone, steps: Sequence[Step]) -> dict[Step, Record]:
    """Those of the steps that are indexed."""
    found = {}
    with store.reading() as db:
        for stored, *values in db.execute(*_select(f"checksum, {_COLUMNS}", clone, steps)):
            if stored != checksum(*values):
                raise BadRowError("a commit has the wrong checksum")
            found[Step(*values[:2])] = Record(*values)
    return {step: found[step] for step in steps if step in found}


def indexed_steps(store: Store, clone: Clone, steps: Sequence[Step]) -> set[Step]:
    with store.reading() as db:
        return set(steps).intersection(db.execute(*_select("id, parent", clone, steps)))


def _select(columns: str, clone: Clone, steps: Sequence[Step]) -> tuple[str, tuple[str, ...]]:
    """A row with gaps holds only until the clone changes."""
    return (
        f"SELECT {columns} FROM commits WHERE id IN (SELECT value FROM json_each(?))"
        " AND reader = ? AND (gaps = '' OR gaps LIKE ?)",
        (json.dumps([step.commit for step in steps]), _READER, f"% {clone.stamp}"),
    )

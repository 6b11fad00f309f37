"""A line of commits as arrays, with each change traced to the place that it has at the end."""

from collections.abc import Sequence

import numpy as np

from grepo_indexer.arrays import Ints, Records
from grepo_indexer.history.diffs.changes import How
from grepo_indexer.history.records import CHANGE, Record
from grepo_indexer.languages.parsed import Kind

GONE = -1  # The key of a definition that another has replaced.


class Window:
    """A commit's age is its position: 0 for the newest. Changes are ordered by age."""

    def __init__(self, records: Sequence[Record]) -> None:
        self.records = records
        self.times: Ints = np.array([record.time for record in records], np.int64)
        self.incomplete = sum(record.lacks_files for record in records)
        ages = np.arange(len(records), dtype=np.int32)
        self.terms: Ints = np.frombuffer(b"".join(record.term_bytes for record in records), "<u4")
        self.term_counts: Ints = np.array([len(row.term_bytes) // 4 for row in records], np.int64)
        self.term_ages: Ints = np.repeat(ages, self.term_counts)
        changes = np.frombuffer(b"".join(record.change_bytes for record in records), CHANGE)
        counts = [len(record.change_bytes) // CHANGE.itemsize for record in records]
        self.ages: Ints = np.repeat(ages, np.array(counts, np.int64))
        self.hows: Ints = changes["how"].copy()
        self.keys: Ints = _trace(changes, self.ages)
        written = (changes["kind"] == Kind.FUNCTION) & (self.hows & (How.ADDED | How.EDITED) > 0)
        # How many functions each commit added or edited, whether or not they still exist.
        self.sizes: Ints = np.bincount(self.ages[written], minlength=len(records))

    def __len__(self) -> int:
        return len(self.records)


def follow(moves: Records, later: dict[int, int]) -> None:
    """Updates where each key ends up, for the commits before one that made these moves."""
    moved = moves["key"].tolist()
    ends = [later.get(key, key) for key in moved]
    later.update(dict.fromkeys(moved, GONE))
    later.update(zip(moves["origin"].tolist(), ends, strict=True))


def _trace(changes: Records, ages: Ints) -> Ints:
    """A place that was removed and added again keeps its key, and so its past."""
    keys: Ints = changes["key"].copy()
    moves = changes["how"] & How.MOVED > 0
    involved = np.concatenate((keys[moves], changes["origin"][moves]))
    rows = np.flatnonzero(np.isin(keys, involved))
    later: dict[int, int] = {}
    start = 0
    for end in [*np.searchsorted(ages[rows], np.unique(ages[moves]), "right").tolist(), len(rows)]:
        stretch = rows[start:end]  # Up to and with the next commit that moves anything.
        keys[stretch] = [later.get(key, key) for key in keys[stretch].tolist()]
        follow(changes[stretch[moves[stretch]]], later)
        start = end
    return keys

"""What a recording changes of the cases that are stored: those that it ran, or found gone."""

import sqlite3
from functools import cached_property

import numpy as np

from grepo_indexer.arrays import Ints
from grepo_indexer.graph.snapshot import Snapshot
from grepo_indexer.history.diffs.moves import Place
from grepo_indexer.runs.collection import Inheritance
from grepo_indexer.runs.recording import Recording
from grepo_indexer.runs.traces.cases import Case
from grepo_indexer.runs.traces.store import TEST_CODE, UNKNOWN, UNNAMED


class Merger:
    """Adds the recording's calls to the store. `ids` are those of all stored places."""

    def __init__(
        self,
        db: sqlite3.Connection,
        snapshot: Snapshot,
        recording: Recording,
        ids: dict[Place, int],
    ) -> None:
        self._snapshot, self._recording, self._ids = snapshot, recording, ids
        self._inheritance = Inheritance(snapshot)
        functions = np.array([TEST_CODE, UNKNOWN, *map(ids.get, recording.functions)])
        rows = functions[np.array(list(recording.calls), np.int64).reshape(-1, 2)].tolist()
        db.executemany("INSERT OR IGNORE INTO calls (caller, callee) VALUES (?, ?)", rows)
        query = "SELECT id FROM calls WHERE caller = ? AND callee = ?"
        self._call_ids = np.array([db.execute(query, row).fetchone()[0] for row in rows], np.int64)
        stored = np.array(db.execute("SELECT id, caller, callee FROM calls").fetchall(), np.int64)
        self.ends = np.zeros((stored[:, 0].max() + 1, 2), np.int64)  # Of each call, by its id.
        self.ends[stored[:, 0]] = stored[:, 1:]

    def changes(self, test: Place, earlier: dict[str, Case]) -> dict[str, Case | None]:
        """By the name of a case. None for one that is gone."""
        recorded = self._recording.tests[test]
        left = earlier.keys() - recorded.keys()
        gone = {name for name in left - {UNNAMED} if self._is_gone(test, name)}
        named = (earlier.keys() | recorded.keys()) - gone - {UNNAMED}
        if UNNAMED in left and self._has_only(test, named):
            gone.add(UNNAMED)
        changes: dict[str, Case | None] = dict.fromkeys(gone)
        for name, case in recorded.items():
            changes[name] = case = Case.of(self._call_ids[case.calls], case.failed)
            if case.failed is None:
                before = [earlier[old] for old in earlier.keys() & {name, *(gone & {UNNAMED})}]
                changes[name] = self._imported(case.calls, before, is_named=name != UNNAMED)
        return changes

    def _is_gone(self, test: Place, case: str) -> bool:
        return (
            test in self._recording.of_one_case
            or case.partition("::")[0] not in self._snapshot.listing.blobs
            or self._recording.collection.lacks(case)
        )

    def _has_only(self, test: Place, cases: set[str]) -> bool:
        collection = self._recording.collection
        if not collection.children:  # It was imported.
            return test in self._recording.of_one_case
        return collection.is_whole or (
            collection.has_only(cases) and not self._inheritance.is_shared(test, cases)
        )

    def _imported(self, calls: Ints, before: list[Case], *, is_named: bool) -> Case:
        """It knows no outcome, no caller and no file that it did not measure, so those stay."""
        kept = [calls]
        for earlier in (case.calls for case in before):
            ends = self.ends[earlier]
            is_refuted = self._is_measured[ends] & ~np.isin(ends, self.ends[calls, 1])
            # Without a name, the earlier calls may be those of other cases.
            kept.append(earlier[~is_refuted.any(axis=1)] if is_named else earlier)
        return Case.of(np.concatenate(kept), any(case.failed for case in before))

    @cached_property
    def _is_measured(self) -> np.typing.NDArray[np.bool_]:
        """By the id of a place."""
        paths = self._recording.measured
        found = np.zeros(max(self._ids.values()) + 1, bool)
        found[[number for place, number in self._ids.items() if place.path in paths]] = True
        return found

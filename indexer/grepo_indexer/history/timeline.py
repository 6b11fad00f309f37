"""The past of each node of a snapshot."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from grepo_indexer.arrays import Bools, Floats, Ints
from grepo_indexer.graph.snapshot import Snapshot
from grepo_indexer.history.commits.messages import Commit
from grepo_indexer.history.diffs.changes import Change, How
from grepo_indexer.history.diffs.moves import Place
from grepo_indexer.history.places import place_of
from grepo_indexer.history.records import CHANGE, pack
from grepo_indexer.history.window import GONE, Window, follow
from grepo_indexer.languages.parsed import Kind

BULK = 30  # A commit that writes more functions, such as a reformatting, relates none of them.


@dataclass(frozen=True, slots=True)
class Version:
    """A definition as one commit left it. It lives from `start` up to, but not with, `end`."""

    place: Place
    how: How
    start: Commit
    end: str | None  # None if no commit has changed it since.
    origin: Place | None  # Where the previous version was, if elsewhere.


class Timeline:
    """A row for each change in a window to a definition that the snapshot still has."""

    def __init__(
        self, snapshot: Snapshot, window: Window, uncommitted: Sequence[Change] = ()
    ) -> None:
        self.snapshot, self.window = snapshot, window
        self.uncommitted = {change.place: change for change in uncommitted}
        keys = snapshot.files.joined("place_keys")
        # The working tree may have moved definitions from where the last commit has them.
        committed: dict[int, int] = {}
        moves = np.frombuffer(pack(change for change in uncommitted if change.origin), CHANGE)
        follow(moves, committed)
        traced = window.keys.copy()
        moved = np.flatnonzero(np.isin(traced, list(committed)))
        traced[moved] = [committed[key] for key in traced[moved].tolist()]
        order = np.argsort(keys)
        nodes = np.append(order, GONE)[np.searchsorted(keys[order], traced)]
        alive = np.append(keys, 0)[nodes] == traced
        self.nodes: Ints = nodes[alive]
        self.ages: Ints = window.ages[alive]
        self.hows: Ints = window.hows[alive]

    @cached_property
    def written(self) -> Bools:
        """The rows that add or edit, not those that only move or remove."""
        return self.hows & (How.ADDED | How.EDITED) > 0

    def place(self, node: int) -> Place:
        return place_of(self.snapshot, node)

    def commit(self, age: int) -> Commit:
        return self.window.records[age].commit()

    def edits(self, node: int) -> Ints:
        """The ages of the commits that added or edited a node, newest first."""
        return self.ages.compress((self.nodes == node) & self.written)

    def versions(self, node: int) -> list[Version]:
        """Newest first, so that each is followed by its previous version."""
        place = self.place(node)
        if change := self.uncommitted.get(place):
            place = change.origin or place
        versions = []
        end = None
        for row in np.flatnonzero(self.nodes == node).tolist():
            record, how = self.window.records[self.ages[row]], How(int(self.hows[row]))
            commit, origin = record.commit(), record.origins()[place] if How.MOVED in how else None
            if how is not How.REMOVED:
                versions.append(Version(place, how, commit, end, origin))
            place, end = origin or place, commit.id
        return versions

    @cached_property
    def focused(self) -> tuple[Ints, Ints]:
        """The node and the age of each function that a commit short of `BULK` wrote."""
        rows = self.written & (self.window.sizes[self.ages] <= BULK)
        rows &= self.snapshot.kinds[self.nodes] == Kind.FUNCTION
        return self.nodes[rows], self.ages[rows]

    def co_change(self, weights: Floats) -> Floats:
        """What each function gets from the others, when each commit shares out their weights."""
        nodes, ages = self.focused
        others = np.bincount(ages, weights[nodes], len(self.window))[ages] - weights[nodes]
        shares = others / np.maximum(self.window.sizes[ages] - 1, 1)
        return np.bincount(nodes, shares, len(self.snapshot)).astype(np.float64)

    def co_changed(self, node: int) -> list[tuple[int, int]]:
        """The functions that changed with this one, closest first, and in how many commits.

        The first commit does not count: it adds all that there is.
        """
        nodes, ages = self.focused
        own = [age for age in ages[nodes == node].tolist() if self.window.records[age].parent]
        rows = np.isin(ages, own) & (nodes != node)
        shared = np.bincount(nodes[rows])
        closeness = np.bincount(nodes[rows], 1 / (self.window.sizes[ages[rows]] - 1))
        partners = np.flatnonzero(shared)
        ranked = partners[np.argsort(-closeness[partners], kind="stable")]
        return list(zip(ranked.tolist(), shared[ranked].tolist(), strict=True))

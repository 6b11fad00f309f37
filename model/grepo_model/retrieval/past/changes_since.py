"""How a snapshot differs from an earlier revision, and in which commits."""

from collections.abc import Collection
from functools import cached_property

import numpy as np

from grepo_indexer.arrays import Bools, Ints
from grepo_indexer.history import History
from grepo_indexer.history.commits.releases import Revision
from grepo_indexer.history.diffs.changes import How
from grepo_indexer.history.diffs.overlay import Difference
from grepo_indexer.history.places import nodes_of
from grepo_indexer.history.timeline import Timeline
from grepo_indexer.languages.parsed import Kind


class ChangesSince:
    """The two trees are compared, so a fix that was backported or reverted is no change.

    The timeline names the commits, as far back as it goes. If it spans them all, those after the
    revision `until` are left out.
    """

    def __init__(
        self,
        history: History,
        timeline: Timeline,
        revision: Revision,
        until: Revision | None = None,
    ) -> None:
        self.revision, self.timeline = revision, timeline
        self._history = history
        self._of_files: dict[str, Difference] = {}
        window = timeline.window
        is_spanned = revision.distance <= len(window) and not window.incomplete
        # Two releases of one branch leave the line at the same commit, and nothing lies between.
        is_bounded = until and is_spanned and until.distance < revision.distance
        self._until = until if is_bounded else None

    @cached_property
    def changed(self) -> frozenset[int]:
        """All functions that were added or edited. It reads every file that differs."""
        return frozenset(self._written(self._whole, How.ADDED | How.EDITED))

    @cached_property
    def unsure(self) -> frozenset[int]:
        """The functions of files that differ in some way that a partial clone cannot tell."""
        snapshot = self.timeline.snapshot
        files = [snapshot.file_numbers[path] for path in self._whole.unreadable]
        inside = np.isin(snapshot.file_of, files) & (snapshot.kinds == Kind.FUNCTION)
        return frozenset(np.flatnonzero(inside).tolist())

    def has_changed(self, node: int) -> bool:
        """It reads only that node's file, so the timeline tells an addition from a move."""
        is_written = len(self.ages(node)) > 0 or (not self._until and self.is_dirty(node))
        if self._until and not is_written:
            return False
        if (path := self.timeline.snapshot.path(node)) not in self._of_files:
            self._of_files[path] = self._compare([path])
        hows = How.ADDED | How.EDITED if is_written else How.EDITED
        return node in self._written(self._of_files[path], hows)

    def ages(self, node: int) -> Ints:
        """Of the commits since the revision that wrote the node, newest first."""
        ages = self.timeline.edits(node)
        return ages.compress(self.is_between(ages))

    def is_dirty(self, node: int) -> bool:
        change = self.timeline.uncommitted.get(self.timeline.place(node))
        return change is not None and change.how is not How.MOVED

    def is_between(self, ages: Ints) -> Bools:
        return (ages < self.revision.distance) & (
            ages >= (self._until.distance if self._until else 0)
        )

    @cached_property
    def _whole(self) -> Difference:
        return self._compare(None)

    def _compare(self, paths: Collection[str] | None) -> Difference:
        return self._history.changes(self.revision.commit, self.timeline.snapshot, paths)

    def _written(self, difference: Difference, hows: How) -> set[int]:
        places = (
            place
            for place, kind, how, _ in difference.changes
            if kind is Kind.FUNCTION and how & hows
        )
        return set(nodes_of(self.timeline.snapshot, places))

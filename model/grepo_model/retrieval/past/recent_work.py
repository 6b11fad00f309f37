"""The functions that were just worked on. When a test fails here and now, they are suspects."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from grepo_indexer.arrays import Floats, Ints
from grepo_indexer.git.repository import Repository
from grepo_indexer.history import History
from grepo_indexer.history.commits.branch import branch_point
from grepo_indexer.history.commits.releases import Revision
from grepo_indexer.history.timeline import Timeline
from grepo_model.retrieval.past.changes_since import ChangesSince

# How much likelier the fault is among these functions, all together, than among the rest.
_ODDS_IF_UNCOMMITTED, _ODDS_IF_ON_BRANCH = 4.0, 3.0


class RecentWork(NamedTuple):
    uncommitted: frozenset[int] = frozenset()
    branch: ChangesSince | None = None  # Since the branch point, uncommitted edits included.

    def gains(self, nodes: Ints, possible: Collection[int] | range) -> Floats:
        """In logits. The fewer of the `possible` functions have changed, the more each gains."""
        committed = self.branch.changed - self.uncommitted if self.branch else frozenset()
        odds = np.zeros(len(nodes))
        for changed, together in (
            (self.uncommitted, _ODDS_IF_UNCOMMITTED),
            (committed, _ODDS_IF_ON_BRANCH),
        ):
            if suspects := [node for node in changed if node in possible]:
                odds += together * len(possible) / len(suspects) * np.isin(nodes, suspects)
        return np.asarray(np.log1p(odds))


def recent_work(history: History, repository: Repository, timeline: Timeline) -> RecentWork:
    """A revision has none: which branches there are today says nothing of its time."""
    listing = timeline.snapshot.listing
    if not listing.in_worktree or listing.commit is None:
        return RecentWork()
    uncommitted = ChangesSince(history, timeline, Revision("HEAD", listing.commit, 0)).changed
    start = branch_point(repository, listing.commit)
    return RecentWork(uncommitted, start and ChangesSince(history, timeline, start))

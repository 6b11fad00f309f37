"""The temporal retriever's input: what changed together with the anchors (Appendix K.1)."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from grepo_indexer.arrays import Ints, offsets, ranges
from grepo_indexer.history.timeline import BULK, Timeline
from grepo_indexer.languages import Role
from grepo_indexer.languages.parsed import Kind
from grepo_model.ranking.paper.anchors import Anchors

EVENTS = 12  # The length of each node's sequence of latest neighbours.
_SECONDS_PER_DAY = 86_400
# These describe a node in place of a learned id, so a retriever works on an unseen repository.
POOL_LAYOUT: dict[str, list[str]] = {
    "nodes": [
        *("is_class", "is_module", "is_test", "size", "edits", "commits_since_edit"),
        *("is_anchor", "in_anchor", "in_file_of_anchor"),
        *("support", "support_share", "co_changes", "commits_since_co_change"),
    ],
    "gaps": ["commits", "days"],
}


class PoolInput(NamedTuple):
    nodes: NDArray[np.float32]  # A row of features per candidate, and then per other anchor.
    neighbours: NDArray[np.int64]  # The rows that each last changed with, newest first, or -1.
    gaps: NDArray[np.float32]  # How long ago each of those changes was.
    anchors: NDArray[np.int64]  # The rows of the anchors that have a history.

    def by_name(self) -> dict[str, NDArray[Any]]:
        return self._asdict()


@dataclass(frozen=True, slots=True)
class Pool:
    candidates: Ints  # The snapshot's nodes for the first rows, by support and then by recency.
    input: PoolInput


class _Events:
    """A commit gives an event for each pair of nodes that it wrote, and for each with itself."""

    def __init__(self, timeline: Timeline, anchors: Anchors) -> None:
        rows = timeline.written & anchors.allowed[timeline.nodes]
        sizes = np.bincount(timeline.ages[rows], minlength=len(timeline.window))
        rows &= np.maximum(sizes, timeline.window.sizes)[timeline.ages] <= BULK
        self.nodes, self.ages = timeline.nodes[rows], timeline.ages[rows]

    def of(self, sources: Ints) -> tuple[Ints, Ints, Ints]:
        """Source, partner and age, newest first."""
        own = np.flatnonzero(np.isin(self.nodes, sources))
        sizes = np.bincount(self.ages)
        counts = sizes[self.ages[own]]
        partners = ranges(offsets(sizes)[self.ages[own]], counts)
        return np.repeat(self.nodes[own], counts), self.nodes[partners], self.ages[partners]


def build_pool(timeline: Timeline, anchors: Anchors, size: int) -> Pool:
    """A timeline ends at its snapshot, so no later commit can be seen from here."""
    snapshot, events = timeline.snapshot, _Events(timeline, anchors)
    total, oldest = len(snapshot), len(timeline.window)
    sources, partners, ages = events.of(anchors.nodes)
    support = np.bincount(np.unique(sources * total + partners) % total, minlength=total)
    latest, own_latest = np.full(total, oldest), np.full(total, oldest)
    np.minimum.at(latest, partners, ages)
    np.minimum.at(own_latest, events.nodes, events.ages)
    found = np.flatnonzero((support > 0) & (snapshot.kinds != Kind.MODULE))
    candidates = found[np.lexsort((latest[found], -support[found]))][:size]
    active = np.unique(sources)
    nodes = np.concatenate((candidates, np.setdiff1d(active, candidates)))
    columns = {
        "is_class": snapshot.kinds[nodes] == Kind.CLASS,
        "is_module": snapshot.kinds[nodes] == Kind.MODULE,
        "is_test": snapshot.roles[nodes] == Role.TEST,
        "size": np.log1p(snapshot.nodes["lines"][nodes]) / 3,
        "edits": np.log1p(np.bincount(events.nodes, minlength=total)[nodes]),
        "commits_since_edit": np.log1p(own_latest[nodes]) / 4,
        "is_anchor": np.isin(nodes, anchors.nodes),
        "in_anchor": np.isin(snapshot.parents[nodes], anchors.nodes),
        "in_file_of_anchor": np.isin(snapshot.file_of[nodes], snapshot.file_of[anchors.nodes]),
        "support": np.log1p(support[nodes]),
        "support_share": support[nodes] / max(int(support.max(initial=0)), 1),
        "co_changes": np.log1p(np.bincount(partners, minlength=total)[nodes]) / 2,
        "commits_since_co_change": np.log1p(latest[nodes]) / 4,
    }
    features = np.column_stack([columns[name] for name in POOL_LAYOUT["nodes"]])
    rows = np.full(total, -1, np.int64)
    rows[nodes] = np.arange(len(nodes))
    sequences = _sequences(timeline, rows, len(nodes), *events.of(nodes))
    return Pool(candidates, PoolInput(features.astype(np.float32), *sequences, rows[active]))


def _sequences(
    timeline: Timeline, rows: Ints, count: int, sources: Ints, partners: Ints, ages: Ints
) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
    """The latest events of each row with another row. Every row has one, if only with itself."""
    kept = np.flatnonzero(rows[partners] >= 0)
    kept = kept[np.argsort(rows[sources[kept]], kind="stable")]
    owners = rows[sources[kept]]
    steps = np.arange(len(kept)) - np.searchsorted(owners, owners)
    kept, cells = kept[steps < EVENTS], (owners[steps < EVENTS], steps[steps < EVENTS])
    neighbours = np.full((count, EVENTS), -1, np.int64)
    neighbours[cells] = rows[partners[kept]]
    times = timeline.window.times
    days = np.maximum(times[:1] - times[ages[kept]], 0) / _SECONDS_PER_DAY
    gaps = np.zeros((count, EVENTS, len(POOL_LAYOUT["gaps"])), np.float32)
    gaps[cells] = np.log1p(np.column_stack((ages[kept], days)))
    return neighbours, gaps

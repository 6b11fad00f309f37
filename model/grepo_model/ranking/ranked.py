"""What a ranker gives, before it is explained or scored."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from grepo_indexer.arrays import Floats, Ints
from grepo_indexer.graph.snapshot import Snapshot
from grepo_model.ranking.inputs import Subgraph

# A class or module is a vaguer answer than a function, so it must pass this, or all functions.
_LIKELY_PLACE = 0.15


@dataclass(frozen=True, slots=True)
class Ranking:
    """Functions, best first. There may be more than the request's `top`."""

    snapshot: Snapshot
    nodes: Ints
    scores: Floats
    subgraph: Subgraph | None = None
    notes: tuple[str, ...] = ()  # What it had to do without.
    places: Mapping[int, float] = field(default_factory=dict)  # Classes and modules, with scores.
    hinted: Subgraph | None = None  # Of the issue with hints. `subgraph` is of the issue alone.
    hinter: str = ""  # Whose they are.

    def best(self, count: int) -> list[tuple[int, float]]:
        """The nodes to show, with their scores: functions, and the likely places among them."""
        functions = zip(self.nodes[:count].tolist(), self.scores[:count].tolist(), strict=True)
        least = min(_LIKELY_PLACE, self.scores.max(initial=0))
        places = [(node, score) for node, score in self.places.items() if score > least]
        return sorted([*functions, *places], key=lambda found: -found[1])[:count]

    @classmethod
    def empty(cls, snapshot: Snapshot) -> "Ranking":
        return cls(snapshot, np.zeros(0, np.int64), np.zeros(0))

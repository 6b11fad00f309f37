"""What a ranker gives, before it is explained or scored."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from grepo_indexer.arrays import Floats, Ints
from grepo_indexer.graph.snapshot import Snapshot
from grepo_model.ranking.inputs import Subgraph
from grepo_model.retrieval.executions import Execution
from grepo_model.retrieval.past.query_history import QueryHistory

# A class or module is a vaguer answer than a function, so it must pass this, or all functions.
_LIKELY_CONTAINER = 0.1


class Group(NamedTuple):
    """Failures that seem to have one cause."""

    tests: tuple[str, ...]
    message: str
    ranking: "Ranking"


@dataclass(frozen=True, slots=True)
class Ranking:
    """Functions, best first. There may be more than the request's `top`."""

    snapshot: Snapshot
    nodes: Ints
    scores: Floats
    subgraph: Subgraph | None = None  # Without one it can be scored, but not explained.
    notes: tuple[str, ...] = ()  # What it had to do without.
    containers: Mapping[int, float] = field(default_factory=dict)  # Classes' and modules'.
    hinted: Subgraph | None = None  # Of the issue with hints. `subgraph` is of the issue alone.
    hinter: str = ""  # Whose they are.
    groups: tuple[Group, ...] = ()  # `nodes` then starts with the best of each.
    others: tuple[Subgraph, ...] = ()  # Of a group's further failures in a log.
    executions: tuple[Execution, ...] = ()  # Of a group's failures in a run.
    has_issue: bool = True  # If not, `subgraph` is of a failure's own words.
    history: QueryHistory | None = None  # What has changed, if that lifted a run's suspects.

    def best(self, count: int) -> list[tuple[int, float]]:
        """The nodes to show, with their scores: functions, and the likely containers among them."""
        functions = [*zip(self.nodes[:count].tolist(), self.scores[:count].tolist(), strict=True)]
        least = min(_LIKELY_CONTAINER, self.scores.max(initial=0))
        likely = [(node, score) for node, score in self.containers.items() if score > least]
        several = self.groups if len(self.groups) > 1 else ()
        leaders = {node for group in several for node in group.ranking.nodes[:1].tolist()}
        # Leaders stay in their own order, which goes by their groups' sizes too.
        first, rest = functions[: len(leaders)], [*functions[len(leaders) :], *likely]
        return [*first, *sorted(rest, key=lambda it: -it[1])][:count]

    def with_hints(self, hinted: "Ranking", hinter: str) -> "Ranking":
        """The mean of the two, so that a wrong guess leaves the issue's own suspects standing."""
        functions: dict[int, float] = defaultdict(float)
        containers: dict[int, float] = defaultdict(float)
        for ranking in (self, hinted):
            for node, score in zip(ranking.nodes.tolist(), ranking.scores.tolist(), strict=True):
                functions[node] += score / 2
            for node, score in ranking.containers.items():
                containers[node] += score / 2
        nodes = sorted(functions, key=lambda node: (-functions[node], node))
        return replace(
            self,
            nodes=np.array(nodes, np.int64),
            scores=np.array([functions[node] for node in nodes]),
            containers=dict(containers),
            hinted=hinted.subgraph,
            hinter=hinter,
        )

    @classmethod
    def empty(cls, snapshot: Snapshot) -> "Ranking":
        return cls(snapshot, np.zeros(0, np.int64), np.zeros(0))

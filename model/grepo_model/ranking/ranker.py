"""What every ranker offers, and the simplest one. The networks are in `network.py`."""

from typing import Protocol

from grepo_model.ranking.ranked import Ranking
from grepo_model.retrieval.graph.subgraph import best_nodes
from grepo_model.signals.base import Context


class Ranker(Protocol):
    window: int  # How many commits of history it reads.
    longest_path: bool  # Whether those lie on the longest path, and not on first parents.

    def rank(self, context: Context) -> Ranking:
        """There is an eligible function."""


class Bm25:
    """The baseline: code-aware BM25 alone."""

    window = 0
    longest_path = False

    def rank(self, context: Context) -> Ranking:
        scores = context.matches.bm25(context.matches.emphasis())
        nodes = best_nodes(scores, context.eligible, len(scores))
        return Ranking(context.corpus.snapshot, nodes, scores[nodes])

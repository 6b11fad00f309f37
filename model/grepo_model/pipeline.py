"""Issue in, ranking out."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from grepo_indexer.arrays import Bools, Floats, Ints
from grepo_indexer.index import Index
from grepo_indexer.progress import Progress, silent
from grepo_indexer.snapshot import Snapshot
from grepo_model.corpus import Corpus
from grepo_model.explain import explain
from grepo_model.inputs import Subgraph, build_subgraph
from grepo_model.issue.reader import read_issue
from grepo_model.issue.rewriter import Query, rewrite
from grepo_model.matches import Matches
from grepo_model.network import load_network
from grepo_model.request import Request
from grepo_model.results import Localization
from grepo_model.selection import eligible_functions
from grepo_model.subgraph import best_nodes


@dataclass(frozen=True, slots=True)
class Ranking:
    """Functions, best first. There may be more than the request's `top`."""

    snapshot: Snapshot
    nodes: Ints
    scores: Floats
    subgraph: Subgraph | None = None


class Pipeline:
    """For one thread at a time. It keeps the latest snapshot ready for the next issue."""

    def __init__(self, index: Index, model: Path | None = None) -> None:
        self._index = index
        self._model = model
        self._corpus: Corpus | None = None

    def localize(self, request: Request, progress: Progress = silent) -> Localization:
        ranking = self.rank(request, progress)
        return explain(
            self._index, request, ranking.snapshot, ranking.subgraph, ranking.nodes, ranking.scores
        )

    def rank(self, request: Request, progress: Progress = silent) -> Ranking:
        corpus, query, eligible = self.read(request, progress)
        if not eligible.any():
            return Ranking(corpus.snapshot, np.zeros(0, np.int64), np.zeros(0))
        network = load_network(self._model)
        subgraph = build_subgraph(corpus, query, eligible, network.budget)
        logits = network.logits(subgraph.input)[: len(subgraph.functions)]
        scores = np.exp(logits - logits.max())
        order = np.lexsort((subgraph.functions, -logits))
        return Ranking(
            corpus.snapshot, subgraph.functions[order], scores[order] / scores.sum(), subgraph
        )

    def read(self, request: Request, progress: Progress = silent) -> tuple[Corpus, Query, Bools]:
        """The code, the query, and the functions that may be results."""
        snapshot = self._index.snapshot(request.at, tests=request.include_tests, progress=progress)
        if self._corpus is None or self._corpus.snapshot is not snapshot:
            self._corpus = Corpus(snapshot)
        query = rewrite(read_issue(request.issue), request.queries, request.entities)
        return (
            self._corpus,
            query,
            eligible_functions(self._corpus, self._index.repository.root, request),
        )


def rank_bm25(index: Index, request: Request) -> Ranking:
    """The baseline: code-aware BM25 alone."""
    corpus, query, eligible = Pipeline(index).read(request)
    if not eligible.any():
        return Ranking(corpus.snapshot, np.zeros(0, np.int64), np.zeros(0))
    matches = Matches(corpus, query)
    scores = matches.bm25(matches.emphasis())
    nodes = best_nodes(scores, eligible, len(scores))
    return Ranking(corpus.snapshot, nodes, scores[nodes])

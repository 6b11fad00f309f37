"""Issue in, ranking out."""

from pathlib import Path

import numpy as np

from grepo_indexer.arrays import Bools
from grepo_indexer.index import Index
from grepo_indexer.progress import Progress, silent
from grepo_model.corpus import Corpus
from grepo_model.explain import explain
from grepo_model.inputs import build_subgraph
from grepo_model.issue.reader import read_issue
from grepo_model.issue.rewriter import Query, rewrite
from grepo_model.matches import Matches
from grepo_model.network import load_network
from grepo_model.ranking import Ranking
from grepo_model.request import Request
from grepo_model.results import Localization
from grepo_model.selection import eligible_functions
from grepo_model.subgraph import best_nodes


class Pipeline:
    """For one thread at a time. It keeps the latest snapshot ready for the next issue."""

    def __init__(self, index: Index, model: Path | None = None) -> None:
        self._index = index
        self._model = model
        self._corpus: Corpus | None = None

    def localize(self, request: Request, progress: Progress = silent) -> Localization:
        return explain(self._index, request, self.rank(request, progress))

    def rank(self, request: Request, progress: Progress = silent) -> Ranking:
        corpus, query, eligible = self.read(request, progress)
        if not eligible.any():
            return Ranking.empty(corpus.snapshot)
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
        return Ranking.empty(corpus.snapshot)
    matches = Matches(corpus, query)
    scores = matches.bm25(matches.emphasis())
    nodes = best_nodes(scores, eligible, len(scores))
    return Ranking(corpus.snapshot, nodes, scores[nodes])

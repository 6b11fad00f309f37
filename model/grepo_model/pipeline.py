"""Issue in, ranking out."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from grepo_indexer.arrays import Bools, Floats
from grepo_indexer.graph.snapshot import Snapshot
from grepo_indexer.history import History
from grepo_indexer.history.timeline import Timeline
from grepo_indexer.index import Index
from grepo_indexer.progress import Progress, silent
from grepo_indexer.runs import open_traces
from grepo_model.answer.explain import explain
from grepo_model.extras.own_models import OwnModels
from grepo_model.issue.reader import Part, read_issue
from grepo_model.issue.rewriter import Query, rewrite
from grepo_model.ranking.adapted import find_adapted
from grepo_model.ranking.auxiliary import demotion
from grepo_model.ranking.calibration import share_odds
from grepo_model.ranking.hints import with_hints
from grepo_model.ranking.inputs import Subgraph, build_subgraph
from grepo_model.ranking.network import Network, load_network
from grepo_model.ranking.paper.inputs import build_paper_input
from grepo_model.ranking.ranked import Ranking
from grepo_model.request import Request
from grepo_model.results import Localization
from grepo_model.retrieval.corpus import Corpus
from grepo_model.retrieval.matches import Matches
from grepo_model.retrieval.permalinks import with_links_followed
from grepo_model.retrieval.query_history import QueryHistory, read_history, window_of
from grepo_model.retrieval.selection import Eligible, eligible_nodes
from grepo_model.retrieval.subgraph import best_nodes
from grepo_model.retrieval.suite.suite import Suite

_SEAT = 6  # The rank whose logit it gets.
_MOST_SEATS = 2


class Pipeline:
    """For one thread at a time. It keeps the latest snapshot ready for the next issue.

    A `shallow` one ranks as in a clone of depth 1, whatever the repository holds. Without
    `tests` it ranks as if there were none, and without `traces` as if none had been recorded.
    With `adapted` and no `model`, it prefers the repository's own model to the bundled one.
    """

    def __init__(
        self,
        index: Index,
        model: Path | None = None,
        *,
        shallow: bool = False,
        tests: bool = True,
        traces: bool = True,
        adapted: bool = False,
        own: OwnModels | None = None,
    ) -> None:
        self.own = own or OwnModels(index)
        self.history = History(index)
        self._longest_history = History(index, longest=True)
        self._shallow, self._uses_tests, self._uses_traces = shallow, tests, traces
        self._index = index
        self._model = model
        self._uses_adapted = adapted and model is None
        self._corpus: Corpus | None = None
        self._suite: Suite | None = None

    def localize(
        self, request: Request, progress: Progress = silent, *, wait: bool = True
    ) -> Localization:
        """Unless it may `wait` for history to be indexed, it does without, and says so."""
        return explain(self._index, request, self.rank(request, progress, wait=wait))

    def rank(self, request: Request, progress: Progress = silent, *, wait: bool = True) -> Ranking:
        corpus, query, eligible = self.read(request, progress)
        snapshot, network = corpus.snapshot, self._network(corpus.snapshot)
        suite = self.suite(snapshot, progress)
        past = self._past(snapshot, query, request.good, network, progress, wait)
        if not eligible.ranked.any():
            return Ranking.empty(snapshot)
        notes = past.notes
        if request.precise:
            corpus, notes = self._with_jedi(corpus, notes)
        if suite and suite.whole.unparsed:
            notes += (
                f"indexing is not done: {suite.whole.unparsed:,} test files are not read yet",
            )

        def ranked(query: Query, phrases: Sequence[str]) -> Ranking:
            nearest = self.own.nearest(snapshot, query, phrases, progress)
            subgraph = build_subgraph(
                corpus, query, past, suite, eligible, network.budget, nearest, unread=network.unread
            )
            return replace(_ranked(network, subgraph), notes=notes)

        query, phrases = self.own.rewritten(request, query)
        if Part.HINT in query.queries:
            ranking = with_hints(ranked(rewrite(query.issue), ()), ranked(query, phrases), request)
        else:
            ranking = ranked(query, phrases)
        return self.own.finished(ranking, query)

    def read(self, request: Request, progress: Progress = silent) -> tuple[Corpus, Query, Eligible]:
        """The code, the query, and the nodes that may be results."""
        corpus = self._corpus_of(request.at, request.include_tests, progress)
        repository = self._index.repository
        issue = read_issue(request.issue)
        issue = with_links_followed(issue, None if self._shallow else repository)
        query = rewrite(issue, request.queries, request.entities)
        return corpus, query, eligible_nodes(corpus, repository.root, request)

    def suite(self, snapshot: Snapshot, progress: Progress = silent) -> Suite | None:
        if not self._uses_tests or snapshot.unparsed:
            return None
        whole = self._index.with_tests(snapshot, progress)
        if self._suite is None or self._suite.whole is not whole:
            self._suite = Suite(whole, self._suite)
        if self._uses_traces:
            self._suite.traces = open_traces(self._index, snapshot.listing)
        return self._suite

    def prepare(self, tests: bool, progress: Progress = silent) -> None:
        """Does what a query of the working tree would do first, short of waiting for history."""
        corpus = self._corpus_of(None, tests, progress)
        network = self._network(corpus.snapshot)
        window = 0 if network.longest_path else network.window
        timeline, _ = window_of(self.history, corpus.snapshot, window, progress, wait=False)
        if suite := self.suite(corpus.snapshot, progress):
            suite.files.timeline(timeline.window)
            suite.files.corpus.terms.sort()
        corpus.warm()
        self.own.prepare(corpus.snapshot, progress)

    def timeline(
        self, snapshot: Snapshot, window: int, longest_path: bool, progress: Progress = silent
    ) -> Timeline:
        history = self._longest_history if longest_path else self.history
        return history.timeline(snapshot, window, progress)

    def _network(self, snapshot: Snapshot) -> Network:
        adapted = find_adapted(self._index, snapshot.listing) if self._uses_adapted else None
        return load_network(adapted.path if adapted else self._model, self.own.settings.device)

    def _past(
        self,
        snapshot: Snapshot,
        query: Query,
        good: str | None,
        network: Network,
        progress: Progress,
        wait: bool,
    ) -> QueryHistory:
        if self._shallow:
            return QueryHistory(self.history.timeline(snapshot, 0))
        window = 0 if network.longest_path else network.window
        past = read_history(self.history, snapshot, query.issue, good, window, progress, wait=wait)
        if network.longest_path:  # Nothing indexes this line in the background, so all wait for it.
            return replace(past, timeline=self.timeline(snapshot, network.window, True, progress))
        return past

    def _corpus_of(self, at: str | None, tests: bool, progress: Progress) -> Corpus:
        snapshot = self._index.snapshot(at, tests=tests, progress=progress)
        if self._corpus is None or self._corpus.snapshot is not snapshot:
            self._corpus = Corpus(snapshot, partial(self._index.sources, snapshot))
        return self._corpus

    def _with_jedi(self, corpus: Corpus, notes: tuple[str, ...]) -> tuple[Corpus, tuple[str, ...]]:
        """With the answers that are stored. A query never runs Jedi."""
        from grepo_indexer.languages.python import jedi as precise

        resolver = precise.resolver(self._index, corpus.snapshot)
        done, total = resolver.answers.count(), len(corpus.snapshot.paths)
        if done < total:
            rest = "`grepo index --precise` does the rest"
            notes += (f"Jedi has resolved {done:,} of {total:,} files: {rest}",)
        return corpus.resolved_by(resolver), notes


def _ranked(network: Network, subgraph: Subgraph) -> Ranking:
    evidence = subgraph.evidence
    corpus, past = evidence.corpus, evidence.past
    if network.paper:  # The signals only explain such a model's results.
        nodes, given = build_paper_input(
            corpus, evidence.query, past.timeline, evidence.eligible, *network.paper
        )
        lift = past.lift[nodes] * past.is_good_given
    else:
        nodes, given = subgraph.functions, subgraph.input
        lift = subgraph.lift(network.layout["nodes"]) + demotion(evidence, nodes)
    logits, beyond = np.split(network.logits(given), [len(nodes)])
    logits += lift
    if not network.paper:
        _seat(logits, np.isin(nodes, list(evidence.sole_holders)))
    order = np.lexsort((nodes, -logits))[: np.isfinite(logits).sum()]
    places = {}
    if network.place_chances:
        containers = subgraph.containers.tolist()
        named = [evidence.place_lifts.get(node, 0) for node in containers]
        lift = demotion(evidence, subgraph.containers) + named
        chances = network.place_chances(beyond[: len(containers)] + lift)
        places = dict(zip(containers, chances.tolist(), strict=True))
    scores = network.chances(share_odds(logits[order]))
    return Ranking(corpus.snapshot, nodes[order], scores, subgraph, places=places)


def _seat(logits: Floats, is_sole_holder: Bools) -> None:
    """The only holder of a quoted message is in the ten, even beside a class or module or two."""
    holders = best_nodes(logits, is_sole_holder, _MOST_SEATS)
    if len(logits) > _SEAT:
        logits[holders] = np.maximum(logits[holders], np.partition(logits, -_SEAT)[-_SEAT])


def rank_bm25(index: Index, request: Request) -> Ranking:
    """The baseline: code-aware BM25 alone."""
    corpus, query, eligible = Pipeline(index).read(request)
    if not eligible.ranked.any():
        return Ranking.empty(corpus.snapshot)
    matches = Matches(corpus, query)
    scores = matches.bm25(matches.emphasis())
    nodes = best_nodes(scores, eligible.ranked, len(scores))
    return Ranking(corpus.snapshot, nodes, scores[nodes])

"""Issue in, ranking out."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from grepo_indexer.graph.snapshot import Snapshot
from grepo_indexer.history import History
from grepo_indexer.history.timeline import Timeline
from grepo_indexer.index import Index
from grepo_indexer.progress import Progress, silent
from grepo_indexer.runs.traces.opening import open_traces
from grepo_model.answer.commits.search import CommitSearch
from grepo_model.answer.explain import explain
from grepo_model.answer.presence.doubt import with_doubt
from grepo_model.answer.text_files.results import FileSearch
from grepo_model.extras.own_models import OwnModels
from grepo_model.issue.failures import as_log, reported_failures
from grepo_model.issue.origin import is_from_here
from grepo_model.issue.reader import read_issue
from grepo_model.issue.rewriter import Query, rewrite
from grepo_model.ranking.failures.logs import rank_log
from grepo_model.ranking.failures.network import load_run_network
from grepo_model.ranking.failures.runs import rank_run
from grepo_model.ranking.models.adapted import find_adapted
from grepo_model.ranking.network import load_network
from grepo_model.ranking.ranked import Ranking
from grepo_model.ranking.ranker import Ranker
from grepo_model.ranking.search import Search
from grepo_model.request import Request
from grepo_model.results import Localization
from grepo_model.retrieval.corpus import Corpus
from grepo_model.retrieval.locating.permalinks import with_links_followed
from grepo_model.retrieval.past.query_history import QueryHistory, read_history, window_of
from grepo_model.retrieval.past.recent_work import recent_work
from grepo_model.retrieval.selection import Eligible, Selection, eligible_nodes
from grepo_model.retrieval.suite.suite import Suite
from grepo_model.signals.regression_wording import either_cause_or_fix


class Pipeline:
    """For one thread at a time. It keeps the latest snapshot ready for the next issue.

    A `shallow` one ranks as in a clone of depth 1, whatever the repository holds. Without
    `tests` it ranks as if there were none, and without `traces` as if none had been recorded.
    With `adapted` and no `model`, it prefers the repository's own model to the bundled one.
    A `ranker` takes the place of any model.
    """

    def __init__(
        self,
        index: Index,
        model: Path | None = None,
        *,
        ranker: Ranker | None = None,
        shallow: bool = False,
        tests: bool = True,
        traces: bool = True,
        adapted: bool = False,
        own: OwnModels | None = None,
        run_model: Path | None = None,
    ) -> None:
        self.run_model = run_model
        self.own = own or OwnModels(index)
        self.history = History(index)
        self._longest_history = History(index, longest=True)
        self._shallow, self._uses_tests, self._uses_traces = shallow, tests, traces
        self._index, self._commits = index, CommitSearch(index.repository)
        self._model, self._given_ranker = model, ranker
        self._uses_adapted = adapted and model is None
        self._corpus: Corpus | None = None
        self._suite: Suite | None = None

    def localize(
        self, request: Request, progress: Progress = silent, *, wait: bool = True
    ) -> Localization:
        """Unless it may `wait` for history to be indexed, it does without, and says so."""
        search, index = self.search(request, progress, wait=wait), self._index
        ranking, snapshot = self._ranked(search), search.corpus.snapshot
        files = index.text_files(snapshot.listing, tests=request.include_tests)
        selection = Selection(index.repository.root, request, snapshot)
        texts = FileSearch(files, search.corpus, selection, search.query)
        found = explain(index, request, ranking, texts)
        if not self._shallow:
            found = self._commits.added_to(found, search, ranking, self.own.deadline)
            found = either_cause_or_fix(found, search.history)
        return with_doubt(found, request, ranking, index.repository.root)

    def rank(self, request: Request, progress: Progress = silent, *, wait: bool = True) -> Ranking:
        """The functions alone."""
        return self._ranked(self.search(request, progress, wait=wait))

    def _ranked(self, search: Search) -> Ranking:
        request, snapshot = search.request, search.corpus.snapshot
        if not search.eligible.ranked.any():
            return Ranking.empty(snapshot)
        if request.run is not None:
            history = self._with_recent_work(search.history)
            executions, network = search.executions(request.run), load_run_network(self.run_model)
            ranking = rank_run(executions, search.eligible.ranked, search.words, history, network)
        else:
            failures = reported_failures(request.issue)
            if is_from_here(search.query.issue, bool(failures), self._index.repository.root):
                search = replace(search, history=self._with_recent_work(search.history))
            ranking = search.of_issue()
            ranking = rank_log(ranking, failures, search.of_report) if failures else ranking
        issue = (ranking.subgraph.evidence if ranking.subgraph else search).query.issue
        nodes = self.own.reranked(snapshot, ranking.nodes, issue)
        return replace(ranking, nodes=nodes, notes=(*search.notes, *self.own.take_notes()))

    def search(self, request: Request, progress: Progress = silent, *, wait: bool = True) -> Search:
        corpus, query, eligible = self.read(request, progress)
        snapshot, ranker = corpus.snapshot, self._ranker(corpus.snapshot)
        suite = self.suite(snapshot, progress)
        history = self._history_for(ranker, snapshot, query, request.good, progress, wait)
        corpus, unresolved = self._resolved(corpus) if request.precise else (corpus, ())
        notes = (*history.notes, *unresolved, *_unread_tests(suite))
        parts = corpus, query, history, suite, eligible
        return Search(request, *parts, ranker, self.own, progress, notes)

    def read(self, request: Request, progress: Progress = silent) -> tuple[Corpus, Query, Eligible]:
        """The code, the query, and the nodes that may be results."""
        corpus = self._corpus_of(request.at, request.include_tests, progress)
        repository = self._index.repository
        issue = read_issue(as_log(request.issue))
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
        ranker = self._ranker(corpus.snapshot)
        window = 0 if ranker.longest_path else ranker.window
        timeline, _ = window_of(self.history, corpus.snapshot, window, progress, wait=False)
        if suite := self.suite(corpus.snapshot, progress):
            suite.files.timeline(timeline.window)
        corpus.warm()
        self._index.text_files(corpus.snapshot.listing, tests=tests)
        corpus.edges.stored = self._index.stored_edges(corpus.snapshot)  # A worker may be done.
        self.own.prepare(corpus.snapshot, progress)

    def timeline(
        self, snapshot: Snapshot, window: int, longest_path: bool, progress: Progress = silent
    ) -> Timeline:
        history = self._longest_history if longest_path else self.history
        return history.timeline(snapshot, window, progress)

    def _ranker(self, snapshot: Snapshot) -> Ranker:
        adapted = find_adapted(self._index, snapshot.listing) if self._uses_adapted else None
        path = adapted.path if adapted else self._model
        return self._given_ranker or load_network(path, self.own.settings.device)

    def _history_for(
        self,
        ranker: Ranker,
        snapshot: Snapshot,
        query: Query,
        good: str | None,
        progress: Progress,
        wait: bool,
    ) -> QueryHistory:
        if self._shallow:
            return QueryHistory(self.history.timeline(snapshot, 0))
        window = 0 if ranker.longest_path else ranker.window
        found = read_history(self.history, snapshot, query.issue, good, window, progress, wait=wait)
        if ranker.longest_path:  # Nothing indexes this line in the background, so all wait for it.
            return replace(found, timeline=self.timeline(snapshot, ranker.window, True, progress))
        return found

    def _with_recent_work(self, found: QueryHistory) -> QueryHistory:
        if self._shallow:
            return found
        return replace(
            found, recent=recent_work(self.history, self._index.repository, found.timeline)
        )

    def _corpus_of(self, at: str | None, tests: bool, progress: Progress) -> Corpus:
        snapshot = self._index.snapshot(at, tests=tests, progress=progress)
        if self._corpus is None or self._corpus.snapshot is not snapshot:
            self._corpus = Corpus(snapshot, partial(self._index.sources, snapshot))
            self._corpus.edges.stored = self._index.stored_edges(snapshot)
        return self._corpus

    def _resolved(self, corpus: Corpus) -> tuple[Corpus, tuple[str, ...]]:
        """With Jedi's stored answers, and a note on those that lack. A query never runs Jedi."""
        from grepo_indexer.precise import Refined

        edges = Refined(self._index, corpus.snapshot)
        done, total = edges.coverage()
        rest = "`grepo index --precise` does the rest"
        notes = (f"Jedi has resolved {done:,} of {total:,} files: {rest}",) if done < total else ()
        return corpus.resolved_by(edges), notes


def _unread_tests(suite: Suite | None) -> tuple[str, ...]:
    count = suite.whole.unparsed if suite else 0
    return (f"indexing is not done: {count:,} test files are not read yet",) if count else ()

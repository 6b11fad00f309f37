"""One request against one snapshot, ready to rank its issue, or any failure, by words."""

from collections.abc import Sequence
from dataclasses import dataclass

from grepo_indexer.progress import Progress
from grepo_indexer.runs.commands.run import Run
from grepo_model.extras.own_models import OwnModels
from grepo_model.issue.reader import Part, read_issue
from grepo_model.issue.rewriter import Query, rewrite
from grepo_model.ranking.failures.runs import Words
from grepo_model.ranking.ranked import Ranking
from grepo_model.ranking.ranker import Ranker
from grepo_model.request import Request
from grepo_model.retrieval.corpus import Corpus
from grepo_model.retrieval.executions import Executions
from grepo_model.retrieval.nearest import Lifts
from grepo_model.retrieval.past.query_history import QueryHistory
from grepo_model.retrieval.selection import Eligible
from grepo_model.retrieval.suite.suite import Suite
from grepo_model.signals.base import Context


@dataclass(frozen=True)
class Search:
    request: Request
    corpus: Corpus
    query: Query
    history: QueryHistory
    suite: Suite | None
    eligible: Eligible
    ranker: Ranker
    own: OwnModels
    progress: Progress
    notes: tuple[str, ...]  # What it has to do without.

    @property
    def words(self) -> Words:
        has_issue = self.request.has_issue
        return Words(lambda wanted: self.of_issue(wanted) if has_issue else None, self.of_report)

    def executions(self, run: Run) -> Executions:
        return Executions(run, self.corpus.snapshot, self.suite.traces if self.suite else None)

    def of_issue(self, wanted: Sequence[int] = ()) -> Ranking:
        query, phrases = self.own.rewritten(self.request, self.query)
        lifts = self.own.lifts(self.query, self.progress)
        return self._with_hints(query, phrases, wanted, lifts)

    def of_report(self, text: str, wanted: Sequence[int] = ()) -> Ranking:
        """Of one failure. The caller's hints count here, unless a run's issue has had them."""
        request, issue = self.request, read_issue(text)
        hints = () if request.run and request.has_issue else (request.queries, request.entities)
        return self._with_hints(rewrite(issue, *hints), (), wanted, None)

    def _with_hints(
        self,
        query: Query,
        phrases: Sequence[str],
        wanted: Sequence[int],
        lifts: Lifts | None,
    ) -> Ranking:
        ranking = self._ranked(query, phrases, wanted, lifts)
        if Part.HINT not in query.queries:
            return ranking
        given = rewrite(query.issue, self.request.queries, self.request.entities)
        hinters = {
            "the caller's": Part.HINT in given.queries,
            "the LLM's": given.lines != query.lines,
        }
        whose = " or ".join(hinter for hinter, has_given in hinters.items() if has_given)
        unhinted = self._ranked(rewrite(query.issue), (), wanted, lifts)
        return unhinted.with_hints(ranking, whose)

    def _ranked(
        self,
        query: Query,
        phrases: Sequence[str],
        wanted: Sequence[int],
        lifts: Lifts | None,
    ) -> Ranking:
        corpus = self.corpus
        nearest = self.own.nearest(corpus.snapshot, query, phrases, self.progress)
        parts = self.history, self.suite, self.eligible
        return self.ranker.rank(Context.of(corpus, query, *parts, nearest, wanted, lifts))

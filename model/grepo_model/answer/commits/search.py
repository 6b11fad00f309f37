"""From a ranking of functions to one of commits."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np

from grepo_indexer.git.repository import Repository
from grepo_indexer.history.blame.edits import EditReader, Past
from grepo_indexer.history.blame.ignored import ignored_commits
from grepo_indexer.history.commits.messages import Messages
from grepo_indexer.history.diffs.moves import Place
from grepo_indexer.languages.parsed import Kind
from grepo_model.answer.commits.candidates import (
    Candidate,
    Touch,
    from_timeline,
    from_touches,
    touches_of,
)
from grepo_model.answer.commits.chances import chances
from grepo_model.answer.commits.columns import IssueWords, Period, columns_of
from grepo_model.answer.commits.hunks import hunk_of
from grepo_model.answer.commits.reasons import RegressionReasons
from grepo_model.answer.commits.regressions import reads_like_regression
from grepo_model.answer.commits.suspects import Suspect, in_best_files, suspects_of
from grepo_model.answer.excerpts import SCORE_DIGITS
from grepo_model.ranking.ranked import Ranking
from grepo_model.ranking.search import Search
from grepo_model.results import Localization, SuspectCommit
from grepo_model.retrieval.past.query_history import QueryHistory
from grepo_model.signals.evidence import Evidence

MOST_COMMITS = 5
_MOST_FUNCTIONS = 5
_MOST_HUNKS = 2
_SHORT_HISTORY = 50  # Commits. Their diffs take so little that every query reads them.


@dataclass(frozen=True)
class Findings:
    candidates: list[Candidate]
    period: Period
    texts: dict[Place, bytes] = field(default_factory=dict)  # Of the suspects that were traced.
    notes: tuple[str, ...] = ()


class CommitSearch:
    """Most queries use only the history in memory. Diffs are read where the commits are shown."""

    def __init__(self, repository: Repository) -> None:
        self._repository, self._reader = repository, EditReader(repository)

    def added_to(
        self, found: Localization, search: Search, ranking: Ranking, deadline: float
    ) -> Localization:
        subgraph, history = ranking.hinted or ranking.subgraph, search.history
        if subgraph is None or found.commit is None:
            return found
        evidence, asked = subgraph.evidence, search.request.commits
        is_regression = history.good is not None or reads_like_regression(search.query.issue)
        is_shown = is_regression if asked is None else asked
        findings = None
        if is_shown or (asked is None and _is_short(history)):
            with suppress(TimeoutError):
                findings = self.from_diffs(ranking, evidence, is_regression, deadline)
        if findings is None:
            late = "there was no time to read the commits' diffs, so they are rough: ask again"
            findings = replace(self.from_history(ranking, history, is_regression), notes=(late,))
        words = IssueWords.of(evidence.matches, search.query.issue.text)
        ranked = _ranked(findings, words)
        commits = tuple(self._commit(*it, words, is_shown) for it in ranked[:MOST_COMMITS])
        if history.good and findings.texts:
            reasons = RegressionReasons(self._repository, history.good, findings.texts, ranked)
            found = replace(found, results=tuple(map(reasons.corrected, found.results)))
        return replace(
            found,
            commits=commits,
            show_commits=is_shown,
            notes=found.notes + (findings.notes if is_shown else ()),
        )

    def from_history(
        self, ranking: Ranking, history: QueryHistory, is_regression: bool
    ) -> Findings:
        timeline, good = history.timeline, history.good
        ignored = ignored_commits(self._repository, ranking.snapshot.listing)
        candidates = from_timeline(timeline, _suspects(ranking, history), ignored)
        if good and history.given:
            candidates = [one for one in candidates if one.age < good.revision.distance]
        now = int(timeline.window.times[:1].sum())
        good_age = good.revision.distance if good else None
        return Findings(candidates, Period(now, is_regression, good_age))

    def from_diffs(
        self, ranking: Ranking, evidence: Evidence, is_regression: bool, deadline: float = math.inf
    ) -> Findings:
        history, listing = evidence.history, ranking.snapshot.listing
        assert listing.commit
        suspects, moves = in_best_files(_suspects(ranking, history)), history.timeline.uncommitted
        places = [(it.place in moves and moves[it.place].origin) or it.place for it in suspects]
        given = history.given.revision.commit if history.given else None
        past = self._reader.read(listing.commit, places, given, deadline)
        ignored = ignored_commits(self._repository, listing)
        evidence.sources.load(suspect.place.path for suspect in suspects)
        touches: list[Touch] = []
        texts = {}
        for suspect, place in zip(suspects, places, strict=True):
            text = "\n".join(["", *evidence.sources.of_node(suspect.node).values()]).encode()
            touches += touches_of(suspect, text, past.edits[place], ignored)
            texts[suspect.place] = text
        candidates = from_touches(touches, Messages(self._repository).read_alone)
        period = _period(history, past.ancestry.times, is_regression)
        return Findings(candidates, period, texts, tuple(_notes(past, history)))

    def _commit(
        self, candidate: Candidate, score: float, words: IssueWords, is_shown: bool
    ) -> SuspectCommit:
        commit, touches = candidate.commit(), candidate.touches[:_MOST_FUNCTIONS]
        names = tuple("::".join(touch.suspect.place).removesuffix("::") for touch in touches)
        with self._repository.blobs() as blobs:
            hunks = tuple(
                hunk
                for name, touch in zip(names, touches[: _MOST_HUNKS * is_shown], strict=False)
                if touch.edit and (hunk := hunk_of(name, touch.edit, words, blobs))
            )
        score = round(score, SCORE_DIGITS)
        return SuspectCommit(commit.id, commit.subject, commit.date, score, names, hunks)


def _is_short(history: QueryHistory) -> bool:
    """Whether the window holds all of it. A single commit needs no diff."""
    records = history.timeline.window.records
    if not 1 < len(records) <= _SHORT_HISTORY or records[-1].parent:
        return False
    return sum(1 + len(record.commit().merged) for record in records) <= _SHORT_HISTORY


def _suspects(ranking: Ranking, history: QueryHistory) -> list[Suspect]:
    """A function that is the same as in a revision given as good has no commit to blame."""
    suspects = suspects_of(ranking)
    if not (good := history.given):
        return suspects
    changed, kinds = good.changed | good.unsure, ranking.snapshot.kinds
    return [it for it in suspects if it.node in changed or kinds[it.node] != Kind.FUNCTION]


def _period(history: QueryHistory, times: list[int], is_regression: bool) -> Period:
    good, reported = history.good, history.reported() if is_regression else None
    good_age = good.revision.distance if good and not history.given else None
    age = reported.revision.distance if reported else 0
    # Two releases of one branch leave the line together, and what broke it was backported.
    age = age if not good or age < good.revision.distance else 0
    return Period(sum(times[:1]), is_regression, good_age, age)


def _notes(past: Past, history: QueryHistory) -> Iterator[str]:
    if past.lacks_versions and not (history.given and history.given.unsure):  # It has a note too.
        yield "this partial clone lacks earlier versions of the suspects, so commits may be missing"
    if past.ancestry.is_shallow:
        yield "this shallow clone may lack the commit that broke it: `git fetch --unshallow`"


def _ranked(findings: Findings, words: IssueWords) -> list[tuple[Candidate, float]]:
    """Ties go to the commit of the better suspect, and then to the later one."""
    if not (candidates := findings.candidates):
        return []
    scores = chances(columns_of(candidates, words, findings.period))
    return [(candidates[at], float(scores[at])) for at in np.argsort(-scores, kind="stable")]

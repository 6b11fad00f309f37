"""What earlier commits say of each function. With no history, every column is zero."""

import re
from typing import ClassVar

import numpy as np

from grepo_indexer.arrays import Bools, Floats, Ints, distinct, find, run_starts
from grepo_indexer.history.diffs.changes import How
from grepo_indexer.history.timeline import BULK
from grepo_indexer.terms import hash_term
from grepo_model.issue.reader import Part
from grepo_model.results import Reason
from grepo_model.retrieval.columns import Columns
from grepo_model.retrieval.matches import rarity, saturate
from grepo_model.signals import message_wording, regression_wording
from grepo_model.signals.base import Earlier, Signal, compress

_FIX_WORDS = ("fix", "bug", "bugfix", "hotfix", "regression", "crash")
_COMMIT_ID = re.compile(r"\b[0-9a-f]{7,64}\b")
# #1234, …/pull/1234, …/issues/1234
_TICKET = re.compile(r"(?:#|/pull/|/issues/)(\d{2,6})\b")
_SHORTEST_ID = 7
_FOCUSED_FUNCTIONS = 8  # A commit that writes more, or more files, counts less for each.
_FOCUSED_FILES = 3
_HALF_AGE = 50  # A commit of this age counts half, where recency matters.
_FAR_AGE = 2000
_FAR_DAYS = 5000
_RARE_IN_CODE = 4.0  # A keyword counts in full from this rarity on.
_USUAL_MESSAGE = 30  # Terms.
_PARTS = {"all": (), "title": (Part.TITLE, Part.HINT)}
# What it takes to be given as a reason.
_CLEAR_LIKENESS = 0.6
_FEWEST_FIXES = 3
_RECENT_AGE = 10
_LONG_HISTORY = 100


class History(Signal):
    FEATURES = (
        "history_size",
        *(f"last_{event}" for event in ("change", "change_days", "focused_change", "addition")),
        *(f"{what}{view}" for what in ("churn", "fixes") for view in ("", "_lately", "_of_file")),
        "churn_share",
        "churn_of_file_lately",
        *(f"{part}_commit{view}" for part in _PARTS for view in ("", "s", "s_of_file", "s_words")),
        "all_commit_lately",
        "all_commit_strength",
        "co_change",
        "cited_commit",
        "cited_ticket",
    )
    PRIOR_WEIGHTS: ClassVar = {
        "last_focused_change": 0.8,
        "churn_share": 0.3,
        "fixes": 0.2,
        "all_commit": 0.8,
        "all_commits_words": 0.8,
        "all_commits_of_file": 0.6,
        "title_commits_of_file": 0.6,
        "last_addition": 0.6,
        "co_change": 0.5,
        "cited_commit": 1.5,
    }

    def weigh(self, earlier: Earlier) -> Columns:
        columns = self.zeros()
        self._timeline = timeline = self.context.history.timeline
        window = timeline.window
        # A root commit adds everything, and so says as little as a clone of depth 1.
        count = len(window) - (len(window) > 0 and not window.records[-1].parent)
        rows = timeline.written & (timeline.ages < count)
        self._nodes, self._ages = timeline.nodes[rows], timeline.ages[rows]
        self.likeness = np.zeros(len(window))  # Of each commit to the issue, by age.
        if not len(self._nodes):
            return columns
        self._focus = np.minimum(_FOCUSED_FUNCTIONS / np.maximum(window.sizes, 1), 1)
        self._is_focused = window.sizes[self._ages] <= BULK
        self._lately = 1 / (1 + np.arange(len(window)) / _HALF_AGE)
        touches = distinct(self.snapshot.file_of[self._nodes] * len(window) + self._ages)
        self._files, self._file_ages = np.divmod(touches, len(window))
        files_per_commit = np.bincount(self._file_ages, minlength=len(window))
        self._file_focus = np.minimum(_FOCUSED_FILES / np.maximum(files_per_commit, 1), 1)
        self._is_fix = self._commits_with(_FIX_WORDS)
        self._is_cited = self._cited_commits()
        columns.fill("history_size", np.log1p(np.count_nonzero(window.sizes)) / 8)
        self._recency(columns, timeline.hows[rows])
        self._churn(columns, timeline.hows[rows] & How.EDITED > 0)
        self._messages(columns)
        _, share = earlier.standing()
        columns["co_change"] = compress(np.maximum(timeline.co_change(share), 0))
        tickets = self._commits_with(_TICKET.findall(self.query.issue.text))
        for column, commits in (("cited_commit", self._is_cited), ("cited_ticket", tickets)):
            columns[column] = np.minimum(self._per_node(commits * self._focus), 1)
        return columns

    def _recency(self, columns: Columns, hows: Ints) -> None:
        times = self._timeline.window.times
        by_age = _fade(np.arange(len(times)), _FAR_AGE)
        by_days = _fade(np.maximum(times[0] - times, 0) / 86400, _FAR_DAYS)
        columns["last_change"] = self._best(by_age)
        columns["last_change_days"] = self._best(by_days)
        columns["last_focused_change"] = self._best(by_age, self._is_focused)
        columns["last_addition"] = self._best(by_age, hows & How.ADDED > 0)

    def _churn(self, columns: Columns, edits: Bools) -> None:
        for what, commits in (("churn", np.ones(len(self._focus))), ("fixes", self._is_fix)):
            weights = commits * self._focus
            columns[what] = np.log1p(self._per_node(weights, edits)) / 2
            lately = self._per_node(weights * self._lately, edits)
            columns[f"{what}_lately"] = np.log1p(3 * lately) / 2
            columns[f"{what}_of_file"] = self._file_share(commits)
        columns["churn_share"] = np.sqrt(self.corpus.relative(self._per_node(self._focus)))
        columns["churn_of_file_lately"] = self._file_share(self._lately)

    def _messages(self, columns: Columns) -> None:
        """BM25 of the issue against each commit's message, and against all of a function's."""
        matches, window = self.matches, self._timeline.window
        positions, terms = find(window.terms, matches.hashes)
        keywords, terms = np.unique(terms, return_inverse=True)
        self._holds = np.zeros((len(window), len(keywords)), np.float32)
        self._holds[window.term_ages[positions], terms] = 1
        rarities = rarity(self._holds.sum(axis=0), len(window))
        rarities *= np.minimum(matches.rarity[keywords] / _RARE_IN_CODE, 1)
        gains = saturate(1.0, window.term_counts / max(float(window.term_counts.mean()), 1.0))
        nodes, word_gains = self._words_by_node()
        for part, parts in _PARTS.items():
            weights = matches.emphasis(*parts)[keywords] * rarities
            scores = self._holds @ weights * gains
            likeness = scores / max(float(scores.max()), 1e-9)
            best = columns[f"{part}_commit"] = self._best(likeness * np.sqrt(self._focus))
            together = self._per_node(likeness**3 / np.sqrt(np.maximum(window.sizes, 1)))
            columns[f"{part}_commits"] = np.sqrt(self.corpus.relative(together))
            columns[f"{part}_commits_of_file"] = self._file_share(likeness**3)
            words = np.zeros(len(self.snapshot))
            words[nodes] = word_gains @ weights
            columns[f"{part}_commits_words"] = self.corpus.relative(words)
            if part == "all":
                self.likeness = likeness
                self._terms, self._weights = matches.hashes[keywords], weights
                lately = likeness * np.sqrt(self._focus * self._lately)
                columns["all_commit_lately"] = self._best(lately)
                columns["all_commit_strength"] = np.log1p(best * scores.max()) / 4

    def _words_by_node(self) -> tuple[Ints, Floats]:
        """The nodes that focused commits wrote, and each keyword's gain in all their messages."""
        nodes, ages = self._nodes[self._is_focused], self._ages[self._is_focused]
        order = np.argsort(nodes, kind="stable")
        nodes, ages, starts = nodes[order], ages[order], run_starts(nodes[order])
        if not len(nodes):
            return nodes, self._holds[:0]
        sizes = np.maximum(self._timeline.window.term_counts, 1)
        weights = self._focus * np.sqrt(np.minimum(_USUAL_MESSAGE / sizes, 1))
        counts = np.add.reduceat((self._holds * weights[:, None].astype("f4"))[ages], starts)
        lengths = np.add.reduceat((self._focus * np.minimum(sizes, _USUAL_MESSAGE))[ages], starts)
        return nodes[starts], saturate(counts, (lengths / lengths.mean())[:, None])

    def _commits_with(self, words: tuple[str, ...] | list[str]) -> Bools:
        window = self._timeline.window
        wanted = np.unique(np.array(list(map(hash_term, words)), np.uint32))
        ages = window.term_ages[find(window.terms, wanted)[0]]
        return np.bincount(ages, minlength=len(window)) > 0

    def _cited_commits(self) -> Bools:
        cited = {text[:_SHORTEST_ID] for text in _COMMIT_ID.findall(self.query.issue.text)}
        records = self._timeline.window.records
        if not cited:
            return np.zeros(len(records), np.bool_)
        return np.array([record.id[:_SHORTEST_ID] in cited for record in records], np.bool_)

    def _per_node(self, by_commit: Floats | Bools, rows: Bools | slice = slice(None)) -> Floats:
        weights = by_commit[self._ages[rows]]
        return np.bincount(self._nodes[rows], weights, len(self.snapshot)).astype(float, copy=False)

    def _best(self, by_commit: Floats, rows: Bools | slice = slice(None)) -> Floats:
        best = np.zeros(len(self.snapshot))
        np.maximum.at(best, self._nodes[rows], by_commit[self._ages[rows]])
        return best

    def _file_share(self, by_commit: Floats | Bools) -> Floats:
        weights = (by_commit * self._file_focus)[self._file_ages]
        totals = np.bincount(self._files, weights, len(self.snapshot.files))
        return np.sqrt(self.corpus.relative_files(totals.astype(np.float64)))[self.snapshot.file_of]

    def notes(self, nodes: list[int]) -> list[str]:
        return regression_wording.notes(self.context.history, nodes, self.likeness)

    def reason(self, node: int) -> Reason | None:
        as_regression = regression_wording.reason(self.context.history, node, self.likeness)
        text = as_regression or self._evidence_for(node)
        return Reason("history", text) if text else None

    def _evidence_for(self, node: int) -> str | None:
        """The most telling of what the commits short of bulk say."""

        def named(age: int) -> str:
            return regression_wording.named(self._timeline.commit(age))

        ages = self._ages[self._nodes == node]
        if len(ages) and len(cited := ages[self._is_cited[ages]]):
            return f"changed in {named(cited[0])}, which the issue cites"
        ages = ages[self._timeline.window.sizes[ages] <= BULK]
        if not len(ages):
            return None
        alike = int(ages[np.argmax(self.likeness[ages])])
        if self.likeness[alike] >= _CLEAR_LIKENESS:
            weights = dict(zip(self._terms.tolist(), self._weights.tolist(), strict=True))
            if text := message_wording.like_the_issue(self._timeline.commit(alike), weights):
                return text
        # Any long branch holds some fix, and seldom one of this function.
        fixes = [
            age
            for age in ages[self._is_fix[ages]].tolist()
            if not message_wording.says_nothing(self._timeline.commit(age))
        ]
        if len(fixes) >= _FEWEST_FIXES:
            return f"changed in {len(fixes)} fixes, last in {named(fixes[0])}"
        if ages[0] < _RECENT_AGE and len(self._timeline.window) >= _LONG_HISTORY:
            return f"changed lately, in {named(ages[0])}"
        return None


def _fade(distances: Floats | Ints, far: int) -> Floats:
    return np.asarray(np.maximum(1 - np.log1p(distances) / np.log1p(far), 0))

"""What speaks for and against each commit."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from grepo_indexer.arrays import Floats, Ints, find
from grepo_indexer.terms import hash_term, tokenize_each
from grepo_model.answer.commits.candidates import Candidate, Touch
from grepo_model.retrieval.matches import Matches, rarity, saturate

# #1234, …/pull/1234
_TICKET = re.compile(r"(?:#|/pull/)(\d{2,6})\b")
# 1a2b3c4, …/commit/1a2b3c4; but not the revision of a link to a file, …/blob/1a2b3c4/io.py
_COMMIT_ID = re.compile(r"\b(?<!/blob/)(?<!/tree/)([0-9a-f]{7})[0-9a-f]{0,57}\b")
_WEEK = 7 * 86_400
_LEAST_SCORE = 1e-5
_LEAST_SHARE = 0.01  # A commit that only removed code wrote none of it.


@dataclass(frozen=True)
class IssueWords:
    text: str
    terms: Ints
    weights: Floats

    @classmethod
    def of(cls, matches: Matches, text: str) -> Self:
        return cls(text, matches.hashes, matches.weights)

    def weigh(self, texts: Sequence[str]) -> Floats:
        """The share of the issue's rare words that each text has."""
        terms, rows = tokenize_each(texts)
        shared: Floats = _holding(terms, rows, len(texts), self.terms) @ self.weights
        return shared / (float(self.weights.sum()) or 1)


@dataclass(frozen=True)
class Period:
    """When the bug may have come in. Ages are on the line of first parents."""

    now: int  # The time of the commit that is searched.
    is_regression: bool = False
    good_age: int | None = None  # Of the last commit that a version without the bug has.
    reported_age: int = 0  # Likewise, of the version that has it.


def columns_of(
    candidates: Sequence[Candidate], words: IssueWords, period: Period
) -> dict[str, Floats]:
    def suspicion(weight: Callable[[Touch], float]) -> Floats:
        sums = [sum(it.suspect.score * weight(it) for it in one.touches) for one in candidates]
        return np.array(sums, np.float64)

    total = suspicion(lambda _: 1) + _LEAST_SCORE
    columns = {
        "suspects": np.log(total),
        "best_suspect": np.log([one.touches[0].suspect.score + _LEAST_SCORE for one in candidates]),
        "changed_since": suspicion(lambda it: math.log1p(it.later)) / total,
        "added": suspicion(lambda it: it.is_addition) / total,
        **_of_time(candidates, period),
        **_of_messages(candidates, words),
    }
    if candidates[0].touches[0].edit:
        changed = [" ".join(word for it in one.touches for word in it.words) for one in candidates]
        columns["lines"] = np.log(suspicion(lambda it: it.share) / total + _LEAST_SHARE)
        columns["changed_words"] = _of_best(words.weigh(changed))
    return columns


def _of_time(candidates: Sequence[Candidate], period: Period) -> dict[str, Floats]:
    ages = np.array([one.age for one in candidates])
    times = np.array([one.time for one in candidates], np.float64)
    is_later = (ages < period.reported_age) & period.is_regression
    # What used to work was broken after the first commit.
    is_earlier = np.array([one.is_root and period.is_regression for one in candidates])
    is_earlier |= ages >= (np.inf if period.good_age is None else period.good_age)
    return {
        "weeks": np.log1p(np.maximum(period.now - times, 0) / _WEEK),
        "before_good": is_earlier * 1.0,
        "after_reported": is_later * 1.0,
    }


def _of_messages(candidates: Sequence[Candidate], words: IssueWords) -> dict[str, Floats]:
    """A word counts by how rare it is in the code, and among these messages."""
    count, lengths = len(candidates), np.array([len(one.terms) for one in candidates])
    terms = np.concatenate([one.terms for one in candidates])
    rows = np.repeat(np.arange(count), lengths)
    holds = _holding(terms, rows, count, words.terms)
    likeness = holds @ (words.weights * rarity(holds.sum(axis=0), count))
    likeness *= saturate(1.0, lengths / max(float(lengths.mean()), 1.0))
    tickets = np.unique(np.array(list(map(hash_term, _TICKET.findall(words.text))), np.uint32))
    cited = set(_COMMIT_ID.findall(words.text))
    return {
        "message": _of_best(likeness),
        "cited_ticket": _holding(terms, rows, count, tickets).max(axis=1, initial=0),
        "cited": np.array([one.id[:7] in cited for one in candidates], np.float64),
    }


def _of_best(values: Floats) -> Floats:
    return values / (float(values.max()) or 1)


def _holding(terms: Ints, rows: Ints, count: int, wanted: Ints) -> Floats:
    """Whether each of `count` rows has each of the wanted terms."""
    positions, which = find(terms, wanted)
    table = np.zeros((count, len(wanted)))
    table[rows[positions], which] = 1
    return table

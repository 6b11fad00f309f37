"""What speaks for and against each commit."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from grepo_indexer.arrays import Floats, Ints, find
from grepo_indexer.terms import hash_term, tokenize_each
from grepo_model.answer.commits.candidates import Candidate, Touch
from grepo_model.issue.reader import Part
from grepo_model.retrieval.matches import Matches, rarity, saturate

_CHORE_WORDS = re.findall(
    r"\w+",
    """format reformat black prettier lint flake pep style whitespace typo typing annotation mypy
    hint docstring doc documentation comment rename cleanup""",
)
# #1234, …/pull/1234
_TICKET = re.compile(r"(?:#|/pull/)(\d{2,6})\b")
_SHORTEST_ID = 7
_DAY = 86_400
_SOONEST_DAYS = 7
_TINY = 1e-3


@dataclass(frozen=True)
class IssueWords:
    text: str
    terms: Ints
    weights: Floats
    title_weights: Floats

    @classmethod
    def of(cls, matches: Matches, text: str) -> Self:
        in_title = matches.emphasis(Part.TITLE, Part.HINT) * matches.rarity
        return cls(text, matches.hashes, matches.weights, in_title)

    def weigh(self, texts: Sequence[str]) -> Floats:
        """The share of the issue's rare words that each text has."""
        terms, rows = tokenize_each(texts)
        shared: Floats = _holding(terms, rows, len(texts), self.terms) @ self.weights
        return shared / max(float(self.weights.sum()), _TINY)


@dataclass(frozen=True)
class Period:
    """When the bug may have come in. Ages are on the line of first parents."""

    now: int  # The time of the commit that is searched.
    is_regression: bool = False
    good_age: int | None = None  # Of the last commit that a version without the bug has.
    reported_age: int = 0  # Likewise, of the version that has it,
    reported_time: int = 0  # and that commit's time.


def columns_of(
    candidates: Sequence[Candidate], words: IssueWords, period: Period
) -> dict[str, Floats]:
    def suspicion(weight: Callable[[Touch], float]) -> Floats:
        sums = [sum(it.suspect.score * weight(it) for it in one.touches) for one in candidates]
        return np.array(sums, np.float64)

    total = suspicion(lambda _: 1) + _TINY / 100
    ages = np.array([one.age for one in candidates])
    is_later = ages < period.reported_age
    is_earlier = ages >= (np.inf if period.good_age is None else period.good_age)
    is_earlier |= np.array([one.is_root and period.is_regression for one in candidates])
    ends = np.where(is_later, period.now, period.reported_time or period.now)
    times = np.array([one.time for one in candidates], np.float64)
    days = np.log1p(np.maximum(ends - times, 0) / _DAY / _SOONEST_DAYS)
    columns = {
        "suspects": np.log(total),
        "best_suspect": np.log([one.touches[0].suspect.score + _TINY / 100 for one in candidates]),
        "changed_since": suspicion(lambda it: float(np.log1p(it.later))) / total,
        "added": suspicion(lambda it: it.is_addition) / total,
        "breadth": np.log1p([one.breadth for one in candidates]),
        "days": days,
        "days_if_regression": (days - days.mean()) * period.is_regression,
        "after_reported": is_later * 1.0,
        "before_good": is_earlier * 1.0,
        **_of_messages(candidates, words),
    }
    if candidates[0].touches[0].edit:
        changed = [" ".join(word for it in one.touches for word in it.words) for one in candidates]
        shared = words.weigh(changed)
        columns["lines"] = np.log(suspicion(lambda it: it.share) / total + 0.01)
        columns["changed_words"] = shared / max(float(shared.max()), _TINY)
    return columns


def _of_messages(candidates: Sequence[Candidate], words: IssueWords) -> dict[str, Floats]:
    lengths = np.array([len(one.terms) for one in candidates])
    terms = np.concatenate([one.terms for one in candidates])
    rows = np.repeat(np.arange(len(candidates)), lengths)

    def has_any(wanted: Sequence[str]) -> Floats:
        hashes = np.unique(np.array(list(map(hash_term, wanted)), np.uint32))
        return np.asarray(_holding(terms, rows, len(candidates), hashes).any(axis=1), np.float64)

    holds = _holding(terms, rows, len(candidates), words.terms)
    holds *= rarity(holds.sum(axis=0), len(candidates)) / rarity(np.ones(1), len(candidates))
    holds *= saturate(1.0, lengths / max(float(lengths.mean()), 1.0))[:, None]
    likeness = holds @ words.weights
    return {
        "message": likeness / max(float(likeness.max()), _TINY),
        "message_share": np.sqrt(likeness / max(float(words.weights.sum()), _TINY)),
        "title": np.sqrt(holds @ words.title_weights / max(words.title_weights.sum(), _TINY)),
        "fix": has_any(["fix"]),
        "chore": has_any(_CHORE_WORDS),
        "cited_ticket": has_any(_TICKET.findall(words.text)),
        "cited": np.array([one.id[:_SHORTEST_ID] in words.text for one in candidates], np.float64),
    }


def _holding(terms: Ints, rows: Ints, count: int, wanted: Ints) -> Floats:
    """Whether each of `count` rows has each of the wanted terms."""
    positions, which = find(terms, wanted)
    table = np.zeros((count, len(wanted)))
    table[rows[positions], which] = 1
    return table

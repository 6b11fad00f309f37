"""Issues that are likely one fault: their suspects are alike, and so are their words."""

import math
import sys
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from grepo.triage.backlog.rows import Issue
from grepo_indexer.terms import tokenize
from grepo_model.issue.reader import read_issue
from grepo_model.issue.rewriter import rewrite
from grepo_model.results import Result

SUSPECTS = 10  # How many are compared.
# Cosines, measured by `benchmarks/duplicates.py`. Suspects alone would join all the different
# faults of one large function, and words alone all the issues about one feature.
_SUSPECTS_ALIKE = 0.8
_WORDS_ALIKE = 0.175
_TITLE_WEIGHT = 3
_UNSEEN_ISSUES = 20  # In a small backlog, a word that two issues share is still rare.
_Key = TypeVar("_Key")


@dataclass(frozen=True, slots=True, eq=False)
class _Entry:
    number: int
    issue: Issue
    suspect: str  # The first one's name.
    chances: dict[str, float]  # By suspect.


class Duplicates:
    """Each issue is compared with the first of each group, so that groups do not chain."""

    def __init__(self, backlog: Iterable[Issue]) -> None:
        self._issues, self._issues_with = 0, Counter[int]()
        for issue in backlog:
            self._issues += 1
            self._issues_with.update(_terms(issue.text))
        self._originals: dict[str, list[_Entry]] = defaultdict(list)  # By suspect.
        self._added = 0
        self._keywords: dict[_Entry, tuple[array[int], array[float]]] = {}  # With their weights.

    def add(self, issue: Issue, results: Sequence[Result]) -> int | None:
        """How many were added before the one that it likely repeats, if there is one."""
        chances = {sys.intern(f"{it.path}::{it.name}"): it.score for it in results[:SUSPECTS]}
        new = _Entry(self._added, issue, results[0].name if results else "", chances)
        self._added += 1
        best, likeness = None, _WORDS_ALIKE
        for other in self._originals[next(iter(chances), "")]:
            if _cosine(chances, other.chances) >= _SUSPECTS_ALIKE:
                words = _cosine(self._words(new), self._words(other))
                if words > likeness:
                    best, likeness = other.number, words
        if best is None:
            for suspect in chances:
                self._originals[suspect].append(new)
        return best

    def _words(self, entry: _Entry) -> dict[int, float]:
        """Most issues are never asked for theirs. The others' are kept small."""
        if entry not in self._keywords:
            words = self._read_words(entry)
            self._keywords[entry] = array("L", words), array("f", words.values())
        return dict(zip(*self._keywords[entry], strict=True))

    def _read_words(self, entry: _Entry) -> dict[int, float]:
        """Its keywords, which leave out a template's text and lists of versions.

        Two titles that share only the suspect's name say no more than the suspects did.
        """
        issue, issues = entry.issue, self._issues + _UNSEEN_ISSUES
        in_title = _terms(issue.title) - _terms(entry.suspect)
        return {
            term: math.log(issues / max(self._issues_with[term], 1))
            * (_TITLE_WEIGHT if term in in_title else 1)
            for term in rewrite(read_issue(issue.text)).keywords
        }


def _terms(text: str) -> set[int]:
    return set(tokenize(text.encode(errors="replace")).terms.tolist())


def _cosine(one: Mapping[_Key, float], other: Mapping[_Key, float]) -> float:
    product = sum(one[key] * other[key] for key in one.keys() & other.keys())
    return product and product / (math.hypot(*one.values()) * math.hypot(*other.values()))

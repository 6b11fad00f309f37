"""A result's focus lines: the likeliest that ran, else those pointed at and the likeliest."""

from collections.abc import Mapping

import numpy as np

from grepo_indexer.arrays import find
from grepo_indexer.languages import Language
from grepo_indexer.languages.parsed import Kind
from grepo_indexer.terms import tokenize_each
from grepo_model.answer.excerpts import FOCUS_LINES
from grepo_model.answer.lines.features import IssueWords, line_features
from grepo_model.answer.lines.learned import likely_lines
from grepo_model.answer.run_reasons import suspect_lines
from grepo_model.ranking.ranked import Ranking
from grepo_model.retrieval.matches import Matches
from grepo_model.signals.evidence import Evidence

_PROSE_WEIGHT = 0.3  # A docstring shares many words with an issue, and is seldom what is wrong.


class Focus:
    """For one answer."""

    def __init__(self) -> None:
        self._words: dict[int, IssueWords] = {}  # Each group of failures has a query of its own.

    def lines(self, ranking: Ranking, node: int, lines: Mapping[int, str]) -> list[int]:
        """Some of the node's `lines`, best first."""
        subgraph, snapshot = ranking.hinted or ranking.subgraph, ranking.snapshot
        assert subgraph is not None
        suspects = suspect_lines(ranking.executions, node)
        ran = {line: score for line, score in suspects.items() if line in lines}
        evidence, language, kind = subgraph.evidence, snapshot.language(node), snapshot.kinds[node]
        pointed = list(ran) or pointed_lines(evidence, node, lines)
        if kind != Kind.FUNCTION or not lines:
            return pointed or wordiest_lines(evidence.matches, language, lines, kind == Kind.CLASS)
        if (key := id(evidence.query)) not in self._words:
            self._words[key] = IssueWords(evidence.query)
        texts = list(lines.values())
        features = line_features(self._words[key], language, snapshot.names[node], texts)
        numbers, spans = np.array(list(lines)), snapshot.scope(node).spans
        return likely_lines(features, numbers, spans, () if ran else pointed, ran)


def pointed_lines(evidence: Evidence, node: int, lines: Mapping[int, str]) -> list[int]:
    """By a frame, a quotation or a link."""
    return [line for it in evidence.signals.values() for line in it.focus_lines(node, lines)]


def wordiest_lines(
    matches: Matches, language: Language, lines: Mapping[int, str], has_header: bool
) -> list[int]:
    """The lines with the most of the issue's rare words, best first."""
    weights = matches.weights
    words, rows = tokenize_each(lines.values())
    hits, terms = find(words, matches.hashes)
    held = np.zeros((len(lines), len(weights)), np.bool_)
    held[rows[hits], terms] = True
    scores = held @ weights
    texts = list(lines.values())
    is_aside = np.array(language.asides(texts), np.bool_)
    is_aside[: language.header_length(texts) if has_header else 0] = True
    scores[is_aside] *= _PROSE_WEIGHT
    numbers = list(lines)
    best = np.argsort(-scores, kind="stable")[:FOCUS_LINES]
    return [numbers[row] for row in best if scores[row] > scores[best[0]] / 2]

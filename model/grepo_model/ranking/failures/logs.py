"""From a runner's log to a ranking: each failure by its own words, and then their groups."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from grepo_indexer.languages.stacks import ReportedFailure
from grepo_model.ranking.failures.grouping import by_cause, representatives, together
from grepo_model.ranking.ranked import Group, Ranking

_LEAST_OVERLAP = 0.65  # Words spread suspicion more widely than a run does.
_WORD = re.compile(r"[^\W\d]\w*")


def rank_log(
    whole: Ranking, failures: Sequence[ReportedFailure], rank: Callable[[str], Ranking]
) -> Ranking:
    """`whole` is of all the text, with any prose. It stands if the failures have one cause."""
    chosen = representatives([set(_WORD.findall(failure.text)) for failure in failures])
    numbers = list(chosen)
    causes = [[0]]
    if len(numbers) > 1:
        rankings = [rank(failures[number].text) for number in numbers]
        causes = by_cause(list(map(_shares, rankings)), _LEAST_OVERLAP)
    groups = []
    for members in causes:
        ranking = whole if len(causes) == 1 else _mean([rankings[it] for it in members])
        own = [failures[it] for it in sorted(it for one in members for it in chosen[numbers[one]])]
        tests = dict.fromkeys(failure.test for failure in own if failure.test)
        message = next(filter(None, (failure.message for failure in own)), "")
        groups.append(Group(tuple(tests), message, ranking))
    return together(groups, whole)


def _shares(ranking: Ranking) -> dict[int, float]:
    shares = ranking.scores / max(float(ranking.scores.sum()), 1e-9)
    return dict(zip(ranking.nodes.tolist(), shares.tolist(), strict=True))


def _mean(rankings: list[Ranking]) -> Ranking:
    scores = np.zeros(len(rankings[0].snapshot))
    for ranking in rankings:
        scores[ranking.nodes] += ranking.scores / len(rankings)
    nodes = np.argsort(-scores, kind="stable")[: np.count_nonzero(scores)]
    others = tuple(filter(None, (ranking.subgraph for ranking in rankings[1:])))
    return replace(rankings[0], nodes=nodes, scores=scores[nodes], others=others)

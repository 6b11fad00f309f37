"""Failures that point at the same functions probably have one cause."""

from collections import Counter
from collections.abc import Mapping, Sequence, Set
from dataclasses import replace
from itertools import combinations
from typing import TypeVar

import numpy as np

from grepo_indexer.arrays import Floats
from grepo_model.ranking.ranked import Group, Ranking

MOST_RANKED = 12  # Each other failure joins the one that it is most like.
_LEAST_SHARE = 1e-5

Shares = Mapping[int, float]  # Of one failure's suspects. They add up to 1.
_T = TypeVar("_T")


def representatives(traits: Sequence[Set[_T]]) -> dict[int, list[int]]:
    """The failures that differ most, by their positions, each with all that it stands for."""

    def distances(one: Set[_T]) -> Floats:
        return np.array([len(one ^ other) / max(len(one | other), 1) for other in traits])

    rows = {0: distances(traits[0])}
    while len(rows) < MOST_RANKED and (apart := np.min(list(rows.values()), axis=0)).any():
        farthest = int(apart.argmax())
        rows[farthest] = distances(traits[farthest])
    nearest = np.array(list(rows))[np.argmin(list(rows.values()), axis=0)]
    return {number: np.flatnonzero(nearest == number).tolist() for number in sorted(rows)}


def by_cause(failures: Sequence[Shares], least_overlap: float) -> list[list[int]]:
    """Their positions. Two groups are joined while their suspects overlap that much."""
    groups = [[number] for number in range(len(failures))]
    overlaps = np.array([[overlap(one, other) for one in failures] for other in failures])
    while len(groups) > 1:
        pairs = combinations(range(len(groups)), 2)
        best, one, other = max(
            (overlaps[np.ix_(groups[a], groups[b])].mean(), a, b) for a, b in pairs
        )
        if best < least_overlap:
            break
        groups[one] = sorted(groups[one] + groups.pop(other))
    return groups


def overlap(one: Shares, other: Shares) -> float:
    """Bhattacharyya's coefficient."""
    return float(sum((share * other.get(node, 0)) ** 0.5 for node, share in one.items()))


def pooled(failures: Sequence[Shares]) -> dict[int, float]:
    """Logits for one cause of all. What only some of them suspect falls back."""
    nodes = sorted(set().union(*failures))
    shares = np.array([[failure.get(node, 0) for node in nodes] for failure in failures])
    return dict(zip(nodes, np.log(shares + _LEAST_SHARE).mean(axis=0).tolist(), strict=True))


def together(groups: Sequence[Group], whole: Ranking | None = None) -> Ranking:
    """Each node has its best score in any group, or the `whole`. The largest group is first.

    Each group's leader comes before the rest, and the sooner the more failures it would explain.
    """
    ordered = tuple(sorted(groups, key=lambda group: -len(group.tests)))
    scores: dict[int, float] = {}
    containers: dict[int, float] = {}
    rankings = [*filter(None, [whole]), *(group.ranking for group in ordered)]
    for ranking in rankings:
        for node, score in zip(ranking.nodes.tolist(), ranking.scores.tolist(), strict=True):
            scores[node] = max(score, scores.get(node, 0))
        for node, score in ranking.containers.items():
            containers[node] = max(score, containers.get(node, 0))
    explained: Counter[int] = Counter()
    for group in ordered:
        explained.update(dict.fromkeys(group.ranking.nodes[:1].tolist(), len(group.tests) or 1))
    by_score = sorted(
        scores, key=lambda it: (it not in explained, -scores[it] * (explained[it] or 1) ** 0.5)
    )
    return replace(
        rankings[0],
        nodes=np.array(by_score, np.int64),
        scores=np.array([scores[node] for node in by_score]),
        containers=containers,
        groups=ordered,
    )

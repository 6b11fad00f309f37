"""How much the candidates of two issues share, by how far apart the issues are (Appendix N)."""

from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from itertools import combinations, groupby
from random import Random
from statistics import fmean

from grepo_training.tasks.task import Task

LAGS = (1, 2, 5, 10)
_MOST_RANDOM_PAIRS = 2000  # Of each repository.

Sets = Mapping[Task, Set[str]]
Pairs = list[list[tuple[Task, Task]]]  # Those of each repository that has any.


def pairs_by_lag(tasks: Sequence[Task]) -> dict[str, Pairs]:
    """`tasks` are ordered by repository and then by time."""
    lines = [list(group) for _, group in groupby(tasks, key=lambda task: task.repo)]
    found = {
        str(lag): [list(zip(line, line[lag:], strict=False)) for line in lines] for lag in LAGS
    }
    found["any"] = [_any_two(line) for line in lines]
    return {lag: list(filter(None, pairs)) for lag, pairs in found.items() if any(pairs)}


def overlap(pairs: Pairs, sets: Sets) -> dict[str, float]:
    """Equation 19: how often two sets meet, and their Jaccard similarity."""
    return {
        "meet": _macro(pairs, lambda a, b: bool(sets[a] & sets[b])),
        "jaccard": _macro(
            pairs, lambda a, b: len(sets[a] & sets[b]) / max(len(sets[a] | sets[b]), 1)
        ),
    }


def case_share(pairs: Pairs, labels: Sets, candidates: Sets, anchors: Sets) -> float:
    """Equation 20: labels and candidates meet, though the anchors do not."""

    def is_case(a: Task, b: Task) -> bool:
        meets = [bool(sets[a] & sets[b]) for sets in (labels, candidates, anchors)]
        return meets == [True, True, False]

    return _macro(pairs, is_case)


def _macro(pairs: Iterable[list[tuple[Task, Task]]], of: Callable[[Task, Task], float]) -> float:
    """Each repository counts the same."""
    return fmean(fmean(of(*pair) for pair in own) for own in pairs)


def _any_two(line: list[Task]) -> list[tuple[Task, Task]]:
    if len(line) * (len(line) - 1) // 2 <= _MOST_RANDOM_PAIRS:
        return list(combinations(line, 2))
    random = Random(0)
    return [(a, b) for a, b in (random.sample(line, 2) for _ in range(_MOST_RANDOM_PAIRS))]

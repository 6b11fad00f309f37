"""How good one ranking is, and how sure a mean over tasks is."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from unicodedata import normalize

import numpy as np

ACCURACY_DEPTHS = (1, 5, 10)
HIT_DEPTHS = (1, 5, 10, 20)
METRICS = (
    *(f"function_acc@{k}" for k in ACCURACY_DEPTHS),
    *(f"file_acc@{k}" for k in ACCURACY_DEPTHS),
    "mrr",
    *(f"hit@{k}" for k in HIT_DEPTHS),
)
MISS = dict.fromkeys(METRICS, 0.0)
RESAMPLES = 2000
_SEED = 0


@dataclass(frozen=True, slots=True)
class Estimate:
    """A mean over tasks, with its 95% interval."""

    value: float
    low: float
    high: float


def score(ranked: Sequence[str], labels: Collection[str]) -> dict[str, float]:
    """Every metric of one task. Both hold `path::name` symbols, and there is at least one label."""
    # A predictions file is read with its accents composed, and git may hold a path either way.
    ranked, labels = ([normalize("NFC", symbol) for symbol in each] for each in (ranked, labels))
    functions = set(labels)
    files, ranked_files = set(_files(labels)), _files(ranked)
    values = (
        *(accuracy(ranked, functions, k) for k in ACCURACY_DEPTHS),
        *(accuracy(ranked_files, files, k) for k in ACCURACY_DEPTHS),
        reciprocal_rank(ranked, functions),
        *(recall(ranked, functions, k) for k in HIT_DEPTHS),
    )
    return dict(zip(METRICS, values, strict=True))


def accuracy(ranked: Sequence[str], labels: set[str], k: int) -> float:
    """1 if the top k hold every label, or are all labels."""
    return float(len(labels.intersection(ranked[:k])) == min(k, len(labels)))


def recall(ranked: Sequence[str], labels: set[str], k: int) -> float:
    return len(labels.intersection(ranked[:k])) / len(labels)


def reciprocal_rank(ranked: Sequence[str], labels: set[str]) -> float:
    return next((1 / rank for rank, symbol in enumerate(ranked, 1) if symbol in labels), 0.0)


def estimate(scores: Sequence[dict[str, float]]) -> dict[str, Estimate]:
    """A seeded percentile bootstrap over tasks. With no tasks, there are no estimates."""
    if not scores:
        return {}
    names = list(scores[0])
    table = np.array([[task[name] for name in names] for task in scores])
    random = np.random.default_rng(_SEED)
    means = [
        table[random.integers(len(table), size=len(table))].mean(axis=0) for _ in range(RESAMPLES)
    ]
    columns = np.column_stack([table.mean(axis=0), *np.quantile(means, [0.025, 0.975], axis=0)])
    rows = zip(names, columns.round(6).tolist(), strict=True)
    return {metric: Estimate(*row) for metric, row in rows}


def difference(
    first: Sequence[dict[str, float]], second: Sequence[dict[str, float]]
) -> dict[str, Estimate]:
    """The paired bootstrap of first minus second, which score the same tasks in the same order."""
    pairs = zip(first, second, strict=True)
    return estimate([{name: one[name] - other[name] for name in one} for one, other in pairs])


def _files(symbols: Iterable[str]) -> list[str]:
    """A file ranks where its first function does."""
    return list(dict.fromkeys(symbol.rpartition("::")[0] for symbol in symbols))

"""The chance that each commit brought the bug in."""

from collections.abc import Mapping

import numpy as np

from grepo_indexer.arrays import Floats

# The terms of the log-odds, from `benchmarks/commits.py fit` on training repositories: for commits
# that are known from history alone, and for those whose diffs were read.
WEIGHTS: dict[str, dict[str, float]] = {
    "history": {
        "bias": 0.14,
        "suspects": 1.08,
        "changed_since": -1.16,
        "added": 1.23,
        "weeks": -0.25,
        "message": 0.49,
        "cited_ticket": 0.45,
        "cited": 2.87,
        "before_good": -4.0,
    },
    "diffs": {
        "bias": 1.24,
        "suspects": 0.47,
        "best_suspect": 0.49,
        "changed_since": -1.08,
        "lines": 0.45,
        "changed_words": 1.11,
        "weeks": -0.26,
        "message": 0.35,
        "cited_ticket": 0.5,
        "cited": 2.91,
        "before_good": -4.0,
        "after_reported": -2.0,
    },
}


def chances(columns: Mapping[str, Floats], weights: Mapping[str, float] | None = None) -> Floats:
    """One commit did it, or none of these did. So they add up to less than 1."""
    weights = weights or WEIGHTS["diffs" if "lines" in columns else "history"]
    terms = (weight * columns[name] for name, weight in weights.items() if name != "bias")
    odds = np.exp(weights["bias"] + np.sum(list(terms), axis=0))
    return np.asarray(odds / (1 + odds.sum()))

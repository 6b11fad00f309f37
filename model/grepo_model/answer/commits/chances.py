"""The chance that each commit brought the bug in."""

from collections.abc import Mapping

import numpy as np

from grepo_indexer.arrays import Floats

WEIGHTS: dict[str, dict[str, float]] = {
    "history": {
        "bias": 1.5,
        "suspects": 1,
        "days": -0.4,
        "message": 1,
        "before_good": -3,
        "cited": 4,
    },
    "diffs": {
        "bias": 2.5,
        "suspects": 1,
        "days": -0.4,
        "message": 1,
        "before_good": -3,
        "after_reported": -2,
        "cited": 4,
        "added": -1,
    },
}


def chances(columns: Mapping[str, Floats], weights: Mapping[str, float] | None = None) -> Floats:
    """One commit did it, or none of these did. So they add up to less than 1."""
    weights = weights or WEIGHTS["diffs" if "lines" in columns else "history"]
    terms = (weight * columns[name] for name, weight in weights.items() if name != "bias")
    odds = np.exp(weights["bias"] + np.sum(list(terms), axis=0))
    return np.asarray(odds / (1 + odds.sum()))

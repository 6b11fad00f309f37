"""The chance that the fix is here, against each of three reasons why it may not be."""

import math
from collections.abc import Mapping

PROBABLY = 0.5
# How often each is taken to happen. No set of tasks can tell, since all of those have a fix.
RATES = {"project": 0.15, "folder": 0.15, "question": 0.05}

# The terms of the log-odds, from `benchmarks/presence.py fit` on training repositories.
WEIGHTS: dict[str, dict[str, float]] = {
    "project": {
        "bias": 0.94,
        "size": -2.4,
        "in_paths": 1.84,
        "written_in_paths": 1.49,
        "best_match": 0.74,
        "repeated_lacking": -0.57,
        "rarity": -0.76,
        "title_rarity": -0.42,
        "title_words_held": 0.45,
        "title_words_lacking": -1.23,
        "identifiers_held": 1.32,
        "identifiers_lacking": -0.53,
        "pasted_identifiers_held": 0.83,
        "definitions_held": 0.99,
        "definitions_lacking": -1.1,
        "title_pairs_held": 0.34,
        "title_pairs_lacking": -1.03,
        "frames_held": 0.7,
        "paths_held": 0.84,
    },
    "folder": {"bias": 2.18, "best": 0.35, "functions": -0.19},
    "question": {
        "bias": 2.95,
        "title_asks": -3.0,
        "title_has_mark": -0.96,
        "title_complains": 1.72,
        "title_requests": 1.06,
        "prose_asks": -1.11,
        "prose_has_mark": -3.32,
        "prose_complains": 2.0,
        "prose_requests": 1.21,
        "has_failure": 1.33,
    },
}


def chance(model: str, columns: Mapping[str, float]) -> float:
    given = {**columns, "bias": 1.0}
    log_odds = sum(weight * given[name] for name, weight in WEIGHTS[model].items())
    return (1 + math.tanh(log_odds / 2)) / 2

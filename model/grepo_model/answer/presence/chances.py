"""The chance that the fix is here, against each of three reasons why it may not be."""

import math
from collections.abc import Mapping

PROBABLY = 0.5
# How often each is taken to happen. No set of tasks can tell, since all of those have a fix.
RATES = {"project": 0.15, "folder": 0.15, "question": 0.05}

# The terms of the log-odds, from `benchmarks/presence.py fit` on training repositories.
WEIGHTS: dict[str, dict[str, float]] = {
    "project": {
        "bias": 1.1,
        "size": -2.47,
        "in_paths": 1.93,
        "written_in_paths": 1.38,
        "best_match": 0.72,
        "repeated_lacking": -0.78,
        "rarity": -0.55,
        "title_rarity": -0.6,
        "title_words_held": 0.33,
        "title_words_lacking": -1.26,
        "identifiers_held": 1.17,
        "identifiers_lacking": -0.5,
        "pasted_identifiers_held": 0.63,
        "definitions_held": 1.19,
        "definitions_lacking": -0.99,
        "title_pairs_held": 0.5,
        "title_pairs_lacking": -1.04,
        "frames_held": 0.87,
        "paths_held": 0.59,
    },
    "folder": {"bias": 2.15, "best": 0.34, "functions": -0.2},
    "question": {
        "bias": 2.87,
        "title_asks": -2.66,
        "title_has_mark": -0.93,
        "title_complains": 1.68,
        "title_requests": 1.04,
        "prose_asks": -0.97,
        "prose_has_mark": -3.03,
        "prose_complains": 1.77,
        "prose_requests": 0.94,
        "has_failure": 1.25,
    },
}


def chance(model: str, columns: Mapping[str, float]) -> float:
    given = {**columns, "bias": 1.0}
    log_odds = sum(weight * given[name] for name, weight in WEIGHTS[model].items())
    return (1 + math.tanh(log_odds / 2)) / 2

"""The chance that a fix edits a text file."""

import math
from collections.abc import Mapping

# What a file needs to take the place of a function. Docs and data repeat much of any issue.
_LIKELY, _LIKELY_REPEATER = 0.08, 0.15

# The terms of the log-odds, from `benchmarks/text_files.py fit` on training repositories. A name
# and a quotation are often one piece of evidence, as in a frame, so each has a model of its own.
WEIGHTS: dict[str, dict[str, float]] = {
    "named": {  # Of 769 files, 185 were edited.
        "bias": -1.6,
        "settings": -1.3,
        "documentation": -0.3,
        "data": -2.7,
        "namesakes": -1.4,
        "named_in_title": 1.8,
        "named_in_words": 1.4,
        "named_with_folder": 0.6,
        "innermost": 1.3,
    },
    "quoted": {  # Of 5,478 files, 444 were edited.
        "bias": -3.7,
        "settings": 0.5,
        "documentation": -0.3,
        "data": -0.4,
        "aside": -0.7,
        "alone": 0.5,
        "whole_quote": 1.0,
        "quoted": 0.2,
        "pasted": 0.6,
        "written": 0.4,
        "name": 1.4,
        "name_in_title": 2.5,
    },
    "message": {  # Of 199 files, 38 were edited.
        "bias": -2.1,
        "repeater": -1.2,
        "whole_quote": 0.5,
        "quoted": 0.6,
    },
    "alike": {  # Of 14,202 files, 380 were edited.
        "bias": -4.4,
        "settings": 0.0,
        "documentation": -0.8,
        "data": 0.4,
        "aside": -0.6,
        "alone": 0.3,
        "shared_with_code": 0.7,
        "title_words": 2.7,
        "path_words": 3.7,
    },
}
_QUOTED = ("quoted", "pasted", "written", "name")


def models_for(columns: Mapping[str, float]) -> list[str]:
    applies = {
        "named": "namesakes" in columns,
        "quoted": any(map(columns.get, _QUOTED)),
        "message": columns.get("whole_quote"),
    }
    return [model for model in applies if applies[model]] or ["alike"]


def is_likely(columns: Mapping[str, float]) -> bool:
    return chance(columns) > (_LIKELY_REPEATER if columns["repeater"] else _LIKELY)


def chance(columns: Mapping[str, float]) -> float:
    """By the model that gives the highest."""
    given = {**columns, "bias": 1.0}
    log_odds = max(
        sum(weight * given.get(name, 0) for name, weight in WEIGHTS[model].items())
        for model in models_for(columns)
    )
    return 1 / (1 + math.exp(-log_odds))

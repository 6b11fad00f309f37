"""The chance that a fix edits a text file."""

import math
from collections.abc import Mapping

# What a file needs to take the place of a function. Docs and data repeat much of any issue.
_LIKELY, _LIKELY_REPEATER = 0.08, 0.2

# The terms of the log-odds, from `benchmarks/text_files.py fit` on training repositories. A name
# and a quotation are often one piece of evidence, as in a frame, so each has a model of its own.
WEIGHTS: dict[str, dict[str, float]] = {
    "named": {  # Of 797 files, 191 were edited.
        "bias": -1.5,
        "settings": -1.3,
        "documentation": -0.4,
        "data": -2.8,
        "namesakes": -1.4,
        "named_in_title": 1.9,
        "named_in_words": 1.4,
        "named_with_folder": 0.6,
        "innermost": 1.3,
    },
    "quoted": {  # Of 5,953 files, 456 were edited.
        "bias": -3.6,
        "settings": 0.3,
        "documentation": -0.5,
        "data": -0.5,
        "aside": -0.7,
        "alone": 0.4,
        "whole_quote": 1.1,
        "quoted": 0.3,
        "pasted": 0.6,
        "written": 0.3,
        "name": 1.3,
        "name_in_title": 2.4,
    },
    "message": {  # Of 195 files, 36 were edited.
        "bias": -2.1,
        "repeater": -1.2,
        "whole_quote": 0.8,
        "quoted": 0.6,
    },
    "alike": {  # Of 14,238 files, 378 were edited.
        "bias": -4.3,
        "settings": 0.0,
        "documentation": -0.9,
        "data": 0.2,
        "aside": -0.7,
        "alone": 0.2,
        "shared_with_code": 0.7,
        "title_words": 2.8,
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

"""The chance that a fix edits a text file."""

import math
from collections.abc import Mapping

LIKELY = 0.1  # What a file needs, to take the place of a function.

# The terms of the log-odds, from `benchmarks/text_files.py fit` on training repositories.
WEIGHTS = {
    "bias": 0.0,
    "program": 0.0,
    "markup": 0.0,
    "configuration": 0.0,
    "unknown": 0.0,
    "translation": 0.0,
    "documentation": 0.0,
    "data": 0.0,
    "record": 0.0,
    "secret": 0.0,
    "aside": 0.0,
    "size": 0.0,
    "alone": 0.0,
    "named": 0.0,
    "namesakes": 0.0,
    "named_in_title": 0.0,
    "named_in_words": 0.0,
    "named_with_folder": 0.0,
    "named_elsewhere": 0.0,
    "named_with_line": 0.0,
    "frame": 0.0,
    "innermost": 0.0,
    "whole_quote": 0.0,
    "quoted": 0.0,
    "pasted": 0.0,
    "written": 0.0,
    "name": 0.0,
    "name_in_title": 0.0,
    "shared_with_code": 0.0,
    "title_words": 0.0,
    "path_words": 0.0,
}


def chance(columns: Mapping[str, float]) -> float:
    terms = (WEIGHTS.get(name, 0) * value for name, value in columns.items())
    return 1 / (1 + math.exp(-math.fsum([WEIGHTS["bias"], *terms])))

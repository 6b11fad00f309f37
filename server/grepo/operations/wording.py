"""The text that every front end reads and writes."""

import re

from grepo_indexer.languages import suffix_pattern

# Shorter stages, such as parsing the files that were just saved, end before anyone could read them.
FEWEST_STEPS = 20
_SHORT_COMMIT = 12


def split_symbol(symbol: str) -> tuple[str, str]:
    """The path of `pkg/io.py::Reader.read`, `pkg/io.py:133` or `pkg/io.py`, and the rest."""
    found = re.match(rf"[^\0]+?{suffix_pattern()}(?=::|:\d{{1,9}}\Z|\Z)", symbol)
    return (found[0], symbol[found.end() :]) if found else ("", symbol)


def short(commit: str) -> str:
    return commit[:_SHORT_COMMIT]


def count(number: int, noun: str) -> str:
    plural = "es" if noun.endswith("s") else "s"
    return f"{number:,} {noun}{'' if number == 1 else plural}"


def cut_end(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"

"""The text that every front end reads and writes."""

import re
from collections.abc import Mapping

from grepo_indexer.languages import suffix_pattern

# Shorter stages, such as parsing the files that were just saved, end before anyone could read them.
FEWEST_STEPS = 20
_SHORT_COMMIT = 12
_MOST_LANGUAGES = 8
# :133, :133:9 with a column, :120-140, #L133 and #L120-L140
_LINES = re.compile(r"(?:(?<!:):|#L)(\d{1,9})(?::\d{1,9}|-L?(\d{1,9}))?\Z")


def split_symbol(symbol: str) -> tuple[str, str]:
    """The path of `pkg/io.py::Reader.read`, `pkg/io.py:133` or `pkg/io.py`, and the rest."""
    found = re.match(rf"[^\0]+?{suffix_pattern()}(?=::|\Z)", split_lines(symbol)[0])
    return (found[0], symbol[found.end() :]) if found else ("", symbol)


def split_lines(symbol: str) -> tuple[str, tuple[int, ...]]:
    """What comes before any lines; and the one line, or the first and last of a range."""
    found = _LINES.search(symbol)
    if found is None:
        return symbol, ()
    return symbol[: found.start()], tuple(int(line) for line in found.groups() if line)


def short(commit: str) -> str:
    return commit[:_SHORT_COMMIT]


def count(number: int, noun: str) -> str:
    plural = "es" if noun.endswith("s") else "s"
    return f"{number:,} {noun}{'' if number == 1 else plural}"


def by_language(files: Mapping[str, int]) -> str:
    """As in "python 1,200, go 35". Past the first few, the rest are added up."""
    named = [f"{language} {number:,}" for language, number in files.items()]
    rest = sum(list(files.values())[_MOST_LANGUAGES:])
    return ", ".join(named[:_MOST_LANGUAGES] + [f"others {rest:,}"] * (rest > 0))


def cut_end(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"

"""How much a result shows."""

from collections.abc import Mapping

from grepo_model.results import SourceLine

FOCUS_LINES = 3
SCORE_DIGITS = 4
_LONGEST_LINE = 160


def excerpt_of(lines: Mapping[int, str]) -> tuple[SourceLine, ...]:
    return tuple(SourceLine(at, cut(lines[at].strip(), _LONGEST_LINE)) for at in sorted(lines))


def cut(text: str, longest: int) -> str:
    return text if len(text) <= longest else text[: longest - 1] + "…"

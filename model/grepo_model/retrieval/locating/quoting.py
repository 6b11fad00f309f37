"""Text that the issue and the code both have, letter for letter."""

import re
from collections.abc import Mapping
from difflib import SequenceMatcher
from typing import NamedTuple

_PIECE = re.compile(r"\w+|[^\w\s]")
_WORD = re.compile(r"\w")
_MOST_MARKS = 4
_LONGEST_SHOWN = 80
_MOST_PIECES = 200


class Quote(NamedTuple):
    text: str  # As the code spells it.
    line: int
    words: int


def common_text(said: str, lines: Mapping[int, str]) -> Quote | None:
    """The longest stretch of one line of `said` that one line of code has, spaces and case apart.

    Of equal ones it is the last, since a docstring may quote the code below it.
    """
    best = None
    for text in said.split("\n"):
        wanted = [piece.lower() for piece in _PIECE.findall(text)[:_MOST_PIECES]]
        words = set(filter(_WORD.match, wanted))
        matcher = SequenceMatcher(b=wanted, autojunk=False)
        for number, line in lines.items():
            pieces = list(_PIECE.finditer(line))
            lowered = [piece[0].lower() for piece in pieces]
            if words.isdisjoint(lowered):
                continue
            matcher.set_seq1(lowered)
            start, _, length = matcher.find_longest_match()
            quote = _quote(pieces[start : start + length], number)
            if quote and (best is None or quote.words >= best.words):
                best = quote
    return best


def _quote(pieces: list[re.Match[str]], line: int) -> Quote | None:
    """From the first word to the last, and on to the quotes and brackets that those need."""
    words = [number for number, piece in enumerate(pieces) if _WORD.match(piece[0])]
    if not words:
        return None
    starts = range(words[0], max(words[0] - _MOST_MARKS, 0) - 1, -1)
    ends = range(words[-1], min(words[-1] + _MOST_MARKS + 1, len(pieces)))
    code = pieces[0].string
    texts = [code[pieces[start].start() : pieces[end].end()] for start in starts for end in ends]
    text = min(filter(_is_balanced, texts), key=len, default=texts[0])
    shown = text if len(text) <= _LONGEST_SHOWN else text[: _LONGEST_SHOWN - 1] + "…"
    return Quote(shown, line, len(words))


def _is_balanced(text: str) -> bool:
    brackets = all(text.count(left) == text.count(right) for left, right in ("()", "[]"))
    return brackets and text.count('"') % 2 == 0

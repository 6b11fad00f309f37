"""Keeps a syntax error in its line. After an unclosed bracket, a parser can lose all the rest.

Every byte keeps its place.
"""

import re
from collections.abc import Iterable, Iterator

from grepo_indexer.languages.common.assembling import Span

_CONFLICT_MARKER = re.compile(rb"^(?:[<>|]{7}(?: .*)?|={7})$", re.MULTILINE)
_INDENT = re.compile(rb"[ \t]*+")
_BLANKS = bytes(c if c == ord("\n") else ord(" ") for c in range(256))
_LOOKED_BACK = 8  # Open brackets, for the partner of a closing one.
_LONGEST_LINE = 400


def blanked(source: bytes, spans: Iterable[Span]) -> bytes:
    """With spaces in their place, and every line end kept."""
    text = bytearray(source)
    for start, end in spans:
        text[start:end] = text[start:end].translate(_BLANKS)
    return bytes(text)


def conflict_markers(source: bytes) -> list[Span]:
    return [found.span() for found in _CONFLICT_MARKER.finditer(source)]


def unmatched(source: bytes, brackets: list[int]) -> Iterator[Span]:
    """The lines whose bracket is never closed, and the closing brackets that close nothing.

    Of several that are open, one that starts a line closes that of a line as far in as itself.
    """
    opened: list[tuple[int, Span, int]] = []  # The closing bracket, the line, and its indent.
    for at in brackets:
        start = max(source.rfind(b"\n", max(at - _LONGEST_LINE, 0), at) + 1, at - _LONGEST_LINE)
        indent = _INDENT.match(source, start, at)
        assert indent
        if source[at] in b"({":
            line = start, at + len(source[at : at + _LONGEST_LINE].partition(b"\n")[0])
            opened.append((b")}"[source[at] == ord("{")], line, len(indent[0])))
            continue
        nearest = range(len(opened) - 1, max(len(opened) - _LOOKED_BACK, 0) - 1, -1)
        fitting = [depth for depth in nearest if opened[depth][0] == source[at]]
        if indent.end() == at:
            fitting = [it for it in fitting if opened[it][2] == len(indent[0])] or fitting
        if fitting:
            yield from (line for _, line, _ in opened[fitting[0] + 1 :])
            del opened[fitting[0] :]
        else:
            yield at, at + 1
    yield from (line for _, line, _ in opened)

"""Keeps a syntax error inside the statement that holds it.

After an unclosed bracket or quote, or a conflict marker, tree-sitter can lose the rest of the
file. Here those are blanked, and the statements are found without a parser. Every byte keeps
its offset.
"""

import re
from typing import NamedTuple

# "class Reader", "async def fetch"
HEADER = re.compile(rb"(?:(?P<def>(?:async[ \t]+)?def)|class)[ \t]+(?P<name>[\w\x80-\xff]+)")
_CONFLICT_MARKER = re.compile(rb"^(?:[<>|]{7}(?: .*)?|={7})$", re.MULTILINE)
_TEXT = re.compile(
    rb"""(?P<comment>\#.*)
    | (?P<long>\"\"\"|''') (?s:\\.?|(?!(?P=long)).)*+ (?P<closed>(?P=long))?
    | (?P<short>["']) (?:\\(?s:.)|(?!(?P=short)).)*+ (?P=short)?""",
    re.VERBOSE,
)
# The ends of `"""Half a docstring … def f():\n    """` and of `"""Half … query = """`.
_BEFORE_OPENING = re.compile(rb"(?:\):\s+|[=(] ?)[bfru]{0,2}...\Z")
# A word right after a closing quote shows that the quote was meant to open: `"""Reads a file.`
_PROSE = re.compile(rb"(?!(?:if|else|in|is|not|and|or|for)\b)[A-Za-z]")
_PUNCTUATION = re.compile(rb"[()\[\]{}]|\\?\n[ \t]*")
_LINE = re.compile(rb"^\f*(?P<indent>[ \t]*)(?P<code>\S(?:.*\S)?)", re.MULTILINE)
_BLANKS = bytes(c if c == ord("\n") else ord(" ") for c in range(256))


class Line(NamedTuple):
    """A logical line: its brackets, strings and backslashes may run over several."""

    indent: int
    start: int
    end: int


def repair(source: bytes) -> tuple[bytes, list[Line]]:
    """Source of the same length that is easier to parse, and its lines of code."""
    source = _CONFLICT_MARKER.sub(lambda marker: marker[0].translate(_BLANKS), source)
    source = _without_runaway_quotes(source)
    code = bytearray(without_text(source))
    repaired = bytearray(source)
    joined, unmatched = _match_brackets(bytes(code))
    for at in joined:
        code[at] = ord(" ")
    for at in unmatched:
        repaired[at] = ord(" ")
    return bytes(repaired), [
        Line(len(line["indent"].expandtabs()), *line.span("code")) for line in _LINE.finditer(code)
    ]


def without_text(source: bytes) -> bytes:
    """Comments become spaces, and strings a run of quotes."""
    return _TEXT.sub(_mask, source)


def _without_runaway_quotes(source: bytes) -> bytes:
    """Blanks the triple quote that was never closed, which turns the code after it inside out."""
    strings = [text for text in _TEXT.finditer(source) if text["long"]]
    for count, string in enumerate(strings):
        if not string["closed"] or _PROSE.match(source, string.end()):
            earlier = (text for text in strings[:count] if _BEFORE_OPENING.search(text[0][-80:]))
            start = next(earlier, string).start()
            return source[:start] + b"   " + source[start + 3 :]
    return source


def _mask(text: re.Match[bytes]) -> bytes:
    """Hides a comment or a string, so that a `def` in a docstring is no definition."""
    return (b" " if text["comment"] else b"'") * len(text[0])


def _match_brackets(code: bytes) -> tuple[list[int], list[int]]:
    """The line ends that do not end a statement, and the brackets that have no partner."""
    joined: list[int] = []
    unmatched: list[int] = []
    ends: list[int] = []
    opened: list[tuple[int, int]] = []  # A bracket, and how many line ends came before it.
    for mark in _PUNCTUATION.finditer(code):
        at, first = mark.start(), mark[0][:1]
        if first in b"([{":
            opened.append((at, len(ends)))
        elif first in b")]}":
            if opened:
                _, before = opened.pop()
                joined += ends[before:]
                del ends[before:]
            else:
                unmatched.append(at)
        elif HEADER.match(code, mark.end()):  # No bracket stays open over a definition.
            unmatched += [bracket for bracket, _ in opened]
            opened.clear()
        elif first == b"\\":
            joined.append(at + 1)
        else:
            ends.append(at)
    return joined, unmatched + [bracket for bracket, _ in opened]

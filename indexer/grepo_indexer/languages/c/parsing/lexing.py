"""Leaves only the code: no comment, string or directive. Every byte keeps its place."""

import re
from dataclasses import dataclass, field
from itertools import pairwise

from grepo_indexer.languages.common.assembling import Span
from grepo_indexer.languages.common.syntax.repair import blanked, conflict_markers, unmatched

# `// a` with the like lines under it, `/* a */`, `R"x(a)x"`, `"a"`, `'a'`
_LITERAL = re.compile(
    rb"/(?:/.*+(?:(?<=\\)\n.*+|\n[ \t]*+//.*+)*+|\*(?:[^*]++|\*(?!/))*+(?:\*/)?)"
    rb'|"(?:(?<=R")(?<![A-KM-TV-Z_]R")([^\s()\\"]{0,16})\((?s:.*?)(?:\)\1"|\Z)'
    rb'|(?:[^"\\\n]++|\\(?s:.))*+"?)'
    rb"|'(?:[^'\\\n]|\\.\w{0,8})'"
)
# `#define A 1`, with the lines that a backslash joins to it
_DIRECTIVE = re.compile(rb"#[ \t]*+(\w*+)[ \t]*+(.*+(?:(?<=\\)\n.*+)*+)")
_BRACKET = re.compile(rb"[(){}]")
_DEEPEST_CHOICE = 20  # Of conditions in conditions. Each is read once more.


@dataclass(slots=True)
class Lexed:
    code: bytes = b""
    comments: list[Span] = field(default_factory=list)
    strings: list[Span] = field(default_factory=list)
    includes: list[int] = field(default_factory=list)  # Where each one's file is named.
    defines: list[tuple[int, int, bytes]] = field(default_factory=list)  # `#`, name, all from it.
    clean: bool = True  # Whether the brackets pair up.


def lex(source: bytes) -> Lexed:
    lexed = Lexed()

    def without_literal(found: re.Match[bytes]) -> bytes:
        start, end = span = found.span()
        if source[start] == ord("/"):
            lexed.comments.append(span)
        elif end - start > 1:
            lexed.strings.append(span)
            return b'"%*s' % (end - start - 1, b'"')
        return b" " * (end - start)

    code = _without_directives(_LITERAL.sub(without_literal, source), lexed)
    if b"=======" in code:
        code = blanked(code, conflict_markers(code))
    if any(_left_open(code)):
        lexed.clean = False
        code = blanked(code, unmatched(code, [it.start() for it in _BRACKET.finditer(code)]))
    lexed.code = code
    return lexed


def _left_open(code: bytes | bytearray) -> tuple[int, int]:
    return code.count(b"{") - code.count(b"}"), code.count(b"(") - code.count(b")")


def _without_directives(text: bytes, lexed: Lexed) -> bytes:
    """Every branch of a condition stays, but for `#if 0` and those that `_choose` drops."""
    code = bytearray(text)
    conditions: list[list[int]] = []  # Where the branches of each open one start.
    dead_from, dead_depth = 0, 0
    for found in _DIRECTIVE.finditer(text):
        (start, end), (word, rest) = found.span(), found.groups()
        code[start:end] = b" " * (end - start)
        if word in (b"if", b"ifdef", b"ifndef"):
            conditions.append([end])
            if not dead_depth and rest.rstrip() == b"0":
                dead_from, dead_depth = end, len(conditions)
        elif word in (b"else", b"elif", b"elifdef", b"elifndef", b"endif") and conditions:
            if dead_depth == len(conditions):
                lexed.comments.append((dead_from, start))
                code[dead_from:start], dead_depth = b" " * (start - dead_from), 0
            conditions[-1].append(end)
            if word == b"endif":
                edges = conditions.pop()
                if len(edges) > 2 and len(conditions) < _DEEPEST_CHOICE:
                    _choose(code, edges)
        elif word == b"define" and not dead_depth:
            lexed.defines.append((start, found.start(2), rest.rstrip()))
        elif word in (b"include", b"include_next", b"import") and not dead_depth:
            lexed.includes.append(found.start(2))
    return bytes(code)


def _choose(code: bytearray, edges: list[int]) -> None:
    """Of branches that each open a bracket, or close one, a compiler sees only one: the first."""
    uneven = [(start, end) for start, end in pairwise(edges) if any(_left_open(code[start:end]))]
    for start, end in uneven[1:]:
        code[start:end] = b" " * (end - start)

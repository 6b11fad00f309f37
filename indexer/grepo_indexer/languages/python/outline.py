"""The text of each definition of a file, found without a parser.

A long history holds a hundred times the code of its snapshot, and almost all of it is repeated.
So a file is cut before every line that looks like a header, and only the pieces that a
neighbouring version lacks are read. The outline depends on the file alone, never on the neighbour.
"""

import re
import sys
from typing import NamedTuple

from grepo_indexer.languages.outline import Outline
from grepo_indexer.languages.parsed import Kind

_CUT = re.compile(rb"\n(?=[ \t\f]*+(?:def\b|class\b|@|async[ \t]++def\b))")
_HEADER = re.compile(
    rb"[ \t\f]*+(?:@|(?:(?P<def>(?:async[ \t]+)?def)|class)[ \t]+(?P<name>[\w\x80-\xff]+))"
)
# Runs on to the next bracket, line end or string that is never closed.
_NEXT_MARK = re.compile(
    rb"""(?: [^"'\#()\[\]{}\\\n]++ | \#[^\n]*+ | \\.?
    | \"\"\" (?:[^"\\]++|\\.|"(?!""))*+ \"\"\"  |  ''' (?:[^'\\]++|\\.|'(?!''))*+ '''
    | "(?!"") (?:[^"\\\n]++|\\.)*+ (?!\\)"?  |  '(?!'') (?:[^'\\\n]++|\\.)*+ (?!\\)'?
    | \( [^"'\#()\[\]{}]*+ \)
    )*+ (?: (?P<opening>[(\[{]) | (?P<closing>[)\]}]) | (?P<quote>\"\"\"|'''|["'])
    | (?P<line>\n (?:[ \t\f]*+\#[^\n]*+\n)*+ \f*+(?P<indent>[ \t]*+) (?!\#)) | \n | \Z )""",
    re.VERBOSE | re.DOTALL,
)
_CONTINUED = sys.maxsize  # The indent of text that goes on with the piece before.


class _Piece(NamedTuple):
    indent: int
    kind: Kind | None  # None for a decorator.
    name: str
    text: bytes
    outdents: tuple[tuple[int, bytes], ...]  # What follows the definition, further and further out.
    comments: bytes  # At the end. They belong where the next statement stands.
    left_open: bytes  # The brackets and the quote that the next piece starts inside.


def outline(source: bytes, neighbour: Outline | None = None) -> Outline:
    """`source` is as `normalize` gives it. Takes any text, and names what the parser would."""
    known = neighbour.pieces if neighbour else {}
    found = Outline({"": []}, {"": Kind.MODULE}, len(source))
    texts, kinds, pieces = found.texts, found.kinds, found.pieces
    # Each open scope's indent, its text, and the prefix of its members: None in a function.
    scopes: list[tuple[int, list[bytes], str | None]] = [(-1, texts[""], "")]
    target = texts[""]
    decorators: list[bytes] = []
    left_open = comments = b""
    for cut in _CUT.split(source):
        key = (left_open, cut) if left_open else cut
        piece = pieces[key] = known.get(key) or _read_piece(left_open, cut)
        indent, kind, name, text, outdents, next_comments, left_open = piece
        if indent != _CONTINUED:
            while scopes[-1][0] >= indent:
                scopes.pop()
            _, target, prefix = scopes[-1]
            if prefix is not None and kind is None:
                (decorators or target).append(comments)
                target = decorators
            elif prefix is not None and kind is not None:
                (decorators or target).append(comments)
                name = prefix + name
                target = texts.setdefault(name, [])
                target += decorators
                decorators.clear()
                kinds.setdefault(name, kind)
                scopes.append((indent, target, name + "." if kind is Kind.CLASS else None))
            else:
                target.append(comments)
        else:
            target.append(comments)
        target.append(text)
        for indent, text in outdents:
            while scopes[-1][0] >= indent:
                scopes.pop()
            target = scopes[-1][1]
            target.append(text)
        comments = next_comments
    texts[""] += [*decorators, comments]
    return found


def _read_piece(left_open: bytes, cut: bytes) -> _Piece:
    text = b"".join([b"\n" + line for line in map(bytes.rstrip, cut.split(b"\n")) if line])
    header = None if left_open.lstrip(b"(") else _HEADER.match(text, 1)
    if header and header["name"]:
        left_open = b""  # No bracket stays open over a definition.
    elif left_open:
        header = None
    indent = _width(text[1 : len(text) - len(text.lstrip())]) if header else _CONTINUED
    code = left_open + text
    starts = [(indent, len(left_open))]
    depth, quote, margin = 0, b"", min(indent + 1, _CONTINUED)
    for mark in _NEXT_MARK.finditer(code, 1 if header else 0):
        match mark.lastgroup:
            case "line" if not depth and (width := _width(mark["indent"])) < margin:
                starts.append((width, mark.start("line")))
                margin = width
            case "opening":
                depth += 1
            case "closing" if depth:
                depth -= 1
            case "quote":
                quote = mark["quote"]
                break
    end = len(code) if quote else _end_of_code(code, starts[-1][1])
    ends = [*(start for _, start in starts[1:]), end]
    (_, own), *outdents = (
        (width, code[start:stop]) for (width, start), stop in zip(starts, ends, strict=True)
    )
    name = (header["name"] or b"").decode(errors="replace") if header else ""
    kind = None if not header or not name else Kind.FUNCTION if header["def"] else Kind.CLASS
    return _Piece(
        indent, kind, name, own, tuple(outdents), code[end:], b"(" * min(depth, 50) + quote
    )


def _end_of_code(code: bytes, start: int) -> int:
    """Where the comment lines at the end begin."""
    end = len(code)
    while (line := code.rfind(b"\n", start, end)) >= 0 and code[line:end].lstrip()[:1] == b"#":
        end = line
    return end


def _width(indent: bytes) -> int:
    return len(indent) if b"\t" not in indent else len(indent.expandtabs())

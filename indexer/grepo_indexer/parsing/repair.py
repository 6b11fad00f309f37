"""Keeps a syntax error inside the definition that holds it.

After an unclosed bracket or a conflict marker, tree-sitter can lose the rest of the file or
nest it wrongly. Here the file is cut at each `def` and `class`, and the statements that do not
parse are blanked. Every byte keeps its offset.
"""

import re
from itertools import pairwise

from tree_sitter import Parser, Tree

# "    async def fetch", "@cache\nclass Reader"
_HEADER = re.compile(
    rb"^(?:[ \t]*@.*\n){0,20}(?P<indent>[ \t]*)"
    rb"(?P<header>(?:(?:async[ \t]+)?def|class)[ \t]+[\w\x80-\xff]+)[ \t]*[(:\[\n]",
    re.MULTILINE,
)
_CONFLICT_MARKER = re.compile(rb"^(?:[<>|]{7}(?: .*)?|={7})$", re.MULTILINE)
# Comments and strings, so that a `def` in a docstring is not taken for a definition.
_TEXT = re.compile(
    rb"""#.*|\"\"\"(?s:.*?)\"\"\"|'''(?s:.*?)'''|"(?:\\.|[^"\\\n])*+"?|'(?:\\.|[^'\\\n])*+'?"""
)
_BLANKS = bytes(c if c == ord("\n") else ord(" ") for c in range(256))
_BODY_ATTEMPTS = 8


def isolate_errors(source: bytes, tree: Tree, parser: Parser) -> bytes:
    """Source of the same length, in which every definition can be found."""
    code = _TEXT.sub(lambda text: _blank(text[0]), source)
    headers = list(_HEADER.finditer(code))
    if all(_is_intact(header, code, tree) for header in headers):
        return source
    source = _CONFLICT_MARKER.sub(lambda marker: _blank(marker[0]), source)
    bounds = [0, *(header.start() for header in headers), len(source)]
    pieces = []
    for header, (start, end) in zip([None, *headers], pairwise(bounds), strict=True):
        piece = source[start:end]
        if header is None:
            pieces.append(_longest_valid_start(piece, parser, b"") or _blank(piece))
        else:
            opening = b"if 1:\n" if header["indent"] else b""
            pieces.append(_longest_valid_start(piece, parser, opening) or _stub(piece, header))
    return b"".join(pieces)


def _is_intact(header: re.Match[bytes], code: bytes, tree: Tree) -> bool:
    """Whether tree-sitter found this definition, and ended it before the next one beside it."""
    node = tree.root_node.named_descendant_for_byte_range(*header.span("header"))
    if node is None or node.type not in ("function_definition", "class_definition"):
        return False
    inner = _HEADER.finditer(code, header.end(), node.end_byte)
    return all(len(other["indent"]) > len(header["indent"]) for other in inner)


def _longest_valid_start(piece: bytes, parser: Parser, opening: bytes) -> bytes | None:
    """The piece, blanked from the first line that does not parse."""
    end = len(piece)
    for _ in range(_BODY_ATTEMPTS):
        node = parser.parse(opening + piece[:end]).root_node
        if not node.has_error:
            return _pad(piece, end) if b":" in piece[:end] or end == len(piece) else None
        while broken := next((child for child in node.children if child.has_error), None):
            node = broken
        error = min(node.start_byte - len(opening), len(piece[:end].rstrip()))
        end = piece.rfind(b"\n", 0, max(error, 0))
        if end <= 0:
            break
    return None


def _stub(piece: bytes, header: re.Match[bytes]) -> bytes:
    """A definition with an empty body, for a piece of which nothing parses."""
    start = header.start("indent") - header.start()
    stub = (
        header["indent"] + header["header"] + (b":" if b"class" in header["header"][:5] else b"():")
    )
    end = start + len(stub)
    if b"\n" in piece[start:end] or end > len(piece):
        return _blank(piece)
    return _pad(_blank(piece[:start]) + stub + piece[end:], end)


def _pad(piece: bytes, end: int) -> bytes:
    return piece[:end] + _blank(piece[end:])


def _blank(text: bytes) -> bytes:
    return text.translate(_BLANKS)

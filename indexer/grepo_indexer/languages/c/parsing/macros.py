"""Takes out of tree-sitter's way the macros that stand where no name can."""

import re

from grepo_indexer.languages.c.parsing.layout import Layout
from grepo_indexer.languages.c.parsing.names import ROUND
from grepo_indexer.languages.parsed import Kind

# `API`, `INLINE(1)`, `_KIT_BEGIN_NAMESPACE`, `__always_inline`, `kit_constexpr`
_MACRO = (
    rb"(?:_*+[A-Z][A-Z\d_]{2,}+|\w*?_(?:inline|api|export|constexpr|noexcept|nodiscard|unused))\b"
    rb"(?: ?%s)?+" % ROUND
)
# What shows that the word before was no type: two more words, a keyword, or the end of the block
_DECLARATION = (
    rb"\s++(?:const\s++)?+(?:\w++(?:[\s*&]++[\w~]|\s*+(?:<|::))|[~}]|\Z"
    rb"|(?:public|protected|private|namespace|operator)\b|[A-Z][A-Z\d_]{2,}+\()"
)
_IN_DECLARATION = re.compile(
    rb"\)(?:\s*+(?:const|noexcept|override)\b)*+((?:\s*+%s)++)(?=\s*+(?:[{;:=]|->))"
    rb"|\b(%s)(?=%s)" % (_MACRO, _MACRO, _DECLARATION)
)
# Around the name in `class API Reader FINAL :`
_BEFORE_CLASS_NAME = re.compile(rb"\b(?:class|struct|union)\b((?:\s++%s){1,4})\s++$" % _MACRO)
_AFTER_CLASS_NAME = re.compile(rb"(\s++%s)" % _MACRO)
# `foreach (item, list) {` and `TRY {`, up to the space that can take a semicolon
_BEFORE_BLOCK = re.compile(
    rb"(\n[ \t]*+(?:(?!(?:if|for|while|switch|catch|return)\b)\w++ ?%s|[A-Z_]{3,}+))\s(?=\s*+\{)"
    % ROUND
)
_LARGEST_TABLE = 10_000  # Bytes. More is data, which calls nothing.


def parsable(layout: Layout) -> bytes:
    code = bytearray(layout.code)
    for start, end in layout.tables:
        if end - start > _LARGEST_TABLE:
            code[start + 1 : end - 1] = b" " * (end - start - 2)
    for one in layout.found:
        if "made" in one.flags and one.body:
            length = one.body[0] - one.span[0]
            code[one.span[0] : one.body[0]] = b"int f()".ljust(length)[:length]
        elif one.kind is Kind.CLASS:
            _blank(code, _BEFORE_CLASS_NAME.search(layout.code, one.span[0], one.name_span[0]))
            _blank(code, _AFTER_CLASS_NAME.match(layout.code, one.name_span[1]))
    code = code.replace(b"= {}", b"=  0")  # The grammar lacks this default of a parameter.
    at, text = 0, bytes(code)
    for start, end in [*layout.bodies, (len(text), len(text))]:
        for found in _IN_DECLARATION.finditer(text, at, start + 1):
            _blank(code, found)
        for found in _BEFORE_BLOCK.finditer(text, start, end):
            code[found.end(1)] = ord(";")
        at = end
    return bytes(code)


def _blank(code: bytearray, found: re.Match[bytes] | None) -> None:
    """Its last group."""
    if found:
        start, end = found.span(found.lastindex or 0)
        code[start:end] = b" " * (end - start)

"""A definition's header, from `def` or `class` to the colon that ends it."""

import re
from collections.abc import Sequence

from grepo_indexer.languages.python.parsing.repair import without_text

HEADER_STARTS = ("def ", "async def ", "class ")
_HEADER = re.compile(rb"^[^\S\n]*+(?:def|async def|class) ", re.MULTILINE)
_MARK = re.compile(rb"[][(){}]|:(?!=)")
# "f( a, b, )" -> "f(a, b)"
_PADDING = re.compile(r"(?<=[(\[{])\n|,?\n(?=[)\]}])")


def signature(lines: Sequence[str]) -> str:
    """As it is written, without its margin."""
    return "\n".join(_header(lines, comments=True))


def signature_on_one_line(lines: Sequence[str]) -> str:
    header = filter(None, (line.strip(" \t\\") for line in _header(lines, comments=False)))
    return _PADDING.sub("", "\n".join(header)).replace("\n", " ")


def header_length(lines: Sequence[str]) -> int:
    """In lines, with the decorators before it."""
    return _start(lines) + len(_header(lines, comments=True))


def _start(lines: Sequence[str]) -> int:
    """Outside strings where it can, since a decorator's may hold a line that starts so too."""
    source = _encoded(lines)
    found = _HEADER.match(source) or _HEADER.search(without_text(source)) or _HEADER.search(source)
    return source.count(b"\n", 0, found.start()) if found else 0


def _header(lines: Sequence[str], *, comments: bool) -> list[str]:
    start = _start(lines)
    margin = len(lines[start]) - len(lines[start].lstrip()) if lines else 0
    header = [line[:margin].lstrip() + line[margin:] for line in lines[start:]]
    source = _encoded(header)
    code, depth = without_text(source), 0
    for mark in _MARK.finditer(code):
        depth += (mark[0] in b"([{") - (mark[0] in b")]}")
        if mark[0] == b":" and depth == 0:
            source = source[: mark.start()]
            if not comments:  # They are spaces in `code`, and strings are not.
                source = bytes(
                    c if c == ord(" ") else s for s, c in zip(source, code, strict=False)
                )
            return source.decode(errors="surrogatepass").split("\n")
    return [line.strip() for line in header[:1]]


def _encoded(lines: Sequence[str]) -> bytes:
    return "\n".join(lines).encode(errors="surrogatepass")

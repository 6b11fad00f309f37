"""A definition's header, from `def` or `class` to the colon that ends it."""

import re
import tokenize
from collections.abc import Iterator, Sequence
from contextlib import suppress

HEADER_STARTS = ("def ", "async def ", "class ")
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
    """By tokens where it can, since a decorator's string may hold a line that starts so too."""
    starts = [n for n, line in enumerate(lines) if line.lstrip().startswith(HEADER_STARTS)]
    if starts and starts[0] > 0:
        for token in _tokens(lines):
            if token.string in ("def", "class") and token.start[0] - 1 in starts:
                return token.start[0] - 1
    return next(iter(starts), 0)


def _header(lines: Sequence[str], *, comments: bool) -> list[str]:
    start = _start(lines)
    margin = len(lines[start]) - len(lines[start].lstrip()) if lines else 0
    header = [line[:margin].lstrip() + line[margin:] for line in lines[start:]]
    depth = 0
    for token in _tokens(header):
        row, column = token.start
        depth += (token.string in ("(", "[", "{")) - (token.string in (")", "]", "}"))
        if token.type == tokenize.COMMENT and not comments:
            header[row - 1] = header[row - 1][:column]
        elif token.string == ":" and depth == 0:
            return [*header[: row - 1], header[row - 1][:column]]
    return [line.strip() for line in header[:1]]


def _tokens(lines: Sequence[str]) -> Iterator[tokenize.TokenInfo]:
    """Up to the first error."""
    with suppress(tokenize.TokenError, SyntaxError):
        yield from tokenize.generate_tokens((line + "\n" for line in lines).__next__)

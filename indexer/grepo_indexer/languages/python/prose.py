"""Docstrings, comments and imports, found in text without a parser."""

import re
from collections.abc import Iterator, Sequence

# The opening quotes and the first paragraph; the rest of a docstring would crowd out the body.
_DOCSTRING = re.compile(r"""(?<=:\n)\s*+[rRuU]?("{3}|'{3})\s*+(.*?)\1""", re.DOTALL)
_PARAGRAPH_END = re.compile(r"\n\s*\n")
# import os, from .io import (a, b), __all__ = ["a"], a docstring, # a comment
_ASIDE = re.compile(
    r"^[ \t]*+(?:(?:from \S++ )?import (?:\([^)]*+\)|(?:.*\\\n)*+.*+)"
    r"|__all__ \+?= [\[(][^\])]*+.|r?(\"{3}|'{3})(?s:.*?)\1)|(?:^|(?<=\s))#.*+",
    re.MULTILINE,
)


def in_docstrings(lines: Sequence[str]) -> Iterator[bool]:
    is_inside = False
    for line in lines:
        quotes = line.count('"""') + line.count("'''")
        yield is_inside or quotes > 0
        is_inside ^= quotes % 2 == 1


def bare_code(text: str) -> str:
    return "".join(_ASIDE.sub("", text).split())


def abridged(text: str, name: str) -> str:
    text = _DOCSTRING.sub(lambda found: _PARAGRAPH_END.split(found[2])[0], text, count=1)
    # "def read(self, size):" follows "Reader.read", so "(size):" is enough.
    header = rf"(?:async )?def {re.escape(name)}\(\s*+(?:(?:self|cls)\b,?\s*+)?"
    return re.sub(header, "(", text, count=1)

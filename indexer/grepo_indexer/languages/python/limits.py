"""Source that is not parsed: Python cannot decode it, or tree-sitter cannot cope with it."""

import re
import string

from grepo_indexer.languages.python.source import decode

# A tree takes up to 500 bytes for each word or mark. Code has one in every five bytes.
_MOST_TOKENS = 1_000_000
_MARKS = string.punctuation.replace("_", "").encode() + b"\n"
_AS_CLASSES = bytes(ord("." if c in _MARKS else " " if c in b" \t" else "a") for c in range(256))
# Tree-sitter's scanner overruns a buffer at 384 to 511 levels. CPython itself stops at 100.
_MOST_INDENTS = 350
_INDENT = re.compile(rb"\n((?:[ \t\f]++|\\\n)++)")
# From each line of a run of comments or lone backslashes, the scanner reads on to the run's end.
_MOST_REREAD_BYTES = 10**9  # Lines times bytes: about 4,000 lines of 60 characters.
_PASSED_OVER = re.compile(rb"(\n(?:\s*+(?:#.*+|\\$))++)|\n\s++", re.MULTILINE)
# From each operator that it cannot place, a query reads on to the next name.
_MOST_OPERATORS = 10_000
_OPERATORS = "".join(sorted(set(string.punctuation) - set("\"'#_"))).encode()
_AS_DASHES = bytes.maketrans(_OPERATORS, b"-" * len(_OPERATORS))
# A class's name is part of each of its members' names.
_LONGEST_NAME = 1_000
_LONG_NAME = re.compile(rb"class[ \t]++[\w\x80-\xff]{%d}" % (_LONGEST_NAME + 1))


def why_refused(data: bytes) -> str | None:
    """Of a file as it is saved."""
    if (source := decode(data)) is None:
        return "not in UTF-8 or a declared encoding, so Python refuses it: save it as UTF-8"
    return why_unparsable(source)


def why_unparsable(source: bytes) -> str | None:
    """Of source as `normalize` gives it."""
    if len(source) > _MOST_TOKENS and _count_tokens(source) > _MOST_TOKENS:
        return f"dense data, with more than {_MOST_TOKENS:,} words and marks"
    if _is_indented_too_much(source):
        return f"more than {_MOST_INDENTS} levels of indentation"
    if _LONG_NAME.search(source):
        return f"a class name of more than {_LONGEST_NAME:,} bytes"
    if len(source) > _MOST_OPERATORS and _has_operator_run(source):
        return f"more than {_MOST_OPERATORS:,} operators in a row"
    if _is_reread_too_much(source):
        return "thousands of comment lines in a row"
    return None


def _count_tokens(source: bytes) -> int:
    classes = source.translate(_AS_CLASSES)
    return classes.count(b".") + classes.count(b".a") + classes.count(b" a")


def _is_indented_too_much(source: bytes) -> bool:
    """With spaces alone, so many indents include a very wide one, which is quick to rule out."""
    signs = (b"\t", b"\f", b"\\\n", b" " * _MOST_INDENTS)
    is_possible = source.count(b"\n") > _MOST_INDENTS and any(sign in source for sign in signs)
    return is_possible and len(set(_INDENT.findall(source))) > _MOST_INDENTS


def _has_operator_run(source: bytes) -> bool:
    marks = source.replace(b"lambda", b"").replace(b"not", b"-").translate(_AS_DASHES, b" \t\n\f")
    return b"-" * (_MOST_OPERATORS + 1) in marks


def _is_reread_too_much(source: bytes) -> bool:
    if (source.count(b"#") + source.count(b"\\")) * len(source) <= _MOST_REREAD_BYTES:
        return False
    runs = _PASSED_OVER.findall(source)
    return sum((run.count(b"\n") - 1) * len(run) for run in runs) > _MOST_REREAD_BYTES

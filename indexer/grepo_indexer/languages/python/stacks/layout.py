"""Takes a traceback out of boxes and margins, and writes other tools' errors as CPython does."""

import re
from collections.abc import Iterator
from itertools import groupby
from textwrap import dedent

from grepo_indexer.languages.python.stacks.flattened import rows_of, unflattened
from grepo_indexer.languages.python.stacks.frames import BOX_TOP, frame_matches
from grepo_indexer.languages.stacks import WithoutPrefixes

_BOX_SIDES = ("│", "|")
_WRAPPED_PLACE = re.compile(r"(\S.{0,300}?\.py:\d{1,7}) ?in ?(\S++)")
_GROUP_TOP = re.compile(r"\+ Exception Group Traceback")
_PYTEST_ERROR = re.compile(r" ++E {3}")
# Twisted's brief form: Traceback: <class 'KeyError'>: 'size'
_TWISTED = re.compile(r"Traceback: <(?:class|type) '([\w.]{1,200}+)'>: ?(.*)")
# Sentry's Markdown: "### Exception 1", "**Type:** KeyError", "**Value:** 'size'"
_SENTRY_MARKDOWN = re.compile(
    r"^### Exception \d++\n++\*\*Type:\*\* ([\w.]++) *+\n(?:\*\*Handled:.*\n)?\*\*Value:\*\* (.*)",
    re.M,
)
# Sentry's page: "KeyError", and on the next line "'size'"
_SENTRY_PAGE = re.compile(
    r"^((?:[A-Z]++[a-z\d]++){2,}+|Exception)\n\n?(?!mechanism$|.*\.py in )(\S.*)", re.M
)
_SENTRY_FRAME = re.compile(r"\.py in [\w.<>]{1,200}+ at line \d")


def restored(lines: list[str], text: str, without_prefixes: WithoutPrefixes) -> list[str]:
    if "Traceback" in text:
        lines = [row for line in lines for row in rows_of(line)]
    lines = without_prefixes(lines)
    if "Exception Group" in text:  # Its margin of bars is a second prefix.
        lines = without_prefixes(lines)
    if " E   " in text:
        lines = list(_without_indent(lines))
    if "│" in text or "- Traceback" in text:
        lines = list(_out_of_boxes(lines))
    pieces = (piece for line in lines for piece in unflattened(line))
    return _with_plain_errors("\n".join(pieces)).split("\n")


def prefix(line: str) -> str:
    found = frame_matches(line)
    opening = found[0] if found else None
    if opening is None and "Traceback" in line:
        opening = BOX_TOP.search(line) or _GROUP_TOP.search(line)
    if opening is None:
        return ""
    before = line[: opening.start()].removesuffix("[")  # That opens Colab's link.
    if before.endswith(("(", '"', "'")):
        return ""
    if line.rstrip().endswith(_BOX_SIDES):
        before = before.rstrip().rstrip("│|")
    return before.rstrip()


def _without_indent(lines: list[str]) -> Iterator[str]:
    """Markdown takes indented lines for code, and pytest's marks count in the first column only."""
    for is_indented, run in groupby(lines, key=lambda line: not line[:1].strip()):
        rows = list(run)
        is_pytests = is_indented and any(map(_PYTEST_ERROR.match, rows))
        yield from dedent("\n".join(rows)).split("\n") if is_pytests else rows


def _out_of_boxes(lines: list[str]) -> Iterator[str]:
    """Rich draws a box, marks indents with bars and wraps a long path."""
    after_top = False
    for is_inside, run in groupby(lines, key=lambda line: line.lstrip().startswith(_BOX_SIDES)):
        rows = list(run)
        if not (is_inside and (after_top or "│" in rows[0])):  # A table has `|` too.
            after_top = bool(BOX_TOP.search(rows[-1]))
            yield from rows
            continue
        rows = [row.strip().strip("│|").replace("│", " ").rstrip() for row in rows]
        for _, paragraph in groupby(rows, key=bool):
            wrapped = list(paragraph)
            place = _WRAPPED_PLACE.fullmatch("".join(row.strip() for row in wrapped))
            yield from [f"{place[1]} in {place[2]}"] if place else wrapped


def _with_plain_errors(text: str) -> str:
    text = _TWISTED.sub(r"\1: \2", _SENTRY_MARKDOWN.sub(r"\1: \2", text))
    return _SENTRY_PAGE.sub(r"\1: \2", text) if _SENTRY_FRAME.search(text) else text

"""Gives a traceback its own lines again: out of quotes, wrapping, logs and boxes."""

import re
from collections.abc import Iterator
from itertools import groupby
from textwrap import dedent

from grepo_model.issue.flattened import rows_of, unflattened
from grepo_model.issue.frames import BOX_TOP, frame_matches
from grepo_model.issue.headers import with_plain_errors
from grepo_model.issue.wrapped import unwrapped

_DEEPEST_QUOTE = 4
_QUOTE = re.compile(r" {0,3}>>?(?: |$)")
_LONGEST_PREFIX = 200
_SAME_DIGITS = str.maketrans("123456789", "0" * 9)
_BOX_SIDES = ("│", "|")
_WRAPPED_PLACE = re.compile(r"(\S.{0,300}?\.py:\d{1,7}) ?in ?(\S++)")
_GROUP_TOP = re.compile(r"\+ Exception Group Traceback")
_PYTEST_ERROR = re.compile(r" ++E {3}")


def restored_lines(text: str) -> list[str]:
    lines = text.split("\n")
    if "> " in text:
        lines = _without_quote_marks(lines)
    if not any(sign in text.replace("\n", "") for sign in (".py", 'File "', "Traceback")):
        return lines
    if len(joined := list(unwrapped(lines))) < len(lines):
        lines = _without_quote_marks(joined)  # They may have been quoted first, and then wrapped.
    if "Traceback" in text:
        lines = [row for line in lines for row in rows_of(line)]
    lines = _without_prefixes(lines)
    if "Exception Group" in text:  # Its margin of bars is a second prefix.
        lines = _without_prefixes(lines)
    if " E   " in text:
        lines = list(_without_indent(lines))
    if "│" in text or "- Traceback" in text:
        lines = list(_out_of_boxes(lines))
    pieces = (piece for line in lines for piece in unflattened(line))
    return with_plain_errors("\n".join(pieces)).split("\n")


def _without_quote_marks(lines: list[str]) -> list[str]:
    """A `>` with none above or below it may be pytest's mark of the failing line."""
    for _ in range(_DEEPEST_QUOTE):
        marks = [None, *map(_QUOTE.match, lines), None]
        quoted = [
            (number, mark.end())
            for number, mark in enumerate(marks[1:-1])
            if mark and (marks[number] or marks[number + 2])
        ]
        if not quoted:
            break
        for number, end in quoted:
            lines[number] = lines[number][end:]
    return lines


def _without_prefixes(lines: list[str]) -> list[str]:
    """A prefix is what stands before a frame and, but for its digits, on the lines around it."""
    done = 0
    for number, line in enumerate(lines):
        if number < done or not (prefix := _prefix_of(line)):
            continue
        first, end, width = number, number + 1, len(prefix)
        while first > done and lines[first - 1][:width].translate(_SAME_DIGITS) == prefix:
            first -= 1
        while end < len(lines) and lines[end][:width].translate(_SAME_DIGITS) == prefix:
            end += 1
        if end - first > 1:
            rests = [line[width:] for line in lines[first:end]]
            is_spaced = not any(rest[:1].strip() for rest in rests)
            lines[first:end] = [rest[1:] for rest in rests] if is_spaced else rests
            done = end
    return lines


def _prefix_of(line: str) -> str:
    found = frame_matches(line)
    opening = found[0] if found else None
    if opening is None and "Traceback" in line:
        opening = BOX_TOP.search(line) or _GROUP_TOP.search(line)
    if opening is None or not 0 < opening.start() <= _LONGEST_PREFIX:
        return ""
    before = line[: opening.start()].removesuffix("[")  # That opens Colab's link.
    if before.endswith(("(", '"', "'")):
        return ""
    if line.rstrip().endswith(_BOX_SIDES):
        before = before.rstrip().rstrip("│|")
    return before.rstrip().translate(_SAME_DIGITS)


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

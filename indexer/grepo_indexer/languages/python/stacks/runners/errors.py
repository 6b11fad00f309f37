"""The error that a failure's report ends in."""

import re
from itertools import groupby, takewhile

CAPTURED = re.compile(r"-++ Captured \w.* -++$|Std(?:out|err):$")
FOR_SUBTESTS = re.compile(r"contains \d++ fail")  # Pytest fails their test once more.
_DOCTEST = "DocTestFailure"
_JOINTS = ("During handling of the above", "The above exception was")
_GROUP_MARGIN = "  | "


def before_output(lines: list[str]) -> list[str]:
    return list(takewhile(lambda line: not CAPTURED.match(line), lines))


def error_in(lines: list[str]) -> str:
    """Its first line, or "". Of a chain, the last error."""
    report = before_output(lines)
    if any(line.endswith(f": {_DOCTEST}") for line in report):  # Only its place says so.
        return _DOCTEST
    return _marked_error(report) or _error_under_frames(report)


def _marked_error(lines: list[str]) -> str:
    """Pytest marks it with `E`. A SyntaxError stands under its place, which is indented more."""
    runs = groupby(lines, key=lambda line: line == "E" or line.startswith("E   "))
    marked = [[line[1:] for line in run if line != "E"] for is_marked, run in runs if is_marked]
    last = marked[-1] if marked else []
    return min(last, key=lambda line: len(line) - len(line.lstrip()), default="").strip()


def _error_under_frames(lines: list[str]) -> str:
    """A message may quote another traceback, so only a chain's joint lets a later error count."""
    error, is_wanted, is_under_frame = "", True, False
    for line in lines:
        text = line.removeprefix(_GROUP_MARGIN)
        if text.startswith(_JOINTS):
            is_wanted = True
        elif text.startswith('  File "'):
            is_under_frame = is_wanted
        elif is_under_frame and text[:1].strip():
            error, is_wanted, is_under_frame = text, False, False
    return error

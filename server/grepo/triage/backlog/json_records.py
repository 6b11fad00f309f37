"""The objects of JSON Lines, of arrays, or of several arrays in a row, as `gh api` prints them."""

import json
import re
from collections.abc import Iterator

from grepo.triage.backlog.rows import Record, Unreadable
from grepo_model.issue.formats.exported import fields_of, records_in

# ",", "][", "// a comment", "```json". Joined files have a BOM at the start of each part, and DOS
# ends one with Ctrl-Z.
_BETWEEN = re.compile(r"(?:[\s,\[\]\ufeff\x1a]|(?:#|//|```).*+)*+")
# "{" alone on its line, as in an indented array
_OPENING = re.compile(r"\{[ \t]*+\n")
_MOST_ERRORS = 1000  # Python counts all the lines before each.


def json_records(text: str) -> Iterator[Record | Unreadable]:
    """An array is read item by item, so that damage costs only the item that it is in."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    decoder = json.JSONDecoder(strict=False)
    end = counted = errors = 0
    line = 1
    while (gap := _BETWEEN.match(text, end)) and (start := gap.end()) < len(text):
        line, counted = line + text.count("\n", counted, start), start
        try:
            value, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            if (errors := errors + 1) > _MOST_ERRORS:
                yield Unreadable(line, "too much is not JSON, so the rest is not read")
                return
            end = _after_damage(text, start)
            yield Unreadable(line, f"not JSON ({_cause(error)})")
            continue
        if not isinstance(value, dict) and text[start - 1 : start] in ("", "\n"):
            end = _after_damage(text, start)  # A line of a log may start with a number.
        for record in records_in(value):
            if isinstance(record, dict):
                yield Record(line, list(fields_of(record).items()))
            else:
                yield Unreadable(line, "not a JSON object")


def _after_damage(text: str, start: int) -> int:
    """The next line, or after an indented object, the next one that is indented alike."""
    if not _OPENING.match(text, start):
        found = text.find("\n", start)
    else:
        before = text[text.rfind("\n", 0, start) + 1 : start]
        found = text.find(f"\n{before[: len(before) - len(before.lstrip())]}{{", start)
    return len(text) if found < 0 else found


def _cause(error: Exception) -> str:
    if not isinstance(error, json.JSONDecodeError):
        return "too deeply nested, or a number is too long"
    return f"{error.msg.removesuffix(' at')} at line {error.lineno}, column {error.colno}"

"""An issue as a tracker exports it in JSON, as by `gh issue view --json title,body`."""

import json
import re
from typing import Any

from grepo_indexer.errors import InputError

TITLES = ("title", "summary")
BODIES = ("body", "description", "problem_statement")
_OF_A_LOG = re.compile(r"(?i)level|severity|timestamp|^time")
_SPACE = re.compile(r"[\s\ufeff]*+")


def refuse_several(text: str) -> None:
    """In a JSON array, in JSON Lines or in the reply to a search."""
    if (count := len(_issues(_values(text)))) > 1:
        raise InputError(f"this JSON holds {count:,} issues: give one at a time")


def out_of_export(text: str) -> str:
    values = _values(text)
    match values, _issues(values):
        case [str(body)], _:  # As from `jq .body`
            return body
        case _, [issue] if issue.keys() & BODIES:
            return "\n".join(_texts(issue, TITLES + BODIES))
    return text


def _values(text: str) -> list[Any]:
    """Empty, unless the whole text is JSON values."""
    values, at, decoder = [], 0, json.JSONDecoder()
    while (space := _SPACE.match(text, at)) and space.end() < len(text):
        try:
            value, at = decoder.raw_decode(text, space.end())
        except (ValueError, RecursionError):
            return []
        values.append(value)
    return values


def records_in(value: Any) -> list[Any]:
    """Those of an array or of the reply to a search, or else the value itself."""
    match value:
        case list(found) | {"items": list(found)} | {"issues": list(found)} | {"bugs": list(found)}:
            return found
    return [value]


def fields_of(record: dict[str, Any]) -> dict[str, Any]:
    """Jira keeps all but the key under "fields"."""
    return record | record["fields"] if isinstance(record.get("fields"), dict) else record


def _issues(values: list[Any]) -> list[dict[str, Any]]:
    records = [record for value in values for record in records_in(value)]
    if not all(isinstance(record, dict) for record in records):
        return []
    records = list(map(fields_of, records))
    return records if all(map(_is_issue, records)) else []


def _is_issue(record: dict[str, Any]) -> bool:
    """A record of a log may have a body too."""
    if _texts(record, TITLES):
        return True
    return bool(_texts(record, BODIES)) and not any(map(_OF_A_LOG.search, record))


def _texts(record: dict[str, Any], fields: tuple[str, ...]) -> list[str]:
    return [record[field] for field in fields if isinstance(record.get(field), str)]

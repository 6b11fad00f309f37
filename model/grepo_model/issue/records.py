"""Finds JSON objects and Python dicts in a text.

Unlike `json`, it takes a record that a log has cut short or mail has quoted, and it reads each
character once, however many brackets lead nowhere.
"""

import re
from collections.abc import Iterator
from typing import TypeAlias

from grepo_model.issue.escaped import unescaped

Value: TypeAlias = dict[str, "Value"] | list["Value"] | str | int | None

_DEEPEST = 50
_START = re.compile(r"""(?:\[[\s>]*+)?\{(?=[\s>]*+["'][^"'\n]{1,100}+["']\s*+:)""")
_TOKEN = re.compile(
    r"""[\s,:>]*+(?:(?P<opening>[\[{])|(?P<closing>[\]}])"""
    r"""|(?P<string>"(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+')"""
    r"""|(?P<number>\d{1,9}+)(?![\w.])|-?\d[\d.eE+-]*+|(?i:true|false|null|none)\b)"""
)


def records_in(text: str) -> Iterator[tuple[int, int, Value]]:
    """Each with its start and its end. Values that are no text or whole number are None."""
    end = 0
    while start := _START.search(text, end):
        record, end = _read(text, start.start())
        yield start.start(), end, record


def _read(text: str, at: int) -> tuple[Value, int]:
    whole: list[Value] = []
    unclosed = [("", whole)]

    def close() -> None:
        bracket, items = unclosed.pop()
        keys = (key if isinstance(key, str) else "" for key in items[::2])
        value = dict(zip(keys, items[1::2], strict=False)) if bracket == "{" else items
        unclosed[-1][1].append(value)

    while not whole and len(unclosed) < _DEEPEST and (token := _TOKEN.match(text, at)):
        at = token.end()
        if token["opening"]:
            unclosed.append((token["opening"], []))
        elif token["closing"]:
            close()
        elif token["string"]:
            unclosed[-1][1].append(unescaped(token["string"][1:-1]))
        else:
            unclosed[-1][1].append(int(token["number"]) if token["number"] else None)
    while not whole:
        close()
    return whole[0], at

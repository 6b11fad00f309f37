"""Finds JSON objects in a text, also as a program prints them with single quotes.

Unlike `json`, it takes a record that a log has cut short or mail has quoted, and it reads each
character once, however many brackets lead nowhere.
"""

import re
from collections.abc import Iterator
from typing import TypeAlias

Value: TypeAlias = dict[str, "Value"] | list["Value"] | str | int | None

_DEEPEST = 50
_ESCAPE = re.compile(r"\\(?:u([\da-fA-F]{4})|x([\da-fA-F]{2})|(.))")
_MEANINGS = {"n": "\n", "r": "\r", "t": "\t", **{mark: mark for mark in "\"'\\/"}}
_START = re.compile(r"""(?:\[[\s>]*+)?\{(?=[\s>]*+["'][^"'\n]{1,100}+["']\s*+:)""")
_TOKEN = re.compile(
    r"""[\s,:>]*+(?:(?P<opening>[\[{])|(?P<closing>[\]}])"""
    r"""|(?P<string>"(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+')"""
    r"""|(?P<number>\d{1,9}+)(?![\w.])|-?\d[\d.eE+-]*+|(?i:true|false|null|none)\b)"""
)


def unescaped(text: str) -> str:
    """Unlike `json.loads`, this takes a string that a log has cut short."""

    def meaning(escape: re.Match[str]) -> str:
        code = escape[1] or escape[2]
        return chr(int(code, 16)) if code else _MEANINGS.get(escape[3], escape[0])

    return _ESCAPE.sub(meaning, text)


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

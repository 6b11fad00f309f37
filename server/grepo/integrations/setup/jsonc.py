"""Editing JSON that may have comments and trailing commas, so that the rest stays as it was typed.

Both are blanked out first. What is left is plain JSON with the same offsets, for `json` to read.
"""

import json
import re
from functools import reduce
from typing import Any, NamedTuple

from grepo.integrations.setup.clients import SERVER, Entry
from grepo.integrations.setup.lists import Edit, edits

_STRING = r'"(?:[^"\\]|\\.)*"'
_COMMENT = r"//[^\r\n]*|/\*[\s\S]*?\*/"
_COMMENTS = re.compile(rf"{_STRING}|({_COMMENT})")
# The comma of `[1,]` and of `{"a": 1, }`, but not of `[,]`.
_TRAILING_COMMAS = re.compile(rf"{_STRING}|[\[{{,]\s*,|(,)(?=\s*[\]}}])")
_BETWEEN_VALUES = re.compile(r"[\s,:]*")
_REST_OF_LINE = re.compile(rf"(?:[ \t,]*(?:{_COMMENT}))*[ \t,]*")


class _Member(NamedTuple):
    key: str
    key_start: int
    start: int
    end: int


def parse(text: str) -> Any:
    plain = _plain(text)
    return json.loads(plain) if plain.strip() else {}


def merge(text: str, section: str, entry: Entry) -> str:
    """The text, with these keys set in our server's entry."""
    newline = found[0] if (found := re.search(r"\r\n?|\n", text)) else "\n"
    if not _plain(text).strip():
        text += newline if text and not text.endswith(newline) else ""
        return text + _format({section: {SERVER: entry}}, newline, "  ") + newline
    for key, value in entry.items():
        text = _set(text, [section, SERVER, key], value, newline)
    return text


def _plain(text: str) -> str:
    def blank(found: re.Match[str]) -> str:
        return re.sub(r"[^\r\n]", " ", found[0]) if found[1] else found[0]

    return _TRAILING_COMMAS.sub(blank, _COMMENTS.sub(blank, text))


def _members(plain: str, brace: int) -> list[_Member]:
    """Those of the object that opens at `brace`."""

    def skip(at: int) -> int:
        gap = _BETWEEN_VALUES.match(plain, at)
        assert gap
        return gap.end()

    read = json.JSONDecoder().raw_decode
    members, at = [], skip(brace + 1)
    while plain[at] != "}":
        key, key_end = read(plain, at)
        start = skip(key_end)
        members.append(_Member(key, at, start, read(plain, start)[1]))
        at = skip(members[-1].end)
    return members


def _set(text: str, keys: list[str], value: Any, newline: str) -> str:
    plain = _plain(text)
    indented = re.search(r'[\r\n]([ \t]+)"', text)
    step = indented[1] if indented else "  "
    start = end = plain.index("{")
    for depth, key in enumerate(keys):
        members = _members(plain, start)
        # Of two equal keys, clients read the last.
        if not (member := {member.key: member for member in members}.get(key)):
            for inner in reversed(keys[depth + 1 :]):
                value = {inner: value}
            if members:
                return _append(text, members[-1], key, value, newline, step)
            margin = newline + _indentation(text, start)
            close = plain.index("}", start)
            added = f'{margin}{step}"{key}": {_format(value, margin + step, step)}{margin}'
            return text[:close].rstrip() + added + text[close:]
        start, end = member.start, member.end
    old = json.loads(plain[start:end])
    if old and isinstance(old, list) and isinstance(value, list):
        return text[:start] + reduce(_edit, edits(old, value), text[start:end]) + text[end:]
    return text if old == value else text[:start] + _format(value, "", "") + text[end:]


def _edit(text: str, edit: Edit) -> str:
    """`text` is a list of strings."""
    kind, at, word = edit
    plain = _plain(text)
    spans = [found.span() for found in re.finditer(_STRING, plain)]
    new = _format(word, "", "")
    if at == len(spans):
        return f"{text[: spans[-1][1]]}, {new}{text[spans[-1][1] :]}"
    start, end = spans[at]
    if kind == "replace":
        return text[:start] + new + text[end:]
    if kind == "insert":
        return f"{text[:start]}{new}, {text[start:]}"
    comma = plain.index(",", end) if at + 1 < len(spans) else plain.rindex(",", 0, start)
    first, last = sorted([(start, end), (comma, comma + 1 + text.startswith(" ", comma + 1))])
    return text[: first[0]] + text[first[1] : last[0]] + text[last[1] :]


def _append(text: str, last: _Member, key: str, value: Any, newline: str, step: str) -> str:
    """After an object's last member and the comment on its line, in that member's layout."""
    rest = _REST_OF_LINE.match(text, last.end)
    assert rest
    if text[rest.end()] not in "\r\n":  # The object ends on this line.
        return f'{text[: last.end]}, "{key}": {_format(value, "", "")}{text[last.end :]}'
    if comma := re.compile(rf"(?:\s|{_COMMENT})*+,").match(text, last.end):
        cut, before, after = max(rest.end(), comma.end()), "", ","
    else:
        cut, before, after = rest.end(), ",", ""
    margin = newline + _indentation(text, last.key_start)
    added = f'{margin}"{key}": {_format(value, margin, step)}{after}'
    return text[: last.end] + before + text[last.end : cut] + added + text[cut:]


def _indentation(text: str, at: int) -> str:
    line = text[max(text.rfind("\n", 0, at), text.rfind("\r", 0, at)) + 1 : at]
    return line[: len(line) - len(line.lstrip())]


def _format(value: Any, margin: str, step: str) -> str:
    """An object gets a line for each member, which starts with `margin`. A list stays on one."""
    if not (margin and isinstance(value, dict)):
        return json.dumps(value, ensure_ascii=False)
    inner = margin + step
    lines = [f'{inner}"{key}": {_format(item, inner, step)}' for key, item in value.items()]
    return "{" + ",".join(lines) + margin + "}"

"""Editing TOML, so that the rest stays as it was typed."""

from typing import Any

import tomlkit
from tomlkit.items import Array, InlineTable

from grepo.integrations.setup.clients import SERVER, Entry
from grepo.integrations.setup.lists import edits


def parse(text: str) -> Any:
    return tomlkit.parse(text).unwrap()


def merge(text: str, section: str, entry: Entry) -> str:
    """The text, with these keys set in our server's entry."""
    if text.count("\r\n") == text.count("\n") > 0:  # tomlkit ends the lines that it adds with LF.
        return merge(text.replace("\r\n", "\n"), section, entry).replace("\n", "\r\n")
    document = tomlkit.parse(text)
    servers = document.get(section, {})
    if SERVER in servers:
        for key, value in entry.items():
            old = servers[SERVER].get(key)
            if isinstance(old, Array) and isinstance(value, list):
                _edit(old, value)
            elif old != value:
                servers[SERVER][key] = value
    elif isinstance(servers, InlineTable):
        servers[SERVER] = entry
    else:
        # Put beside the other servers, it would part the next table from the comment above it.
        while text and not text.endswith("\n\n"):
            text += "\n"
        return text + tomlkit.dumps({section: {SERVER: entry}})
    return document.as_string()


def _edit(array: Array, words: list[str]) -> None:
    for kind, at, word in edits(array.unwrap(), words):
        if kind == "replace":
            array[at] = word
        elif kind == "insert":
            array.insert(at, word)
        else:
            del array[at]

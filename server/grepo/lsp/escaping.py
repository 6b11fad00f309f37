"""Text from issues and repositories stays text, wherever an editor shows it."""

import re

from grepo_indexer.escapes import printable

_LINE_CHARACTERS = 200
# What CommonMark, its autolinks or an editor's `$(icon)` could act on. An underscore inside a word
# does nothing, and stays bare, because Neovim shows each backslash.
_MARKUP = re.compile(r"[\\`*\[\]<>&~|$]|(?<![^\W_])_|_(?![^\W_])")
_ADDRESS = re.compile(r"(\S*(?:://|www\.|\w@\w)\S*)")


def markdown_prose(text: str) -> str:
    """An address becomes code, as no escape keeps every renderer from making it a link."""
    pieces = enumerate(_ADDRESS.split(one_line(text)))
    return "".join(
        markdown_code(one) if at % 2 else _MARKUP.sub(r"\\\g<0>", one) for at, one in pieces
    )


def markdown_code(text: str) -> str:
    text = one_line(text)
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def inert(text: str, limit: int = _LINE_CHARACTERS) -> str:
    """VS Code reads `[label](command:…)` in a message, and `$(icon)` in a lens."""
    return one_line(text, limit).replace("](", "] (").replace("$(", "$ (")


def one_line(text: str, limit: int = _LINE_CHARACTERS) -> str:
    text = printable(text)
    return text if len(text) <= limit else text[: limit - 1] + "…"

"""What only a terminal gets: code in colour, and places that open on a click."""

import os
import sys
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

import click

from grepo_indexer.escapes import printable
from grepo_indexer.terminal import styled

if TYPE_CHECKING:
    from pygments.lexer import Lexer

_FILE_LINK = "file://{host}{path}#{line}"
# The terminal's own sixteen colours, so that they suit a light theme as well as a dark one.
_COLORS = {
    "Keyword": "magenta",
    "Operator.Word": "magenta",
    "Literal.String": "green",
    "Literal.Number": "cyan",
    "Name.Builtin": "cyan",
    "Name.Function": "blue",
    "Name.Class": "blue",
    "Name.Tag": "blue",
    "Name.Decorator": "yellow",
    "Name.Exception": "yellow",
    "Comment": "bright_black",
}


def is_styled() -> bool:
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return False
    return is_terminal() or bool(click.get_current_context().color)


def is_terminal() -> bool:
    return sys.stdout is not None and sys.stdout.isatty()


def highlighted(line: str, language: str) -> str:
    """Each line is read alone, so that the end of a string cannot pass for its start."""
    lexer, text = _lexer(language), printable(line)
    if lexer is None:
        return text
    pieces = []
    for kind, piece in lexer.get_tokens(text):
        color = _COLORS.get(".".join(kind[:2])) or _COLORS.get(".".join(kind[:1]))
        piece = piece.removesuffix("\n")
        pieces.append(styled(piece, color=color) if color and piece else piece)
    return "".join(pieces)


@cache
def _lexer(language: str) -> "Lexer | None":
    from pygments.lexers import get_lexer_by_name
    from pygments.util import ClassNotFound

    try:
        return get_lexer_by_name(language, stripnl=False)
    except ClassNotFound:
        return None


def file_link(path: Path, line: int) -> str | None:
    """VS Code makes a link of `path:line` by itself, and that one opens at the line."""
    import platform

    usual = "" if os.environ.get("TERM_PROGRAM") == "vscode" else _FILE_LINK
    link = os.environ.get("GREPO_LINK", usual)
    parts = {"{host}": platform.node(), "{line}": str(line), "{path}": urlsplit(path.as_uri()).path}
    for name, value in parts.items():
        link = link.replace(name, value)
    return link or None


def linked(text: str, url: str | None) -> str:
    """By OSC 8, which a terminal that lacks it ignores."""
    return f"\x1b]8;;{printable(url)}\x1b\\{text}\x1b]8;;\x1b\\" if url else text

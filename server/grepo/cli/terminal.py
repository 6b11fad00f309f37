"""Writing to stdout and stderr, whatever their encoding and whatever the text holds."""

import errno
import json
import os
import sys
from collections.abc import Iterable
from typing import Any, TextIO

import click

from grepo_indexer.errors import GrepoError
from grepo_indexer.escapes import printable

_ASCII_FORMS = {"→": "->", "←": "<-", "…": "..."}


def styled(text: str, *, color: str | None = None, bold: bool = False, dim: bool = False) -> str:
    """The only escapes in the result are those of the style."""
    return click.style(printable(text), fg=color, bold=bold or None, dim=dim or None)


def print_lines(lines: Iterable[str]) -> None:
    """Results. The caller has passed all foreign text through `printable` or `styled`."""
    try:
        _write("\n".join(lines), sys.stdout)
    except BrokenPipeError:
        raise  # Click ends quietly.
    except OSError as error:
        if sys.platform == "win32" and error.errno == errno.EINVAL:  # Its word for a closed pipe.
            raise BrokenPipeError(errno.EPIPE, error.strerror) from error
        # Python would try to write what is still buffered as it exits, and complain again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise GrepoError(
            f"cannot write the output ({error.strerror}): send it elsewhere"
        ) from error


def print_json(value: dict[str, Any]) -> None:
    print_lines([json.dumps(value, indent=2)])


def tell(message: str) -> None:
    """One line on stderr."""
    _write(printable(message), sys.stderr)


def _write(text: str, stream: TextIO | None) -> None:
    if stream is None:  # As after `2>&-`.
        return
    encoding = stream.encoding
    for symbol, plain in _ASCII_FORMS.items():
        if not symbol.encode(encoding, "ignore"):
            text = text.replace(symbol, plain)
    text = text.encode(encoding, "backslashreplace").decode(encoding)
    colorless = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    click.echo(text, stream, color=False if colorless else None)

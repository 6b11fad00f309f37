"""The issue's text, from an argument, a file or standard input."""

import os
import sys
from typing import BinaryIO

from grepo.cli.terminal import tell
from grepo_indexer.errors import InputError
from grepo_model.issue.decode import decode_text
from grepo_model.issue.exported import out_of_export, refuse_several
from grepo_model.request import MAX_ISSUE_CHARACTERS

_STDIN = "-"
_MOST_BYTES = 4 * (MAX_ISSUE_CHARACTERS + 1)  # Four for each character, and for a BOM.
_REPORT_SUFFIXES = (".md", ".txt", ".log", ".rst")
_END_OF_INPUT = "Ctrl-Z and Enter" if os.name == "nt" else "Ctrl-D"


def read_issue(arguments: tuple[str, ...], file: str | None) -> str:
    """With both a text and a file, the text comes first, as the title."""
    if len(arguments) > 1:
        raise InputError(
            f"got {len(arguments)} arguments for one issue: put its text, and any glob, in quotes"
        )
    if arguments in ((), (_STDIN,)):
        return _read_file(_STDIN if file is None else file)
    text = arguments[0]
    if text.endswith(_REPORT_SUFFIXES) and os.path.isfile(text):
        raise InputError(f"{text} is a file: to read the issue from it, write --file before it")
    text = decode_argument(text)
    if file is None:
        return text
    body = _read_file(file)
    refuse_several(body)  # Under a title, it is JSON no more.
    return f"{text}\n\n{out_of_export(body)}"


def decode_argument(text: str) -> str:
    """Reads `"$(cat report.txt)"` as it would read the file, if that is not UTF-8."""
    return decode_text(os.fsencode(text))


def _read_file(path: str) -> str:
    try:
        if path == _STDIN:
            return _read_stdin()
        with open(path, "rb") as stream:
            return _read(stream)
    except OSError as error:
        name = "standard input" if path == _STDIN else path
        raise InputError(
            f"cannot read {name} ({error.strerror}): give --file a file that holds the issue"
        ) from error


def _read_stdin() -> str:
    if sys.stdin is None:  # As after `<&-`.
        return ""
    if sys.stdin.isatty():
        tell(f"Paste the issue, then press {_END_OF_INPUT} on an empty line. Ctrl-C cancels.")
    return _read(sys.stdin.buffer)


def _read(stream: BinaryIO) -> str:
    data = stream.read(_MOST_BYTES + 1)
    if len(data) > _MOST_BYTES:
        raise InputError(
            f"the issue is over the limit of {MAX_ISSUE_CHARACTERS:,} characters: "
            "leave out some of its logs"
        )
    return decode_text(data)

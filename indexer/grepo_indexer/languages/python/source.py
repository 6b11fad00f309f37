"""Python source as it is saved, turned into UTF-8 with `\\n` line ends."""

import io
import re
import tokenize
from importlib.util import decode_source

_MAY_NAME_ENCODING = re.compile(rb"(?:.*+\n)?.*coding[:=]")
_UNDECODABLE = (SyntaxError, UnicodeError, LookupError)


def decode(data: bytes) -> bytes | None:
    """By Python's own rule, and None if Python would refuse it. Line numbers are kept."""
    if data.isascii() and b"\r" not in data and not _MAY_NAME_ENCODING.match(data):
        return data  # As most are, and then nothing has to be copied.
    try:
        return decode_source(data).encode(errors="replace")
    except _UNDECODABLE:
        return None


def as_saved(text: str) -> bytes:
    """An editor's buffer, in the encoding that its coding line names."""
    data = text.removeprefix("\ufeff").encode(errors="replace")
    try:
        encoding, _ = tokenize.detect_encoding(io.BytesIO(data).readline)
        return data.decode().encode(encoding, errors="replace")
    except _UNDECODABLE:
        return data  # It is skipped, as its file will be.

"""Reading JSON Lines, however an editor or another program saved them."""

import gzip
import io
import json
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from grepo_indexer.errors import InputError

T = TypeVar("T")

_GZIP_MAGIC = b"\x1f\x8b"


def read_by_id(
    path: Path, holding: str, read: Callable[[dict[str, Any]], tuple[str, T]]
) -> dict[str, T]:
    """What `read` makes of each line, by the id that it gives, in the file's order."""
    found, first_lines = {}, dict[str, int]()
    for number, line in numbered_lines(read_text(path, holding)):
        try:
            name, value = read(parse_record(line))
            if (first := first_lines.setdefault(name, number)) != number:
                raise InputError(f"{name[:80]!r} is also on line {first}: keep one of them")
        except InputError as error:
            raise InputError(f"{path}, line {number}: {error}") from None
        found[name] = value
    return found


def read_text(path: Path, holding: str = "tasks") -> str:
    """A JSON file's text, gzipped or not."""
    try:
        data = path.read_bytes()
        if data.startswith(_GZIP_MAGIC):
            data = gzip.decompress(data)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path} is a damaged gzip file ({error}): copy it again") from None
    except OSError as error:
        remedy = f"name a file of {holding}"
        raise InputError(f"cannot read {path} ({error.strerror}): {remedy}") from None
    encoding = json.detect_encoding(data)
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        line = error.object[: error.start].decode(encoding, errors="replace").count("\n") + 1
        raise InputError(f"{path}, line {line}: not UTF-8 text: save it as UTF-8") from None


def numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    """The lines that are not blank."""
    # Not `splitlines`, which also splits at U+2028 inside a JSON string.
    for number, content in enumerate(io.StringIO(text, newline=None), 1):
        # Files joined with `cat` have a BOM at the start of each part; DOS ends one with Ctrl-Z.
        if content := content.strip("\ufeff\x1a").strip():
            yield number, content


def parse_record(line: str) -> dict[str, Any]:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise InputError(f"not JSON ({_cause(error)}): write one JSON object per line") from None
    if not isinstance(record, dict):
        raise InputError("not a JSON object: write one task per line, with no list around them")
    return record


def _cause(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"{error.msg.removesuffix(' at')} at column {error.colno}"
    return "too deeply nested, or a number is too long"

"""From what a client calls a file to its path. `Path.as_uri` goes the other way."""

import os
from pathlib import Path
from urllib.parse import unquote_to_bytes, urlsplit

from pygls.uris import to_fs_path


def named_file(uri: str) -> Path | None:
    """As the client spells it, links and all. None for `untitled:` and the like."""
    try:
        parts = urlsplit(uri)
    except ValueError:
        return None
    if parts.scheme != "file":
        return None
    # pygls would lose the bytes of a name that is not UTF-8, and what follows a semicolon.
    path = os.fsdecode(unquote_to_bytes(parts.path)) if os.name == "posix" else to_fs_path(uri)
    return Path(path) if path and "\0" not in path else None


def real_file(uri: str) -> Path | None:
    """With links followed, as the index knows it."""
    path = named_file(uri)
    return path and Path(os.path.realpath(path))

"""The files of a working tree: untracked ones in, ignored ones out."""

import hashlib
import os
import stat
import time
from collections.abc import Iterator
from pathlib import Path

from grepo_indexer.repository import Repository

# A file can change again within one tick of its timestamp, so a recent stamp proves nothing.
_SETTLED_NS = 2_000_000_000
_NOT_SOURCE = {"__pycache__", "node_modules", "site-packages"}
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta/history")
_ENVIRONMENT_AT_ROOT = ("lib/python3.", "Lib/site-packages/")  # After `python -m venv .`


def list_paths(repository: Repository) -> list[str]:
    """Every path, relative and with `/`. Virtual environments are out, ignored or not."""
    if repository.common_dir is None:
        paths = set(_walk(repository.root))
    else:
        listing = repository.git("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        paths = {path for path in os.fsdecode(listing).split("\0") if path and path[-1] != "/"}
    environments = tuple(
        path.removesuffix(mark)
        for mark in _ENVIRONMENT_MARKS
        for path in paths
        if path.endswith("/" + mark)
    )
    if "pyvenv.cfg" in paths:
        environments += _ENVIRONMENT_AT_ROOT
    return sorted(path for path in paths if not path.startswith(environments))


def _walk(root: Path) -> Iterator[str]:
    for folder, folders, files in os.walk(root):
        folders[:] = [name for name in folders if name[0] != "." and name not in _NOT_SOURCE]
        prefix = Path(folder).relative_to(root)
        yield from ((prefix / name).as_posix() for name in files)


def stamp(path: str) -> str | None:
    """What changes when a file does; "" if it is too fresh to trust; None if it is no file."""
    try:
        status = os.lstat(path)
    except OSError:
        return None
    if not stat.S_ISREG(status.st_mode):
        return None
    if time.time_ns() - max(status.st_mtime_ns, status.st_ctime_ns) < _SETTLED_NS:
        return ""
    return f"{status.st_mtime_ns} {status.st_ctime_ns} {status.st_size} {status.st_ino}"


def read(path: Path, limit: int) -> bytes | None:
    """A file's first `limit` bytes, or None if it cannot be read."""
    try:
        with path.open("rb") as file:
            return file.read(min(limit, os.fstat(file.fileno()).st_size))
    except OSError:
        return None


def blob_id(data: bytes) -> str:
    """The name that git gives this content, so that a checkout and its commit share work."""
    return hashlib.sha1(b"blob %d\0" % len(data) + data, usedforsecurity=False).hexdigest()

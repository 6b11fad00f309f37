"""Paths as the person at the shell types them, and as they can click them."""

import os
import re
from pathlib import Path

from grepo_indexer.git.repository import Repository

# The path of pkg/io.py::Reader.read, pkg/io.py:133 and pkg/io.py
_SYMBOL_PATH = re.compile(r"\A.+?\.py(?=:|\Z)", re.DOTALL)


def from_shell(repository: Repository, typed: str) -> str:
    """A path that leads from the current folder into the repository, made relative to its root.

    Any other is kept as typed, to be read from the root.
    """
    path = Path(os.path.realpath(typed))
    if typed and os.path.exists(path) and path.is_relative_to(repository.root):
        return path.relative_to(repository.root).as_posix()
    return typed


def symbol_from_shell(repository: Repository, typed: str) -> str:
    return _SYMBOL_PATH.sub(lambda path: from_shell(repository, path[0]), typed)


def to_shell(repository: Repository, path: str) -> str:
    """A path of the repository, as it opens from the current folder."""
    if repository.bare:
        return path
    here, root = Path.cwd(), repository.root
    if here.is_relative_to(root) or root.is_relative_to(here):
        return os.path.relpath(root / path)
    return str(root / path)

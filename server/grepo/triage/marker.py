"""The first line of every report, by which one is told from the user's own files."""

import os
from pathlib import Path

from grepo_indexer.git import worktree
from grepo_indexer.git.repository import Repository

MARKER = "<!-- Written by grepo triage, format 1 -->"
_SUFFIXES = (".md", ".markdown", ".html", ".htm")


def earlier_reports(repository: Repository) -> list[Path]:
    """Those in the working tree that git does not ignore."""
    if repository.bare or repository.common_dir is None:
        return []
    asked = ("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    names = os.fsdecode(repository.git(*asked)).split("\0")
    paths = (repository.root / name for name in names if name.lower().endswith(_SUFFIXES))
    start = MARKER.encode()
    return [path for path in paths if path.is_file() and worktree.read(path, len(start)) == start]

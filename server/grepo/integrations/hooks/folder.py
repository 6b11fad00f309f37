"""Where git looks for hook files."""

import os
from pathlib import Path

from grepo_indexer.git.repository import Repository


def hooks_folder(repository: Repository) -> Path:
    """A relative `core.hooksPath` names another folder in each worktree."""
    name = os.fsdecode(repository.git("rev-parse", "--git-path", "hooks")[:-1])
    return Path(os.path.realpath(repository.root / name))

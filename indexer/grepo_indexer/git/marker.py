"""The `.git` that makes a folder a checkout, read without git."""

import os
from collections.abc import Iterator
from pathlib import Path

from grepo_indexer.errors import GrepoError

_LONGEST_POINTER = 8192
_GITS_OWN = {"HEAD", "config", "index", "objects", "refs"}


def is_checkout(folder: Path) -> bool:
    """A `.git` folder with nothing of git's, such as a sandbox's mount point, does not count."""
    marker = folder / ".git"
    try:
        return not _GITS_OWN.isdisjoint(os.listdir(marker))
    except OSError:
        return os.path.lexists(marker)


def checkouts_around(folder: Path) -> Iterator[Path]:
    """The nearest first, whether or not git can open them."""
    return filter(is_checkout, (folder, *folder.parents))


def broken(checkout: Path) -> GrepoError:
    """For one that git does not take for a repository."""
    marker = checkout / ".git"
    target = _target(marker)
    if target is None and os.path.isdir(marker):
        cause = f"{marker} is damaged or unreadable"
        repair = "restore its HEAD, objects and refs (`git init` makes missing ones), or clone anew"
    elif target is None:
        cause, repair = f"{marker} names no git folder", "restore that file, or clone anew"
    else:
        cause = f"{marker} leads to {target}, which is gone or damaged"
        if target.parent.name == "worktrees":
            repair = "run `git worktree repair` in the main checkout"
        else:
            repair = "write in that file where the git folder is, or clone anew"
    return GrepoError(f"git cannot open {checkout}, since {cause}: {repair}")


def _target(marker: Path) -> Path | None:
    if not os.path.isfile(marker):
        return None
    try:
        with marker.open("rb") as file:
            line = os.fsdecode(file.readline(_LONGEST_POINTER)).rstrip()
    except OSError:
        return None
    return Path(line.removeprefix("gitdir: ")) if line.startswith("gitdir: ") else None

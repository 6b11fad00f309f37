"""What several commands print, and paths as the person at the shell types and clicks them."""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path

from grepo.operations.wording import FEWEST_STEPS, short
from grepo_indexer.git.repository import Repository
from grepo_indexer.progress import Progress
from grepo_indexer.terminal import progress_bar, styled, tell

_LONGEST_LIST = 20


def progress() -> AbstractContextManager[Progress]:
    return progress_bar(fewest_steps=FEWEST_STEPS, announce=True)


def tell_notes(notes: Iterable[str]) -> None:
    for note in notes:
        tell(f"note: {note}")


def revision(commit: str | None, at: str | None) -> Iterator[str]:
    if commit and at is not None:
        yield styled(f"Line numbers are those of commit {short(commit)}.", dim=True)


def link(repository: Repository, path: str, line: int, name: str) -> str:
    place = styled(f"{to_shell(repository, path)}:{line}", color="cyan")
    return f"{place}  {styled(name or '<module>', bold=True)}"


def capped(lines: Sequence[str]) -> list[str]:
    left_out = len(lines) - _LONGEST_LIST
    more = [f"and {left_out:,} more: --json lists all"] if left_out > 0 else []
    return [*lines[:_LONGEST_LIST], *more]


def from_shell(repository: Repository, typed: str) -> str:
    """A path that leads from the current folder into the repository, made relative to its root.

    Any other is kept as typed, to be read from the root.
    """
    path = Path(os.path.realpath(typed))
    if typed and os.path.exists(path) and path.is_relative_to(repository.root):
        return path.relative_to(repository.root).as_posix()
    return typed


def to_shell(repository: Repository, path: str) -> str:
    """A path of the repository, as it opens from the current folder."""
    if repository.bare:
        return path
    here, root = Path.cwd(), repository.root
    if here.is_relative_to(root) or root.is_relative_to(here):
        return os.path.relpath(root / path)
    return str(root / path)


def echo(output: bytes) -> None:
    """A command's own, as it would have printed it."""
    sys.stderr.buffer.write(output)
    sys.stderr.buffer.flush()

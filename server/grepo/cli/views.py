"""The pieces of text that several commands print."""

from collections.abc import Iterator, Sequence

from grepo.cli.paths import to_shell
from grepo.cli.terminal import styled
from grepo_indexer.git.repository import Repository

_LONGEST_LIST = 20
_SHORT_COMMIT = 12


def revision(commit: str | None, at: str | None) -> Iterator[str]:
    if commit and at is not None:
        yield styled(f"Line numbers are those of commit {short(commit)}.", dim=True)


def short(commit: str) -> str:
    return commit[:_SHORT_COMMIT]


def link(repository: Repository, path: str, line: int, name: str) -> str:
    place = styled(f"{to_shell(repository, path)}:{line}", color="cyan")
    return f"{place}  {styled(name or '<module>', bold=True)}"


def count(number: int, noun: str) -> str:
    plural = "es" if noun.endswith("s") else "s"
    return f"{number:,} {noun}{'' if number == 1 else plural}"


def capped(lines: Sequence[str]) -> list[str]:
    left_out = len(lines) - _LONGEST_LIST
    more = [f"and {left_out:,} more: --json lists all"] if left_out > 0 else []
    return [*lines[:_LONGEST_LIST], *more]

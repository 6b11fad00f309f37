"""The commits that may have brought the bug in, as lines for a terminal."""

from collections.abc import Iterator
from textwrap import dedent

from grepo.operations.wording import count, short
from grepo_indexer.escapes import printable
from grepo_indexer.terminal import styled
from grepo_model.results import Hunk, Localization, SuspectCommit, short_symbols

_COLORS = {"+": "green", "-": "red"}
_FUNCTIONS_NAMED = 2
_TAB_WIDTH = 4
_MARGIN = " " * 5


def commit_lines(found: Localization, *, in_full: bool = False) -> Iterator[str]:
    """With a blank line first; or nothing, unless the answer says to show them.

    Only the first commit has a hunk, and only one, unless they are given `in_full`.
    """
    if not found.show_commits:
        return
    yield ""
    if not found.commits:
        yield "No commit that could be read has changed the suspects' code."
        return
    yield styled("Commits that may have broken it", bold=True)
    for rank, commit in enumerate(found.commits, 1):
        name, score = styled(short(commit.id), color="yellow"), f"{commit.score:.2f}"
        subject = printable(commit.subject)
        yield f"{rank}. {name}  {commit.date}  {subject}  {styled(score, dim=True)}"
        yield _MARGIN + styled(_changed(commit, in_full), dim=True)
        for hunk in commit.hunks if in_full else commit.hunks[: rank == 1]:
            yield from (_MARGIN + line for line in _hunk_lines(hunk))


def _changed(commit: SuspectCommit, in_full: bool) -> str:
    first, *others = commit.functions
    named = short_symbols(others[: None if in_full else _FUNCTIONS_NAMED - 1], first.split("::")[0])
    return f"changed {', '.join([first, *named])}{', …' if len(named) < len(others) else ''}"


def _hunk_lines(hunk: Hunk) -> Iterator[str]:
    """Its place is one in that commit, and so is no link to today's file."""
    yield styled(f"@@ {hunk.path}, line {hunk.start_line} then", color="cyan")
    texts = dedent("\n".join(line[1:].expandtabs(_TAB_WIDTH) for line in hunk.lines)).split("\n")
    for line, text in zip(hunk.lines, texts, strict=True):
        yield styled(f"{line[0]} {text}".rstrip(), color=_COLORS.get(line[0]))
    if hunk.left_out:
        yield styled(f"… and {count(hunk.left_out, 'more changed line')}", dim=True)

"""The commits that may have brought the bug in, in brief."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from grepo.mcp.answers.budget import Cut
from grepo.operations.wording import count, short
from grepo_model.results import Hunk, SuspectCommit, short_symbols


def trimmed_commit(commit: SuspectCommit, functions: int, hunks: int, cut: Cut) -> SuspectCommit:
    return replace(
        commit,
        subject=cut.line(commit.subject),
        functions=tuple(map(cut.name, commit.functions[:functions])),
        hunks=tuple(_trimmed_hunk(hunk, cut) for hunk in commit.hunks[:hunks]),
    )


def _trimmed_hunk(hunk: Hunk, cut: Cut) -> Hunk:
    return replace(
        hunk,
        function=cut.name(hunk.function),
        path=cut.name(hunk.path),
        old_path=hunk.old_path and cut.name(hunk.old_path),
        lines=tuple(map(cut.line, hunk.lines)),
    )


def commit_lines(commits: Sequence[SuspectCommit], total: int) -> Iterator[str]:
    if not total:
        yield "No commit that could be read has changed the suspects' code."
    if commits:
        yield "Commits that may have broken it:"
    for commit in commits:
        first, *others = commit.functions
        names = ", ".join([first, *short_symbols(others, first.partition("::")[0])])
        details = f"score {commit.score:.2f}, changed {names}"
        yield f"{short(commit.id)} {commit.date} {commit.subject} ({details})"
        for hunk in commit.hunks:
            more = f", without {count(hunk.left_out, 'changed line')}" if hunk.left_out else ""
            yield f"@@ {hunk.path}, line {hunk.start_line} then{more}"
            yield from hunk.lines

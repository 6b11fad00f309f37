"""`grepo triage`."""

from __future__ import annotations

import json
import shutil
import sys
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from grepo.cli import views
from grepo.cli.options import (
    at_option,
    given_settings,
    model_option,
    repo_option,
    settings_options,
    single_option,
)
from grepo.operations.wording import cut_end
from grepo.triage.backlog.rows import BadRow
from grepo_indexer.errors import GrepoError, InputError
from grepo_indexer.escapes import printable
from grepo_indexer.git.repository import Repository
from grepo_indexer.terminal import print_lines, progress_bar, styled, tell
from grepo_model.request import MAX_TOP, Request

if TYPE_CHECKING:
    from grepo.triage.answering import Answered, Triage

_WIDEST_ID = 24  # That others are padded to.
_TITLE_WIDTH = 44


@click.command()
@click.argument("sources", nargs=-1, metavar="[FILE | FOLDER | -]...")
@click.option("--github", is_flag=True, help="Fetch this repository's open issues.")
@click.option("--label", multiple=True, metavar="NAME", help="Fetch those with this label.")
@click.option(
    "--report",
    "reports",
    multiple=True,
    type=Path,
    metavar="PATH",
    help="Write a report, as .md or .html.",
)
@single_option("--id-field", metavar="NAME", help="The column or key of an issue's id.")
@single_option("--title-field", metavar="NAME", help="That of its title.")
@click.option("--body-field", multiple=True, metavar="NAME", help="One that holds its text.")
@at_option
@click.option(
    "--top", default=10, metavar="N", help=f"How many results, up to {MAX_TOP}. Default: 10."
)
@click.option("--include-tests", is_flag=True, help="Search test files too.")
@click.option("--under", multiple=True, metavar="PATH", help="Search only this file or folder.")
@click.option("--exclude", multiple=True, metavar="GLOB", help="Leave out the paths that match.")
@click.option("--language", multiple=True, metavar="NAME", help="Search only this language.")
@model_option
@settings_options
@click.option("--json", "as_json", is_flag=True, help="Print a line of JSON for each issue.")
@repo_option
def triage(
    sources: tuple[str, ...],
    github: bool,
    label: tuple[str, ...],
    reports: tuple[Path, ...],
    id_field: str | None,
    title_field: str | None,
    body_field: tuple[str, ...],
    under: tuple[str, ...],
    model: Path | None,
    as_json: bool,
    repo: str,
    **asked: Any,
) -> None:
    """Find the suspects of a whole backlog, and group its issues by them.

    It reads JSON Lines, a JSON array, a tracker's CSV export or a folder of reports, and prints a
    line for each issue. The report adds likely duplicates, hot spots and owners.

    \b
      grepo triage --label bug --report ../triage.html
      grepo triage jira.csv --report triage.md
      gh issue list --limit 500 --json number,title,body,url | grepo triage - --json
    """
    from grepo.background.tuning import tune_for_serving

    tune_for_serving()
    from grepo.triage.answering import BatchEngine, Triage
    from grepo.triage.backlog.fields import FieldNames
    from grepo.triage.backlog.files import STDIN, read_backlog
    from grepo.triage.report.writing import check_destination

    from_github = github or bool(label)
    if from_github == bool(sources):
        raise InputError(
            "give the issues in one way: a file, a folder, `-` for standard input, "
            "or else --github or --label"
        )
    for path in reports:
        check_destination(path)
    with closing(BatchEngine(repo, model=model, given=given_settings())) as engine:
        under = tuple(views.from_shell(engine.repository, path) for path in under)
        request = Request("each issue", under=under, **asked)
        if from_github:
            from grepo.triage.backlog.github import fetch_backlog

            backlog = fetch_backlog(engine.repository, label, tell)
        else:
            if STDIN in sources and sys.stdin and sys.stdin.isatty():
                tell("Reading the issues from standard input. Ctrl-C cancels.")
            backlog = read_backlog(sources, FieldNames.of(id_field, title_field, body_field))
        work = Triage(engine, backlog, request, reports)
        views.tell_notes([*backlog.notes, *work.owners.notes])
        try:
            _answer_all(work, as_json)
        finally:  # After Ctrl-C too.
            if work.findings.answered or not backlog.rows:
                _conclude(work, reports)
    if backlog.cut_short:
        raise GrepoError(backlog.cut_short)
    if backlog.rows and not work.findings.answered:
        raise InputError(f"no row of {backlog.name} could be read as an issue")


def _answer_all(work: Triage, as_json: bool) -> None:
    """The bars of indexing make way for one of a single line, which each result can push down."""
    from grepo.background.tuning import release_free_memory
    from grepo.triage.answering import record_of

    rows = work.backlog.rows
    width = min(max((len(str(row.id or "")) for row in rows), default=0), _WIDEST_ID)
    with ExitStack() as indexing, progress_bar(fewest_steps=2) as advance:
        outcomes = work.outcomes(indexing.enter_context(views.progress()))
        for done, outcome in enumerate(outcomes, 1):
            release_free_memory()
            if work.findings.answered:
                indexing.close()
                advance("Triaging", done, len(rows))
            if isinstance(outcome, BadRow):
                id = "" if outcome.id in (None, outcome.place) else f" ({outcome.id})"
                tell(f"left out {outcome.place}{id}: {outcome.problem}")
            if as_json:
                _print_over_bar(json.dumps(record_of(outcome)))
            elif not isinstance(outcome, BadRow):
                _print_over_bar(_line(outcome, width, work.repository))


def _print_over_bar(line: str) -> None:
    """On one screen with the bar, it blanks that in the same write, so no redraw comes between."""
    if all(stream and stream.isatty() for stream in (sys.stdout, sys.stderr)):
        line = f"\r{' ' * (shutil.get_terminal_size().columns - 1)}\r{line}"
    print_lines([line])


def _line(answered: Answered, id_width: int, repository: Repository) -> str:
    finding = answered.finding
    title = cut_end(printable(finding.issue.title), _TITLE_WIDTH).ljust(_TITLE_WIDTH)
    parts = [styled(str(finding.issue.id).ljust(id_width), color="yellow"), title]
    for best in finding.suspects[:1]:
        name = "<file>" if answered.answer.results[0].kind == "file" else best.name
        parts += [f"{best.score:.2f}", views.link(repository, best.path, best.line, name)]
    remarks = [] if finding.is_sure else ["unsure" if finding.suspects else "no suspect"]
    remarks += [f"like {finding.original.issue.id}"] if finding.original else []
    remarks += ["may be fixed"] if finding.sign_of_fix else []
    remarks += finding.owners
    parts += [styled(f"({', '.join(remarks)})", dim=True)] if remarks else []
    return "  ".join(parts)


def _conclude(work: Triage, reports: tuple[Path, ...]) -> None:
    from grepo.triage.report.outline import outline, summary
    from grepo.triage.report.writing import write_report

    if reports:
        report = outline(work)
        for path in reports:
            write_report(report, path)
    views.tell_notes(work.findings.common_notes())
    if not work.backlog.rows:
        tell(f"There are no issues in {work.backlog.name}.")
    elif reports:
        tell(f"{summary(work.findings)} Wrote {' and '.join(map(str, reports))}.")
    else:
        tell(f"{summary(work.findings)} --report PATH lists them.")

"""`grepo localize`."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from grepo.cli import paths, views
from grepo.cli.options import (
    at_option,
    json_option,
    model_option,
    open_engine,
    repo_option,
    settings_options,
    single_option,
)
from grepo.cli.progress import shown_progress
from grepo.cli.terminal import print_json, print_lines, styled, tell
from grepo_indexer.escapes import printable
from grepo_indexer.git.repository import Repository
from grepo_model.request import MAX_TOP, Request
from grepo_model.results import short_symbols

if TYPE_CHECKING:
    from grepo_model.results import Localization

_REASON_WIDTH = len("traceback")


@click.command()
@click.argument("text", nargs=-1, metavar="[TEXT | URL]")
@single_option("--file", metavar="PATH", help="Read the issue from this file.")
@at_option
@click.option(
    "--top", default=10, metavar="N", help=f"How many results, up to {MAX_TOP}. Default: 10."
)
@click.option("--include-tests", is_flag=True, help="Rank the functions of test files too.")
@click.option("--under", multiple=True, metavar="PATH", help="Search only this file or folder.")
@click.option("--exclude", multiple=True, metavar="GLOB", help="Leave out the paths that match.")
@click.option("--query", multiple=True, metavar="TEXT", help="Search for this phrase as well.")
@click.option("--entity", multiple=True, metavar="NAME", help="Count this name as mentioned.")
@single_option("--good", metavar="REV", help="It still worked here: later changes rise.")
@click.option("--precise", is_flag=True, help="Follow the calls that Jedi has resolved, too.")
@model_option
@settings_options
@json_option
@repo_option
def localize(
    text: tuple[str, ...],
    file: str | None,
    at: str | None,
    top: int,
    include_tests: bool,
    under: tuple[str, ...],
    exclude: tuple[str, ...],
    query: tuple[str, ...],
    entity: tuple[str, ...],
    good: str | None,
    precise: bool,
    model: Path | None,
    as_json: bool,
    repo: str,
) -> None:
    """Rank the functions that a fix most likely changes.

    The issue comes from TEXT, --file or standard input. A GitHub issue's URL, or '#123', is
    fetched. The index is built or refreshed as needed. --under, --exclude, --query and --entity
    may be repeated.

    \b
      grepo localize "Reader.read() fails on an empty file"
      grepo localize --file report.md --under src --top 5
      grepo localize --file regression.md --good v2.1.0
      grepo localize https://github.com/OWNER/NAME/issues/123
      pytest 2>&1 | grepo localize
    """
    from grepo.cli.issue_text import decode_argument, read_issue

    with open_engine(repo, model) as engine, shown_progress() as progress:
        request = Request(
            read_issue(text, file),
            top=top,
            at=at,
            include_tests=include_tests,
            under=tuple(paths.from_shell(engine.repository, path) for path in under),
            exclude=exclude,
            queries=tuple(map(decode_argument, query)),
            entities=tuple(map(decode_argument, entity)),
            good=good,
            precise=precise,
        )
        found = engine.localize(request, progress)
    if as_json:
        print_json(found.to_dict())
        return
    print_lines(_lines(found, engine.repository, at))
    for note in found.notes:
        tell(f"note: {note}")


def _lines(found: Localization, repository: Repository, at: str | None) -> Iterator[str]:
    yield from views.revision(found.commit, at)
    if not found.results:
        yield "No results."
    width = len(str(len(found.results)))
    for result in found.results:
        line = result.focus_lines[0] if result.focus_lines else result.start_line
        place = views.link(repository, result.path, line, result.name)
        yield f"{result.rank:>{width}}. {place}  {styled(f'{result.score:.2f}', dim=True)}"
        for reason in result.reasons:
            kind = styled(reason.kind.ljust(_REASON_WIDTH), dim=True)
            yield f"{'':{width}}    {kind}  {printable(reason.text)}"
        if others := short_symbols(result.changes_with, result.path):
            label = styled("with".ljust(_REASON_WIDTH), dim=True)
            yield f"{'':{width}}    {label}  {printable(', '.join(others))}"
    if found.tests:
        yield ""
        yield styled("Related tests", bold=True)
        yield from (f"  {printable(test.command)}" for test in found.tests)

"""`grepo localize`."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import click

from grepo.cli import views
from grepo.cli.options import (
    at_option,
    json_option,
    model_option,
    open_engine,
    repo_option,
    settings_options,
    single_option,
)
from grepo_indexer.errors import InputError
from grepo_indexer.escapes import printable
from grepo_indexer.git.repository import Repository
from grepo_indexer.terminal import (
    print_json,
    print_lines,
    styled,
    tell,
    use_one_thread_for_matrices,
)
from grepo_model.issue.decode import decode_text
from grepo_model.issue.exported import out_of_export, refuse_several
from grepo_model.request import MAX_ISSUE_CHARACTERS, MAX_TOP, Request
from grepo_model.results import Localization, short_symbols

_REASON_WIDTH = len("traceback")
_STDIN = "-"
_MOST_BYTES = 4 * (MAX_ISSUE_CHARACTERS + 1)  # Four for each character, and for a BOM.
_REPORT_SUFFIXES = (".md", ".txt", ".log", ".rst")
_END_OF_INPUT = "Ctrl-Z and Enter" if os.name == "nt" else "Ctrl-D"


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
    under: tuple[str, ...],
    query: tuple[str, ...],
    entity: tuple[str, ...],
    model: Path | None,
    as_json: bool,
    repo: str,
    **asked: Any,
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
    use_one_thread_for_matrices()
    with open_engine(repo, model) as engine, views.progress() as progress:
        request = Request(
            _read_issue(text, file),
            under=tuple(views.from_shell(engine.repository, path) for path in under),
            queries=tuple(map(_decode_argument, query)),
            entities=tuple(map(_decode_argument, entity)),
            **asked,
        )
        found = engine.localize(request, progress)
    if as_json:
        print_json(found.to_dict())
        return
    print_lines(_lines(found, engine.repository, request.at))
    views.tell_notes(found.notes)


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


def _read_issue(arguments: tuple[str, ...], file: str | None) -> str:
    """With both a text and a file, the text comes first, as the title."""
    if len(arguments) > 1:
        raise InputError(
            f"got {len(arguments)} arguments for one issue: put its text, and any glob, in quotes"
        )
    if arguments in ((), (_STDIN,)):
        return _read_file(_STDIN if file is None else file)
    text = arguments[0]
    if text.endswith(_REPORT_SUFFIXES) and os.path.isfile(text):
        raise InputError(f"{text} is a file: to read the issue from it, write --file before it")
    text = _decode_argument(text)
    if file is None:
        return text
    body = _read_file(file)
    refuse_several(body)  # Under a title, it is JSON no more.
    return f"{text}\n\n{out_of_export(body)}"


def _decode_argument(text: str) -> str:
    """Reads `"$(cat report.txt)"` as it would read the file, if that is not UTF-8."""
    return decode_text(os.fsencode(text))


def _read_file(path: str) -> str:
    try:
        if path == _STDIN:
            return _read_stdin()
        with open(path, "rb") as stream:
            return _read(stream)
    except OSError as error:
        name = "standard input" if path == _STDIN else path
        raise InputError(
            f"cannot read {name} ({error.strerror}): give --file a file that holds the issue"
        ) from error


def _read_stdin() -> str:
    if sys.stdin is None:  # As after `<&-`.
        return ""
    if sys.stdin.isatty():
        tell(f"Paste the issue, then press {_END_OF_INPUT} on an empty line. Ctrl-C cancels.")
    return _read(sys.stdin.buffer)


def _read(stream: BinaryIO) -> str:
    data = stream.read(_MOST_BYTES + 1)
    if len(data) > _MOST_BYTES:
        raise InputError(
            f"the issue is over the limit of {MAX_ISSUE_CHARACTERS:,} characters: "
            "leave out some of its logs"
        )
    return decode_text(data)

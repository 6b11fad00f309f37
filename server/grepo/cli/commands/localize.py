"""`grepo localize`."""

import os
import sys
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
from grepo.cli.ranking_view import RankingView
from grepo_indexer.errors import InputError
from grepo_indexer.git.repository import Repository
from grepo_indexer.runs.commands.launch import CONTRAST_SECONDS, TIME_LIMIT, Launch, split_command
from grepo_indexer.terminal import (
    print_json,
    print_lines,
    tell,
    use_one_thread_for_matrices,
)
from grepo_model.issue.formats.decode import decode_text
from grepo_model.issue.formats.exported import out_of_export, refuse_several
from grepo_model.request import MAX_ISSUE_CHARACTERS, MAX_TOP, Request
from grepo_model.results import Localization

_FORMATS = ("text", "json", "markdown", "sarif")
_STDIN = "-"
_MOST_BYTES = 4 * (MAX_ISSUE_CHARACTERS + 1)  # Four for each character, and for a BOM.
_REPORT_SUFFIXES = (".md", ".txt", ".log", ".rst", ".xml")
_END_OF_INPUT = "Ctrl-Z and Enter" if os.name == "nt" else "Ctrl-D"


@click.command()
@click.argument("text", nargs=-1, metavar="[TEXT | URL]")
@single_option("--file", metavar="PATH", help="Read the issue from this file.")
@single_option(
    "--run", metavar="COMMAND", help="Run this failing Python test or script, and rank from it."
)
@click.option(
    "--run-timeout",
    default=TIME_LIMIT,
    metavar="SECONDS",
    help=f"Stop it then, and rank it as a hang. Default: {TIME_LIMIT:g}.",
)
@click.option(
    "--contrast",
    default=CONTRAST_SECONDS,
    metavar="SECONDS",
    help=f"For the nearest passing tests; 0 runs none. Default: {CONTRAST_SECONDS:g}.",
)
@at_option
@click.option(
    "--top", default=10, metavar="N", help=f"How many results, up to {MAX_TOP}. Default: 10."
)
@click.option("--include-tests", is_flag=True, help="Search the tests and their files too.")
@click.option("--under", multiple=True, metavar="PATH", help="Search only this file or folder.")
@click.option("--exclude", multiple=True, metavar="GLOB", help="Leave out the paths that match.")
@click.option("--language", multiple=True, metavar="NAME", help="Search only this one, such as go.")
@click.option("--query", multiple=True, metavar="TEXT", help="Search for this phrase as well.")
@click.option("--entity", multiple=True, metavar="NAME", help="Count this name as mentioned.")
@single_option("--good", metavar="REV", help="It still worked here: later changes rise.")
@click.option(
    "--commits/--no-commits",
    default=None,
    help="Show the commits that may have broken it. Default: for a regression.",
)
@click.option("--precise", is_flag=True, help="Follow Python's calls that Jedi resolved, too.")
@model_option
@settings_options
@click.option("--explain", is_flag=True, help="Show all code and reasons, and the shortlist.")
@click.option("--format", "form", type=click.Choice(_FORMATS), help="Default: text.")
@json_option
@repo_option
def localize(
    text: tuple[str, ...],
    file: str | None,
    run: str | None,
    run_timeout: float,
    contrast: float,
    under: tuple[str, ...],
    query: tuple[str, ...],
    entity: tuple[str, ...],
    model: Path | None,
    explain: bool,
    form: str | None,
    as_json: bool,
    repo: str,
    **asked: Any,
) -> None:
    """Rank the functions and text files that a fix most likely changes.

    The issue comes from TEXT, --file or standard input. A GitHub issue's URL, or '#123', is
    fetched. The index is built or refreshed as needed. --under, --exclude, --language, --query
    and --entity may be repeated. With --run, the issue is optional, and the command's output goes
    to stderr.

    \b
      grepo localize "Reader.read() fails on an empty file"
      grepo localize --file report.md --under src --top 5
      grepo localize --file regression.md --good v2.1.0
      grepo localize https://github.com/OWNER/NAME/issues/123
      grepo localize --run "pytest tests/test_io.py -k empty"
      grepo localize --file junit.xml --format markdown
      go test ./... 2>&1 | grepo localize
    """
    if as_json and form not in (None, "json"):
        raise InputError(f"--json and --format {form} are both given: give one")
    launch = Launch(Path(), run_timeout, contrast, echo=views.echo)
    use_one_thread_for_matrices()
    with open_engine(repo, model) as engine, views.progress() as progress:
        request = Request(
            _read_issue(text, file) if run is None or text or file else "",
            command=() if run is None else split_command(run),
            under=tuple(views.from_shell(engine.repository, path) for path in under),
            queries=tuple(map(_decode_argument, query)),
            entities=tuple(map(_decode_argument, entity)),
            **asked,
        )
        found = engine.localize(request, progress, launch=launch)
    _print(found, "json" if as_json else form, engine.repository, request.at, explain)


def _print(
    found: Localization, form: str | None, repository: Repository, at: str | None, explain: bool
) -> None:
    if form == "json":
        print_json(found.to_dict())
    elif form == "sarif":
        from grepo.formats.sarif import sarif_log

        print_json(sarif_log(found))
    elif form == "markdown":
        from grepo.formats.markdown import MarkdownAnswer

        print_lines(MarkdownAnswer(found, repository, at, explain=explain).lines())
    else:
        print_lines(RankingView(found, repository, at, explain=explain).lines())
        views.tell_notes(found.notes)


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

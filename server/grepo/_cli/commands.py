"""The subcommands. Each imports what it needs, so that `--help` loads none of it."""

from __future__ import annotations

import signal
from contextlib import closing
from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from grepo import __version__
from grepo._cli import paths, views
from grepo._cli.progress import shown_progress
from grepo._cli.terminal import print_json, print_lines, tell
from grepo_indexer.repository import Repository
from grepo_model.request import MAX_TOP, Request

if TYPE_CHECKING:
    from grepo._engine import Engine

_repo = click.option(
    "--repo",
    default=".",
    metavar="PATH",
    help="The repository. Default: the one around the current folder.",
)
_at = click.option("--at", metavar="REV", help="Read this git revision, not the working tree.")
_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def _open(repo: str) -> closing[Engine]:
    from grepo._engine import Engine

    return closing(Engine(repo))


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, message="%(prog)s %(version)s")
def grepo() -> None:
    """Paste a bug report, get the functions to change.

    \b
      grepo localize "Reader.read() fails on an empty file"
    """


@grepo.command()
@click.argument("text", nargs=-1, metavar="[TEXT]")
@click.option("--file", metavar="PATH", help="Read the issue from this file.")
@_at
@click.option(
    "--top", default=10, metavar="N", help=f"How many results, up to {MAX_TOP}. Default: 10."
)
@click.option("--include-tests", is_flag=True, help="Rank the functions of test files too.")
@click.option("--under", multiple=True, metavar="PATH", help="Search only this file or folder.")
@click.option("--exclude", multiple=True, metavar="GLOB", help="Leave out the paths that match.")
@click.option("--query", multiple=True, metavar="TEXT", help="Search for this phrase as well.")
@click.option("--entity", multiple=True, metavar="NAME", help="Count this name as mentioned.")
@_json
@_repo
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
    as_json: bool,
    repo: str,
) -> None:
    """Rank the functions that a fix most likely changes.

    The issue comes from TEXT, --file or standard input. The index is built or refreshed as
    needed. --under, --exclude, --query and --entity may be repeated.

    \b
      grepo localize "Reader.read() fails on an empty file"
      grepo localize --file report.md --under src --top 5
      pytest 2>&1 | grepo localize
    """
    from grepo._cli.issue_text import decode_argument, read_issue

    with _open(repo) as engine, shown_progress() as progress:
        request = Request(
            read_issue(text, file),
            top=top,
            at=at,
            include_tests=include_tests,
            under=tuple(paths.from_shell(engine.repository, path) for path in under),
            exclude=exclude,
            queries=tuple(map(decode_argument, query)),
            entities=tuple(map(decode_argument, entity)),
        )
        found = engine.localize(request, progress)
    if as_json:
        print_json(found.to_dict())
        return
    print_lines(views.localization(found, engine.repository, at))
    for note in found.notes:
        tell(f"note: {note}")


@grepo.command()
@_repo
def index(repo: str) -> None:
    """Build or refresh the whole index, tests included.

    The other commands index what they need by themselves; this does it ahead of time.
    """
    with _open(repo) as engine, shown_progress() as progress:
        parsed = engine.update(progress)
        found = engine.status()
    print_lines(views.indexed(found, parsed))


@grepo.command()
@_json
@_repo
def status(as_json: bool, repo: str) -> None:
    """Say what the index holds, and where it is."""
    with _open(repo) as engine:
        found = engine.status()
    if as_json:
        print_json(asdict(found))
    else:
        print_lines(views.status(found))


@grepo.command()
@click.argument("symbol", metavar="PATH::NAME")
@_at
@_json
@_repo
def show(symbol: str, at: str | None, as_json: bool, repo: str) -> None:
    """Print a function or class, with its callers and callees.

    PATH:LINE, a PATH alone and a NAME that is unique work too.

    \b
      grepo show pkg/io.py::Reader.read
      grepo show pkg/io.py:133
    """
    with _open(repo) as engine, shown_progress() as progress:
        found = engine.inspect(paths.symbol_from_shell(engine.repository, symbol), at, progress)
    if as_json:
        print_json(asdict(found))
    else:
        print_lines(views.symbol(found, engine.repository, at))


@grepo.command()
@_repo
def mcp(repo: str) -> None:
    """Serve coding agents over MCP, on stdin and stdout."""
    Repository.find(repo)  # A mistyped --repo should fail now, not on the agent's first call.
    # A thread waits on stdin, and Python would wait for it before it acted on Ctrl-C.
    signal.signal(signal.SIGINT, signal.SIG_DFL)

    from grepo._mcp.server import serve

    serve(repo)

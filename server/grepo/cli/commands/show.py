"""`grepo show`."""

import os
from collections.abc import Iterator
from dataclasses import asdict

import click

from grepo.cli import views
from grepo.cli.options import at_option, json_option, open_engine, repo_option
from grepo.operations.replies import PastCommit, Place, Symbol
from grepo.operations.wording import count, cut_end, short, split_lines, split_symbol
from grepo_indexer.escapes import printable
from grepo_indexer.git.repository import Repository
from grepo_indexer.languages import language_of
from grepo_indexer.terminal import print_json, print_lines, styled

_LONGEST_SUBJECT = 120


@click.command()
@click.argument("symbol", metavar="PATH::NAME")
@at_option
@json_option
@repo_option
def show(symbol: str, at: str | None, as_json: bool, repo: str) -> None:
    """Print a definition with its callers, callees, readers and past commits.

    PATH:LINE, PATH:FIRST-LAST, a PATH alone and a NAME that is unique work too. A text file,
    such as a template, is printed without its secrets.

    \b
      grepo show pkg/io.py::Reader.read
      grepo show web/cart.tsx:133
      grepo show pkg/conf.py::TIMEOUT
      grepo show db/schema.sql:10-40
    """
    with open_engine(repo) as engine, views.progress() as progress:
        found = engine.inspect(_from_shell(engine.repository, symbol), at, progress)
    if as_json:
        print_json(asdict(found))
    else:
        print_lines(_lines(found, engine.repository, at))
        views.tell_notes(found.notes)


def _from_shell(repository: Repository, symbol: str) -> str:
    """No suffix tells a text file's path from a name, so the file must be there."""
    path = split_symbol(symbol)[0] or split_lines(symbol)[0].partition("::")[0]
    if not os.path.isfile(path):
        return symbol
    from_root = views.from_shell(repository, path)
    # `build` is a function before it is a script, and `./build` is the script.
    start = "./" if "/" in path and "/" not in from_root else ""
    return start + from_root + symbol[len(path) :]


def _lines(found: Symbol, repository: Repository, at: str | None) -> Iterator[str]:
    def link(place: Place) -> str:
        return views.link(repository, place.path, place.start_line, place.name)

    yield from views.revision(found.commit, at)
    extent = styled(f"{found.kind}, lines {found.start_line}-{found.end_line}", dim=True)
    name = found.name or ("<module>" if language_of(found.path) else "<file>")
    yield f"{views.link(repository, found.path, found.start_line, name)}  {extent}"
    yield from _code(found)
    in_class = [found.container] if found.container and found.container.name else []
    sections = {
        "Member of": in_class,
        "Members": found.members,
        "Bases": found.bases,
        "Subclasses": found.subclasses,
        "Overrides": found.overrides,
        "Overridden by": found.overridden_by,
        "Callers": found.callers,
        "Possible callers (receiver of unknown type)": found.possible_callers,
        "Callees": found.callees,
        "Readers": found.readers,
        "Possible readers (receiver of unknown type)": found.possible_readers,
        "Assigned by": found.writers,
        "Reads": found.reads,
        "Tests that reach it": found.tests,
    }
    listed = {title: list(map(link, places)) for title, places in sections.items()}
    listed["Changed together with"] = [
        f"{link(other)}  {styled(count(other.commits, 'commit'), dim=True)}"
        for other in found.co_changed
    ]
    uncommitted = [styled(f"{found.uncommitted}, not yet committed", dim=True)]
    listed["Commits"] = [*(uncommitted if found.uncommitted else ()), *map(_commit, found.commits)]
    for title, lines in listed.items():
        if lines:
            yield ""
            yield styled(title, bold=True)
            yield from (
                f"  {line}" for line in (lines if title == "Members" else views.capped(lines))
            )


def _commit(commit: PastCommit) -> str:
    subject = printable(cut_end(commit.subject, _LONGEST_SUBJECT))
    line = f"{styled(short(commit.id), color='yellow')}  {commit.date}  {subject}"
    change = f"{commit.change} from {commit.moved_from}" if commit.moved_from else commit.change
    return line if change == "edited" else f"{line}  {styled(f'({change})', dim=True)}"


def _code(found: Symbol) -> Iterator[str]:
    """In full, but for a class or a module, which may run to thousands of lines."""
    if found.kind not in ("class", "module"):
        width = len(str(found.definitions[-1].end_line))
        for definition in found.definitions:
            yield ""
            for number, line in enumerate(definition.source.split("\n"), definition.start_line):
                margin = styled(f"{number:>{width}}", dim=True)
                yield f"  {margin}  {printable(line.expandtabs(4))}".rstrip()
    elif found.signature:
        yield ""
        yield from (f"  {printable(line.expandtabs(4))}" for line in found.signature.split("\n"))

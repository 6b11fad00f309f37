"""Answers as lines for a person to read."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from grepo._cli.paths import to_shell
from grepo._cli.terminal import styled
from grepo_indexer.escapes import printable

if TYPE_CHECKING:
    from grepo._status import Status
    from grepo._symbols import Place, Symbol
    from grepo_indexer.repository import Repository
    from grepo_model.results import Localization

_LONGEST_LIST = 20
_SHORT_COMMIT = 12
_REASON_WIDTH = len("traceback")
_LABEL_WIDTH = len("Syntax errors")


def localization(found: Localization, repository: Repository, at: str | None) -> Iterator[str]:
    yield from _revision(found.commit, at)
    if not found.results:
        yield "No results."
    width = len(str(len(found.results)))
    for result in found.results:
        line = result.focus_lines[0] if result.focus_lines else result.start_line
        place = _link(repository, result.path, line, result.name)
        yield f"{result.rank:>{width}}. {place}  {styled(f'{result.score:.2f}', dim=True)}"
        for reason in result.reasons:
            kind = styled(reason.kind.ljust(_REASON_WIDTH), dim=True)
            yield f"{'':{width}}    {kind}  {printable(reason.text)}"


def indexed(found: Status, parsed: int) -> Iterator[str]:
    yield f"Indexed {_contents(found)}. Parsed {_count(parsed, 'new or changed file')}."
    if found.syntax_errors or found.skipped:
        troubled = _count(len(found.syntax_errors) + len(found.skipped), "file")
        yield f"{troubled} could not be read in full: see `grepo status`."


def status(found: Status) -> Iterator[str]:
    pending = _count(found.pending_files, "file")
    state = {
        "empty": "not built yet: the first `grepo localize` builds it",
        "stale": f"{pending} new or changed, which the next query will parse",
        "current": "up to date",
    }
    rows = {
        "Repository": [found.repository],
        "Commit": [found.commit or "none"],
        "Index": [f"{found.index} ({found.index_bytes / 1e6:.1f} MB)"],
        "Model": [found.model],
        "State": [state[found.state]],
    }
    if found.state != "empty":
        rows["Code"] = [_contents(found)]
        if found.pending_test_files:
            waiting = _count(found.pending_test_files, "file")
            rows["Tests"] = [f"{waiting} left until --include-tests, `show` or `index` needs them"]
    if found.edges:
        rows["Edges"] = [", ".join(f"{count:,} {kind}" for kind, count in found.edges.items())]
    rows["Syntax errors"] = _capped(found.syntax_errors)
    rows["Skipped"] = _capped([f"{path} ({why})" for path, why in found.skipped.items()])
    for label, values in rows.items():
        for position, value in enumerate(values):
            heading = styled(("" if position else label).ljust(_LABEL_WIDTH), bold=True)
            yield f"{heading}  {printable(value)}"


def symbol(found: Symbol, repository: Repository, at: str | None) -> Iterator[str]:
    def links(places: Sequence[Place]) -> list[str]:
        return [_link(repository, place.path, place.start_line, place.name) for place in places]

    yield from _revision(found.commit, at)
    extent = styled(f"{found.kind}, lines {found.start_line}-{found.end_line}", dim=True)
    yield f"{_link(repository, found.path, found.start_line, found.name)}  {extent}"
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
        "Callees": found.callees,
        "Readers": found.readers,
        "Reads": found.reads,
    }
    for title, places in sections.items():
        if places:
            yield ""
            yield styled(title, bold=True)
            listed = links(places) if title == "Members" else _capped(links(places))
            yield from (f"  {line}" for line in listed)


def _code(found: Symbol) -> Iterator[str]:
    """A function in full. A class or a module may run to thousands of lines; its members follow."""
    if found.kind == "function":
        width = len(str(found.definitions[-1].end_line))
        for definition in found.definitions:
            yield ""
            for number, line in enumerate(definition.source.split("\n"), definition.start_line):
                margin = styled(f"{number:>{width}}", dim=True)
                yield f"  {margin}  {printable(line.expandtabs(4))}".rstrip()
    elif found.signature:
        yield ""
        yield from (f"  {printable(line.expandtabs(4))}" for line in found.signature.split("\n"))


def _revision(commit: str | None, at: str | None) -> Iterator[str]:
    if commit and at is not None:
        yield styled(f"Line numbers are those of commit {commit[:_SHORT_COMMIT]}.", dim=True)


def _link(repository: Repository, path: str, line: int, name: str) -> str:
    place = styled(f"{to_shell(repository, path)}:{line}", color="cyan")
    return f"{place}  {styled(name or '<module>', bold=True)}"


def _contents(found: Status) -> str:
    classes, functions = _count(found.classes, "class"), _count(found.functions, "function")
    return f"{_count(found.files, 'Python file')} with {classes} and {functions}"


def _count(number: int, noun: str) -> str:
    plural = "es" if noun.endswith("s") else "s"
    return f"{number:,} {noun}{'' if number == 1 else plural}"


def _capped(lines: Sequence[str]) -> list[str]:
    left_out = len(lines) - _LONGEST_LIST
    more = [f"and {left_out:,} more: --json lists all"] if left_out > 0 else []
    return [*lines[:_LONGEST_LIST], *more]

"""The answer of `grepo localize`, as lines for a terminal."""

from collections.abc import Iterator, Sequence

from grepo.cli import views
from grepo_indexer.escapes import printable
from grepo_indexer.git.repository import Repository
from grepo_indexer.terminal import styled
from grepo_model.results import FailureGroup, Localization, Result, short_symbols

_REASON_WIDTH = len("traceback")
_TESTS_NAMED = 3


def ranking_lines(found: Localization, repository: Repository, at: str | None) -> Iterator[str]:
    """Failures with different causes each get a list of their own."""
    yield from views.revision(found.commit, at)
    if not found.results:
        yield "No results."
    elif len(found.failures) < 2:
        yield from _results(found.results, repository)
    else:
        for number, group in enumerate(found.failures, 1):
            yield from [""] * (number > 1)
            yield from _heading(group, number, len(found.failures))
            yield from _results(group.results, repository)
    if found.tests:
        yield ""
        yield styled("Related tests", bold=True)
        yield from (f"  {printable(test.command)}" for test in found.tests)


def _heading(group: FailureGroup, number: int, count: int) -> Iterator[str]:
    yield styled(printable(f"Cause {number} of {count}: {group.message}".rstrip(": ")), bold=True)
    yield from (styled(f"  {printable(test)}", dim=True) for test in group.tests[:_TESTS_NAMED])
    if len(group.tests) > _TESTS_NAMED:
        yield styled(f"  and {len(group.tests) - _TESTS_NAMED:,} more", dim=True)


def _results(results: Sequence[Result], repository: Repository) -> Iterator[str]:
    width = len(str(len(results)))
    for result in results:
        line = result.focus_lines[0] if result.focus_lines else result.start_line
        name = "<file>" if result.kind == "file" else result.name
        place = views.link(repository, result.path, line, name)
        yield f"{result.rank:>{width}}. {place}  {styled(f'{result.score:.2f}', dim=True)}"
        for reason in result.reasons:
            kind = styled(reason.kind.ljust(_REASON_WIDTH), dim=True)
            yield f"{'':{width}}    {kind}  {printable(reason.text)}"
        if others := short_symbols(result.changes_with, result.path):
            label = styled("with".ljust(_REASON_WIDTH), dim=True)
            yield f"{'':{width}}    {label}  {printable(', '.join(others))}"

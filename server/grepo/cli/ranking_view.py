"""The answer of `grepo localize`, as lines for a terminal."""

import shutil
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from grepo.cli import views
from grepo.cli.commits_view import commit_lines
from grepo.formats import terminal
from grepo.formats.entries import LEADERS, Entries
from grepo.formats.essentials import first_line, name_of, tests_to_run
from grepo.formats.snippets import LONGEST_LINE, SnippetLine
from grepo.operations.wording import cut_end
from grepo_indexer.escapes import printable
from grepo_indexer.git.repository import Repository
from grepo_indexer.terminal import styled
from grepo_model.results import FailureGroup, Localization, Result

if TYPE_CHECKING:
    from grepo.formats.permalinks import Permalinks

_REASON_WIDTH = len("traceback")
_TESTS_NAMED = 3
_NARROWEST_CODE = 40


class RankingView:
    """Up to `leaders` results are shown with their code. `explain` shows all."""

    def __init__(
        self,
        found: Localization,
        repository: Repository,
        at: str | None = None,
        *,
        explain: bool = False,
        leaders: int = LEADERS,
    ) -> None:
        self._found, self._repository, self._at = found, repository, at
        self._explain, self._leaders = explain, leaders
        self._entries = Entries(found, repository, at, explain)
        self._is_styled = terminal.is_styled()

    def lines(self) -> Iterator[str]:
        """Failures with different causes each get a list of their own."""
        found = self._found
        yield from views.revision(found.commit, self._at)
        if not found.results:
            yield "No results."
        elif len(found.failures) < 2:
            yield from self._results(found.results, self._leaders)
        else:
            for number, group in enumerate(found.failures, 1):
                yield from [""] * (number > 1)
                yield from _heading(group, number, len(found.failures))
                yield from self._results(group.results, 1)
        if self._explain and found.shortlist:
            yield from ("", styled("Shortlist", bold=True))
            for file in found.shortlist:
                yield f"  {self._place(file.path)}  {printable(', '.join(file.names))}"
        yield from commit_lines(found, in_full=self._explain)
        if found.tests:
            yield from ("", styled("Related tests", bold=True))
            yield from (f"  {printable(test)}" for test in tests_to_run(found))

    def _results(self, results: Sequence[Result], leaders: int) -> Iterator[str]:
        width = len(str(len(results)))
        margin, after_leader = " " * (width + 4), False
        for result, is_leader, code, reasons, companions in self._entries.of(results, leaders):
            place, name = self._place(result.path, first_line(result)), name_of(result)
            score = styled(f"{result.score:.2f}", dim=True)
            yield from [""] * after_leader
            yield f"{result.rank:>{width}}. {place}  {styled(name, bold=True)}  {score}"
            yield from self._code(result, code, margin)
            rows: list[tuple[str, str]] = [(reason.kind, reason.text) for reason in reasons]
            for label, text in rows + [("with", ", ".join(companions))] * bool(companions):
                yield f"{margin}{styled(label.ljust(_REASON_WIDTH), dim=True)}  {printable(text)}"
            after_leader = is_leader

    def _code(self, result: Result, snippet: list[SnippetLine], margin: str) -> Iterator[str]:
        room = LONGEST_LINE
        if terminal.is_terminal():
            used = len(margin) + _REASON_WIDTH + 2
            room = max(shutil.get_terminal_size().columns - used, _NARROWEST_CODE)
        for line in snippet:
            if line.follows_gap:
                yield margin + styled("…".rjust(_REASON_WIDTH), dim=True)
            text = cut_end(printable(line.text), room)
            if line.is_aside and not line.is_focus:
                text = text and styled(text, dim=True)
            elif self._is_styled:
                text = terminal.highlighted(text, result.language)
            number = f"{'>' if line.is_focus else ''} {line.number}".rjust(_REASON_WIDTH)
            look = styled(number, bold=line.is_focus, dim=not line.is_focus)
            yield f"{margin}{self._linked(look, result.path, line.number)}  {text}".rstrip()

    def _place(self, path: str, line: int | None = None) -> str:
        place = views.to_shell(self._repository, path) + (f":{line}" if line else "")
        return self._linked(styled(place, color="cyan"), path, line or 1)

    def _linked(self, text: str, path: str, line: int) -> str:
        """The file on disk is not a revision's, so that is opened on the project's host."""
        if not (self._is_styled and terminal.is_terminal()):
            return text
        if self._entries.commit:
            return terminal.linked(text, self._permalinks.to(path, line))
        return terminal.linked(text, terminal.file_link(self._repository.root / path, line))

    @cached_property
    def _permalinks(self) -> "Permalinks":
        from grepo.formats.permalinks import Permalinks

        return Permalinks(self._repository, self._entries.commit, is_of_worktree=False)


def _heading(group: FailureGroup, number: int, count: int) -> Iterator[str]:
    yield styled(printable(f"Cause {number} of {count}: {group.message}".rstrip(": ")), bold=True)
    yield from (styled(f"  {printable(test)}", dim=True) for test in group.tests[:_TESTS_NAMED])
    if len(group.tests) > _TESTS_NAMED:
        yield styled(f"  and {len(group.tests) - _TESTS_NAMED:,} more", dim=True)

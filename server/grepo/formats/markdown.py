"""An answer as Markdown, for an issue, a pull request or a job's summary."""

from collections.abc import Iterator, Sequence

from grepo.formats.essentials import LEADERS, first_line, name_of, strongest_reasons, tests_to_run
from grepo.formats.markdown_text import code, code_block, prose
from grepo.formats.permalinks import Permalinks
from grepo.formats.snippets import SnippetLine, Snippets
from grepo_indexer.git.repository import Repository
from grepo_model.results import FailureGroup, Localization, Result, short_symbols

_TESTS_NAMED = 3
_Block = list[str]


class MarkdownAnswer:
    """It shows what the terminal does. A place is a permalink, if its code has been pushed."""

    def __init__(
        self,
        found: Localization,
        repository: Repository,
        at: str | None = None,
        *,
        explain: bool = False,
    ) -> None:
        self._found, self._explain = found, explain
        is_of_worktree = at is None and not repository.bare
        self._links = Permalinks(repository, found.commit, is_of_worktree)
        self._snippets = Snippets(repository, None if is_of_worktree else found.commit)

    def lines(self) -> list[str]:
        return [line for block in self._blocks() if block for line in ("", *block)][1:]

    def _blocks(self) -> Iterator[_Block]:
        found = self._found
        if len(found.failures) < 2:
            yield ["### Where the fault may be"]
            yield from (_failed(group) for group in found.failures)
            yield from self._results(found.results, LEADERS) if found.results else [["No results."]]
        else:
            for number, group in enumerate(found.failures, 1):
                yield from ([f"### Cause {number} of {len(found.failures)}"], _failed(group))
                yield from self._results(group.results, 1)
        if self._explain and found.shortlist:
            yield ["#### Shortlist"]
            yield [
                f"- {self._place(file.path)}: {', '.join(map(code, file.names))}"
                for file in found.shortlist
            ]
        if found.tests:
            yield from (["#### Related tests"], code_block(tests_to_run(found), "sh"))
        yield from ([f"> Note: {prose(note)}"] for note in found.notes)

    def _results(self, results: Sequence[Result], leaders: int) -> Iterator[_Block]:
        leaders = len(results) if self._explain else leaders
        for at, result in enumerate(results):
            marker, details = f"{result.rank}. ", self._reasons(result, at < leaders)
            if at < leaders and (snippet := self._snippets.of(result, is_first=at == 0)):
                details = ["", *code_block(list(_numbered(snippet)), result.language), "", *details]
            place = self._place(result.path, first_line(result))
            yield [
                f"{marker}{code(name_of(result))} in {place}, score {result.score:.2f}",
                *(line and " " * len(marker) + line for line in details),
            ]

    def _reasons(self, result: Result, is_leader: bool) -> list[str]:
        count = len(result.reasons) if self._explain else 1 + is_leader
        lines = [f"- *{it.kind}*: {prose(it.text)}" for it in strongest_reasons(result, count)]
        if is_leader and (others := short_symbols(result.changes_with, result.path)):
            lines.append(f"- *with*: {', '.join(map(code, others))}")
        return lines

    def _place(self, path: str, line: int | None = None) -> str:
        return _link(code(f"{path}:{line}" if line else path), self._links.to(path, line))


def _link(text: str, url: str | None) -> str:
    return f"[{text}]({url})" if url else text


def _failed(group: FailureGroup) -> _Block:
    lines = [f"- Error: {code(group.message)}"] if group.message else []
    lines += [f"- Failed: {code(test)}" for test in group.tests[:_TESTS_NAMED]]
    more = len(group.tests) - _TESTS_NAMED
    return lines + [f"- and {more:,} more"] * (more > 0)


def _numbered(snippet: list[SnippetLine]) -> Iterator[str]:
    width = len(str(snippet[-1].number))
    for line in snippet:
        yield from ["…".rjust(width + 2)] * line.follows_gap
        yield f"{'>' if line.is_focus else ' '} {line.number:>{width}}  {line.text}".rstrip()

"""An answer as Markdown, for an issue, a pull request or a job's summary."""

from collections.abc import Iterable, Iterator, Sequence

from grepo.formats.entries import LEADERS, Entries, Entry
from grepo.formats.essentials import first_line, name_of, tests_to_run
from grepo.formats.markdown_text import code, code_block, prose
from grepo.formats.permalinks import Permalinks
from grepo.formats.snippets import TAB_WIDTH, SnippetLine
from grepo.operations.wording import count, short
from grepo_indexer.git.repository import Repository
from grepo_model.results import FailureGroup, Hunk, Localization, Result

_NAMED = 3  # Of failed tests, and of the functions that a commit changed.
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
        self._entries = Entries(found, repository, at, explain)
        self._links = Permalinks(repository, found.commit, self._entries.commit is None)

    def lines(self) -> list[str]:
        return _joined(self._blocks())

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
        if found.show_commits and found.commits:
            yield from self._commits()
        if found.tests:
            yield from (["#### Related tests"], code_block(tests_to_run(found), "sh"))
        yield from ([f"> Note: {prose(note)}"] for note in found.notes)

    def _results(self, results: Sequence[Result], leaders: int) -> Iterator[_Block]:
        for entry in self._entries.of(results, leaders):
            result = entry.result
            place = self._place(result.path, first_line(result))
            yield _item(
                result.rank,
                f"{code(name_of(result))} in {place}, score {result.score:.2f}",
                code_block(list(_numbered(entry.code)), result.language) if entry.code else [],
                _reasons(entry),
            )

    def _commits(self) -> Iterator[_Block]:
        """Only the first has a hunk, unless all is to be explained."""
        yield ["#### Commits that may have broken it"]
        for rank, commit in enumerate(self._found.commits, 1):
            name = _link(code(short(commit.id)), self._links.to_commit(commit.id))
            hunks = commit.hunks if self._explain else commit.hunks[: rank == 1]
            yield _item(
                rank,
                f"{name} of {commit.date}, score {commit.score:.2f}: {prose(commit.subject)}",
                [f"- *changed*: {', '.join(map(code, commit.functions[:_NAMED]))}"],
                *(code_block(list(_diff(hunk)), "diff") for hunk in hunks),
            )

    def _place(self, path: str, line: int | None = None) -> str:
        return _link(code(f"{path}:{line}" if line else path), self._links.to(path, line))


def _joined(blocks: Iterable[_Block]) -> _Block:
    return [line for block in blocks if block for line in ("", *block)][1:]


def _item(number: int, title: str, *details: _Block) -> _Block:
    marker = f"{number}. "
    first, *rest = _joined([[title], *details])
    return [marker + first, *(line and " " * len(marker) + line for line in rest)]


def _reasons(entry: Entry) -> _Block:
    lines = [f"- *{reason.kind}*: {prose(reason.text)}" for reason in entry.reasons]
    if entry.companions:
        lines.append(f"- *with*: {', '.join(map(code, entry.companions))}")
    return lines


def _link(text: str, url: str | None) -> str:
    return f"[{text}]({url})" if url else text


def _failed(group: FailureGroup) -> _Block:
    lines = [f"- Error: {code(group.message)}"] if group.message else []
    lines += [f"- Failed: {code(test)}" for test in group.tests[:_NAMED]]
    more = len(group.tests) - _NAMED
    return lines + [f"- and {more:,} more"] * (more > 0)


def _numbered(snippet: list[SnippetLine]) -> Iterator[str]:
    width = len(str(snippet[-1].number))
    for line in snippet:
        yield from ["…".rjust(width + 2)] * line.follows_gap
        yield f"{'>' if line.is_focus else ' '} {line.number:>{width}}  {line.text}".rstrip()


def _diff(hunk: Hunk) -> Iterator[str]:
    yield f"@@ {hunk.path}, line {hunk.start_line} then @@"
    yield from (line.expandtabs(TAB_WIDTH) for line in hunk.lines)
    if hunk.left_out:
        yield f"… and {count(hunk.left_out, 'more changed line')}"

"""A result's focus lines, with those around them."""

from textwrap import dedent
from typing import NamedTuple

from grepo.operations.wording import cut_end
from grepo_indexer.errors import GrepoError
from grepo_indexer.git import worktree
from grepo_indexer.git.repository import Repository
from grepo_indexer.languages import MAX_FILE_BYTES, language_for
from grepo_model.results import Result

LONGEST_LINE = 160
TAB_WIDTH = 4


class SnippetLine(NamedTuple):
    number: int
    text: str  # Not yet safe to print.
    is_focus: bool = True
    is_aside: bool = False  # A comment, or documentation.
    follows_gap: bool = False


class Snippets:
    """From a `commit`, or else from the working tree."""

    def __init__(self, repository: Repository, commit: str | None) -> None:
        self._repository, self._commit = repository, commit
        self._files: dict[str, list[str]] = {}

    def of(self, result: Result, *, is_first: bool) -> list[SnippetLine]:
        """The first suspect gets more. A text file is not read again, as it may hold secrets."""
        lines = [] if result.kind == "file" else self._lines(result.path)
        if len(lines) >= result.end_line and _agrees(result, lines):
            shown = _around(result, lines, (2, 1, 1) if is_first else (1, 0, 0))
        else:
            shown = [SnippetLine(it.line, it.text) for it in result.excerpt]
        return [
            line._replace(follows_gap=at > 0 and line.number > shown[at - 1].number + 1)
            for at, line in enumerate(shown)
        ]

    def _lines(self, path: str) -> list[str]:
        if path not in self._files:
            self._files[path] = language_for(path).normalize(self._read(path)).decode().split("\n")
        return self._files[path]

    def _read(self, path: str) -> bytes:
        if self._commit is None:
            return worktree.read(self._repository.root / path, MAX_FILE_BYTES) or b""
        try:
            return self._repository.git("cat-file", "blob", f"{self._commit}:{path}")
        except GrepoError:  # A partial clone may lack a file that the index has read.
            return b""


def _agrees(result: Result, lines: list[str]) -> bool:
    """The file may have been saved since it was searched."""
    return all(lines[it.line - 1].strip().startswith(it.text[:-1]) for it in result.excerpt)


def _around(result: Result, lines: list[str], margins: tuple[int, ...]) -> list[SnippetLine]:
    own = lines[result.start_line - 1 : result.end_line]
    language = language_for(result.path)
    asides = dict(enumerate(language.asides(own), result.start_line))
    body = result.start_line + (0 if result.kind == "module" else language.header_length(own))
    near = {
        number
        for line, margin in zip(result.focus_lines, margins, strict=False)
        for number in range(line - margin, line + margin + 1)
        if number in asides and lines[number - 1].strip()
    }
    # A gap of one line takes no more room to show than to mark.
    numbers = sorted(near | {number + 1 for number in near if number + 2 in near})
    texts = dedent("\n".join(lines[at - 1].expandtabs(TAB_WIDTH).rstrip() for at in numbers))
    return [
        SnippetLine(
            at, cut_end(text, LONGEST_LINE), at in result.focus_lines, asides[at] and at >= body
        )
        for at, text in zip(numbers, texts.split("\n"), strict=False)
    ]

"""The text of a file as the user sees it: an editor's buffer if it has one, or else the disk."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from lsprotocol import types
from pygls.workspace import PositionCodec

from grepo.lsp.uris import real_file
from grepo_indexer.git import worktree
from grepo_indexer.languages.python.source import MAX_FILE_BYTES, is_python, normalize

# Python's `splitlines` also breaks at a form feed and at U+2028. LSP and the index do not.
_LINE_END = re.compile(r"\r\n?|\n")

Lines = tuple[str, ...]  # Without their ends. A text that ends in one has an empty last line.


@dataclass(frozen=True, slots=True)
class Document:
    uri: str
    file: Path | None  # With links followed. None for a buffer that has no file.
    lines: Lines
    version: int | None = None  # None unless it is open.


class Documents:
    """The open ones, by URI."""

    def __init__(self, codec: PositionCodec) -> None:
        self._codec = codec
        self._open: dict[str, Document] = {}  # The one that was opened or edited last is last.

    def get(self, uri: str) -> Document | None:
        return self._open.get(uri)

    def recent(self) -> list[Document]:
        """The one that was opened or edited last comes first."""
        return list(reversed(self._open.values()))

    def open(self, item: types.TextDocumentItem) -> None:
        self.close(item.uri)
        self._open[item.uri] = Document(
            item.uri, real_file(item.uri), _split(item.text), item.version
        )

    def change(self, params: types.DidChangeTextDocumentParams) -> None:
        uri, version = params.text_document.uri, params.text_document.version
        if (document := self._open.pop(uri, None)) is None:
            return
        lines = document.lines
        for change in params.content_changes:
            if isinstance(change, types.TextDocumentContentChangePartial):
                (first, start), (last, end) = self._ends(lines, change.range)
                new = _split(lines[first][:start] + change.text + lines[last][end:])
                lines = lines[:first] + new + lines[last + 1 :]
            else:
                lines = _split(change.text)
        self._open[uri] = Document(uri, document.file, lines, version)

    def close(self, uri: str) -> None:
        self._open.pop(uri, None)

    def selected(self, document: Document, selection: types.Range) -> str:
        (first, start), (last, end) = self._ends(document.lines, selection)
        return "\n".join([*document.lines[first:last], document.lines[last][:end]])[start:]

    def range(self, lines: Lines, row: int, start: int, end: int) -> types.Range:
        """From columns in characters to the units that the client counts in."""
        units = (self._codec.client_num_units(lines[row][:column]) for column in (start, end))
        return types.Range(*(types.Position(row, column) for column in units))

    def _ends(self, lines: Lines, span: types.Range) -> list[tuple[int, int]]:
        return sorted(self._row_and_column(lines, end) for end in (span.start, span.end))

    def _row_and_column(self, lines: Lines, position: types.Position) -> tuple[int, int]:
        if position.line >= len(lines):
            return len(lines) - 1, len(lines[-1])
        line = lines[position.line]
        # Past the line's end means at its end. The codec would stop one character short.
        inside = types.Position(0, min(position.character, self._codec.client_num_units(line)))
        return position.line, self._codec.position_from_client_units([line], inside).character


def saved_lines(file: Path) -> Lines:
    """No lines, if it is gone or too large to index."""
    data = worktree.read(file, MAX_FILE_BYTES + 1) if os.path.isfile(file) else None
    if data is None or len(data) > MAX_FILE_BYTES:
        return ()
    return source_lines(data)


def source_lines(data: bytes) -> Lines:
    return _split(normalize(data).decode())


def buffer_texts(documents: Sequence[Document], root: Path) -> dict[str, str]:
    """The Python buffers under `root`, by path. Of two for one file, the first counts."""
    return {
        file.relative_to(root).as_posix(): "\n".join(document.lines)
        for document in reversed(documents)
        if (file := document.file) and file.is_relative_to(root) and is_python(file.name)
    }


def _split(text: str) -> Lines:
    return tuple(_LINE_END.split(text))

"""A file as the user sees it (a buffer, the disk or a commit), and where its definitions stand."""

import json
import os
import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from urllib.parse import unquote_to_bytes, urlsplit

from lsprotocol import types
from pygls.uris import to_fs_path
from pygls.workspace import PositionCodec

from grepo.operations.wording import short
from grepo_indexer.errors import InputError
from grepo_indexer.git import worktree
from grepo_indexer.git.repository import Repository
from grepo_indexer.languages import MAX_FILE_BYTES, language_of
from grepo_indexer.languages.common.unparsed import purpose_of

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
    """No lines, if it is gone or too large to parse. Of a large text file, the first ones."""
    data = worktree.read(file, MAX_FILE_BYTES + 1) if os.path.isfile(file) else None
    if data is None or (len(data) > MAX_FILE_BYTES and language_of(file.name)):
        return ()
    return text_lines(file.name, data)


def text_lines(name: str, data: bytes) -> Lines:
    if language := language_of(name):
        return _split(language.normalize(data).decode())
    return _split(data.decode(json.detect_encoding(data[:4]), "replace"))


def buffer_texts(documents: Sequence[Document], root: Path) -> dict[str, str]:
    """The buffers of files under `root`, by path. Of two for one file, the first counts."""
    return {
        file.relative_to(root).as_posix(): "\n".join(document.lines)
        for document in reversed(documents)
        if (file := document.file) and file.is_relative_to(root)
    }


def _split(text: str) -> Lines:
    return tuple(_LINE_END.split(text))


def named_file(uri: str) -> Path | None:
    """As the client spells it, links and all. None for `untitled:` and the like."""
    try:
        parts = urlsplit(uri)
    except ValueError:
        return None
    if parts.scheme != "file":
        return None
    # pygls would lose the bytes of a name that is not UTF-8, and what follows a semicolon.
    path = os.fsdecode(unquote_to_bytes(parts.path)) if os.name == "posix" else to_fs_path(uri)
    return Path(path) if path and "\0" not in path else None


def real_file(uri: str) -> Path | None:
    """With links followed, as the index knows it."""
    path = named_file(uri)
    return path and Path(os.path.realpath(path))


@dataclass(frozen=True, slots=True)
class Block:
    """One definition. Rows and columns count from 0, and columns are characters."""

    rows: range  # With its decorators.
    name_row: int
    name_start: int
    name_end: int

    @property
    def opening(self) -> range:
        """From the first decorator, which is a result's `start_line`, to the row of the name."""
        return range(self.rows.start, self.name_row + 1)


Outline = dict[str, list[Block]]  # By qualified name. Overloads and setters share one.


def outline(name: str, lines: Lines) -> Outline:
    """Of a file with this name. Code that is half typed still has one. "" is the whole file."""
    whole = {"": [Block(range(len(lines)), 0, 0, 0)]} if lines else {}
    language = language_of(name)
    if language is None or not lines:
        return whole
    encoded = [line.encode(errors="replace") for line in lines]
    starts = [0, *accumulate(len(line) + 1 for line in encoded)]

    def row_of(byte: int) -> int:
        return bisect_right(starts, byte) - 1

    def block(span: tuple[int, int], name: tuple[int, int]) -> Block:
        row = row_of(name[0])
        start, end = (len(encoded[row][: at - starts[row]].decode(errors="ignore")) for at in name)
        return Block(range(row_of(span[0]), row_of(span[1] - 1) + 1), row, start, end)

    extents = language.extents(b"\n".join(encoded))
    return whole | {name: [block(*extent) for extent in some] for name, some in extents.items()}


@dataclass(frozen=True, slots=True)
class RevisionText:
    text: str
    definitions: dict[str, int]  # The line of each, by qualified name.


def read_revision(root: Path, at: str, path: str) -> RevisionText:
    repository = Repository.find(root)
    commit = repository.resolve(at)
    blob = repository.tree(commit).get(path)
    if blob is None or (language_of(path) is None and purpose_of(path) is None):
        raise InputError(f"commit {short(commit)} has no source file {path}: give a result's path")
    with repository.blobs() as blobs:
        data = blobs.read(blob, MAX_FILE_BYTES + 1)
    if data is None:
        raise InputError(f"this clone lacks {path} of {short(commit)}: check that commit out once")
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"{path} is too large to be searched: read it with `git show`")
    lines = text_lines(path, data)
    starts = {name: blocks[0].name_row + 1 for name, blocks in outline(path, lines).items()}
    return RevisionText("\n".join(lines), starts)

"""The lines that a task's fix edits, function by function, read without a snapshot."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from grepo_indexer.git.repository import BlobReader
from grepo_indexer.languages import MAX_FILE_BYTES, Role, language_for, role_of
from grepo_indexer.languages.parsed import Kind, Mark, ParsedFile
from grepo_training.tasks.labels import source_patches
from grepo_training.tasks.patches import Hunk
from grepo_training.tasks.task import Task


class EditedFunction(NamedTuple):
    path: str
    name: str
    spans: list[list[int]]  # The first and last line of each definition of the name.
    lines: dict[int, str]
    edits: list[int]  # Lines that are removed, or that new ones follow.


def edited_functions(task: Task, blobs: BlobReader) -> Iterator[EditedFunction]:
    """A file is left out if its patch is a series, or applies only at an offset."""
    for path, (patch, *later) in source_patches(task).items():
        language = language_for(path)
        data = blobs.read(f"{task.base_commit}:{path}", MAX_FILE_BYTES)
        if later or not data or role_of(path) is Role.VENDORED or language.why_skipped(data):
            continue
        source = language.normalize(data)
        lines = source.decode().split("\n")
        if all(_is_in_place(hunk, lines) for hunk in patch.hunks):
            yield from _in_file(path, language.parse(source), lines, patch.hunks)


def _in_file(
    path: str, parsed: ParsedFile, lines: list[str], hunks: Sequence[Hunk]
) -> Iterator[EditedFunction]:
    owners = [*parsed.owners().tolist(), 0, 0]
    edits = defaultdict(list)
    for line, added in (change for hunk in hunks for change in _changes(hunk)):
        node = owners[line]
        header = lines[parsed.scopes[node].spans[0][0] - 1]
        is_after_it = added and owners[line + 1] != node and _indent(added) <= _indent(header)
        if parsed.nodes["kind"][node] == Kind.FUNCTION and not is_after_it:
            edits[node].append(line)
    for node, edited in edits.items():
        if not parsed.nodes["traits"][node] & (Mark.TEST_CODE | Mark.GENERATED):
            own = {at: line for at, line in enumerate(lines, 1) if owners[at] == node}
            spans = parsed.scopes[node].spans
            yield EditedFunction(path, parsed.names[node], spans, own, sorted(set(edited)))


def _changes(hunk: Hunk) -> Iterator[tuple[int, str]]:
    """Each line that is removed; or that new ones follow, with the first. Blank ones are none."""
    line = hunk.start
    for is_context, group in groupby(hunk.lines, key=lambda it: it[0] == " "):
        run = list(group)
        old = [text for sign, text in run if sign != "+"]
        if not is_context:
            removed = [(at, "") for at, text in enumerate(old, line + 1) if text.strip()]
            yield from removed or [(line, text) for _, text in run if text.strip()][:1]
        line += len(old)


def _is_in_place(hunk: Hunk, lines: list[str]) -> bool:
    old = [text.strip() for sign, text in hunk.lines if sign != "+"]
    return old == [text.strip() for text in lines[hunk.start : hunk.start + len(old)]]


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())

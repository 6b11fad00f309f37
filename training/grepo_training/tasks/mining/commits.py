"""Commits and their changes, read so that no git setting has a say in the result."""

import difflib
import os
from collections.abc import Iterator
from dataclasses import dataclass

from grepo_indexer.git.repository import Repository

_BATCH = 200
_CONTEXT = 3
# Some versions of git let the setting override the option.
_AS_STORED = ("--no-replace-objects", "-c", "core.useReplaceRefs=false")


@dataclass(frozen=True, slots=True)
class Edit:
    """A regular file's blobs. One is None for a new or a deleted file."""

    path: str
    old: str | None
    new: str | None


@dataclass(frozen=True, slots=True)
class Commit:
    id: str
    parent: str
    time: int
    author: str
    message: str
    edits: list[Edit]


def commits(repository: Repository, start: str) -> Iterator[Commit]:
    """Those with one parent, newest first, and none before a commit that holds it."""
    options = ("--timestamp", "--date-order", "--parents", "--min-parents=1", "--max-parents=1")
    listing = repository.git(*_AS_STORED, "rev-list", *options, start, "--").decode()
    lines = [line.split() for line in listing.splitlines()]
    for at in range(0, len(lines), _BATCH):
        batch = lines[at : at + _BATCH]
        ids = "".join(f"{commit}\n" for _, commit, _ in batch).encode()
        edits = _edits(repository, ids)
        for (time, commit, parent), text in zip(batch, _objects(repository, ids), strict=True):
            yield Commit(commit, parent, int(time), *_author_and_message(text), edits[commit])


def hunks(old: bytes, new: bytes) -> str:
    """Git's own would depend on settings, attributes and GIT_DIFF_OPTS, even from plumbing."""
    lines = list(difflib.unified_diff(_lines(old), _lines(new), n=_CONTEXT))[2:]
    unended = "\n\\ No newline at end of file\n"
    return "".join(line if line.endswith("\n") else line + unended for line in lines)


def _lines(data: bytes) -> list[str]:
    *ended, last = data.decode(errors="replace").split("\n")
    return [f"{line}\n" for line in ended] + ([last] if last else [])


def _objects(repository: Repository, ids: bytes) -> Iterator[bytes]:
    output, at = repository.git(*_AS_STORED, "cat-file", "--batch", given=ids), 0
    while at < len(output):
        start = output.index(b"\n", at) + 1
        end = start + int(output[at:start].split()[2])
        yield output[start:end]
        at = end + 1


def _author_and_message(text: bytes) -> tuple[str, str]:
    header, _, message = text.partition(b"\n\n")
    fields = dict(line.partition(" ")[::2] for line in header.decode(errors="replace").split("\n"))
    try:
        decoded = message.decode(fields.get("encoding", "utf-8"), errors="replace")
    except (LookupError, ValueError):
        decoded = message.decode(errors="replace")
    return fields.get("author", ""), decoded


def _edits(repository: Repository, ids: bytes) -> dict[str, list[Edit]]:
    options = ("--stdin", "--always", "-r", "-z", "--raw", "--no-abbrev", "--no-renames")
    output = repository.git(*_AS_STORED, "diff-tree", *options, given=ids)
    fields = iter(os.fsdecode(output).split("\0")[:-1])
    edits: dict[str, list[Edit]] = {}
    latest: list[Edit] = []
    for field in fields:
        if not field.startswith(":"):
            latest = edits[field] = []
            continue
        old_mode, new_mode, old, new, _ = field[1:].split()
        edit = Edit(
            next(fields),
            old if old_mode.startswith("100") else None,
            new if new_mode.startswith("100") else None,
        )
        if edit.old != edit.new:  # Else it is a link, a submodule or a change of mode.
            latest.append(edit)
    return edits

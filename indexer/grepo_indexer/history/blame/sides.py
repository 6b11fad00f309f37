"""Both sides of what a commit did: to a whole file, or line by line to a definition."""

from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import NamedTuple

from grepo_indexer.errors import InputError
from grepo_indexer.git.repository import BlobReader, Repository
from grepo_indexer.history.blame.edits import Edit, Side
from grepo_indexer.history.commits.log import Clone
from grepo_indexer.languages import MAX_FILE_BYTES, language_for, language_of

_MOST_LINES = 20_000  # Comparing takes quadratic time at worst.
_MOST_STARTS = 500  # Lines that are the same as a definition's first, such as a decorator.


@dataclass(frozen=True, slots=True)
class FileSides:
    """A text is None where there was no such file."""

    commit: str
    parent: str | None  # The first, of a merge.
    before: str | None
    after: str | None


class DiffLine(NamedTuple):
    sign: str  # "+", "-" or " "
    old_number: int  # Where it stands, or would.
    number: int
    text: str
    is_own: bool  # Not of a definition inside this one, and not blank.


def read_sides(repository: Repository, revision: str, path: str, old_path: str) -> FileSides:
    commit = repository.resolve(revision)
    if commit in Clone.of(repository).edge:
        raise InputError(
            f"this shallow clone lacks what came before commit {commit[:12]}: "
            "deepen it with `git fetch --unshallow`"
        )
    parents = repository.git("rev-parse", f"{commit}^@").decode().split()
    before = _file_at(repository, parents[0], old_path) if parents else None
    after = _file_at(repository, commit, path)
    if before is None and after is None:
        raise InputError(f"commit {commit[:12]} has no source file {path}: give a hunk's path")
    return FileSides(commit, parents[0] if parents else None, before, after)


def _file_at(repository: Repository, commit: str, path: str) -> str | None:
    if not language_of(path) or not (blob := repository.tree(commit).get(path)):
        return None
    with repository.blobs() as blobs:
        data = blobs.read(blob, MAX_FILE_BYTES + 1)
    if data is None:
        raise InputError(
            f"this partial clone lacks {path} of commit {commit[:12]}, and grepo never fetches: "
            "`git show` that commit once"
        )
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"{path} was too large in commit {commit[:12]}: read it with `git show`")
    return language_for(path).normalize(data).decode()


def diff_lines(edit: Edit, blobs: BlobReader) -> Iterator[DiffLine]:
    """From the definition's first line to its last. There are none, if it is very long."""
    old_start, old, old_own = _located(edit.before, blobs) if edit.before else (0, [], set())
    start, new, own = _located(edit.after, blobs)
    if len(old) + len(new) > _MOST_LINES:
        return
    for tag, old_from, old_to, new_from, new_to in SequenceMatcher(None, old, new).get_opcodes():
        is_same = tag == "equal"
        for row in () if is_same else range(old_from, old_to):
            yield DiffLine("-", old_start + row, start + new_from, old[row], row in old_own)
        for row in range(new_from, new_to):
            old_row = old_from + row - new_from if is_same else old_to
            yield DiffLine("+ "[is_same], old_start + old_row, start + row, new[row], row in own)


def _located(side: Side, blobs: BlobReader) -> tuple[int, list[str], set[int]]:
    """The first line's number, the lines, and the rows that are its own."""
    source = language_for(side.place.path).normalize(blobs.read(side.blob, MAX_FILE_BYTES) or b"")
    lines, own = list(map(bytes.rstrip, source.split(b"\n"))), side.text.split(b"\n")[1:]
    filled = [row for row, line in enumerate(lines) if line]
    texts = [lines[row] for row in filled]

    def run_from(start: int) -> int:
        return next(
            (n for n, line in enumerate(own) if texts[start + n : start + n + 1] != [line]),
            len(own),
        )

    starts = [at for at, line in enumerate(texts) if line in own[:1]][:_MOST_STARTS]
    rows: list[int] = []
    for at in range(max(starts, key=run_from, default=len(texts)), len(texts)):
        if len(rows) < len(own) and texts[at] == own[len(rows)]:
            rows.append(filled[at])
    if not rows:
        return 0, [], set()
    shown = [line.decode() for line in lines[rows[0] : rows[-1] + 1]]
    return rows[0] + 1, shown, {row - rows[0] for row in rows}

"""The recent commits of a suspect. None is a merge, since that says little of what changed."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from grepo.lsp.documents import outline, text_lines
from grepo.operations.replies import Symbol
from grepo_indexer.errors import GrepoError
from grepo_indexer.git.repository import Repository
from grepo_indexer.languages import MAX_FILE_BYTES

_MOST_MERGES = 10  # That are looked into.
_MOST_COMPARED = 10  # Of one merge's commits to a file. Each takes a parse.


@dataclass(frozen=True, slots=True)
class RecentCommit:
    id: str
    date: str
    subject: str


def commits_of_definition(repository: Repository, symbol: Symbol) -> Iterator[RecentCommit]:
    """In the order that they landed, the last first. History has only the merge of a branch."""
    path, name, merges = symbol.path, symbol.name, 0
    for commit in symbol.commits:
        if not commit.merged:
            yield RecentCommit(commit.id, commit.date, commit.subject)
        elif (merges := merges + 1) > _MOST_MERGES:
            return
        else:
            merged = _changes_to(repository, path, f"{commit.id}^..{commit.id}", _MOST_COMPARED)
            yield from (one for one in merged if _has_changed(repository, one.id, path, name))
        if commit.moved_from:
            path, _, name = commit.moved_from.partition("::")


def commits_of_file(
    repository: Repository, path: str, at: str | None, most: int
) -> list[RecentCommit]:
    commit = repository.resolve(at) if at else repository.head()
    return _changes_to(repository, path, commit, most) if commit else []


def _changes_to(repository: Repository, path: str, revisions: str, most: int) -> list[RecentCommit]:
    from grepo_indexer.history.log import Clone  # It loads NumPy, which no handshake waits for.

    options = (
        "--no-merges",
        f"--max-count={most}",
        "--encoding=UTF-8",
        "--format=%x00%H %cs %s%x00",
    )
    try:
        listing = repository.git("rev-list", *options, revisions, "--", f":(literal){path}")
    except GrepoError:  # A partial clone lacks some trees.
        return []
    edge = Clone.of(repository).edge  # Those seem to add every file.
    rows = (row.split(" ", 2) for row in listing.decode(errors="replace").split("\0")[1::2])
    return [RecentCommit(*row) for row in rows if row[0] not in edge]


def _has_changed(repository: Repository, commit: str, path: str, name: str) -> bool:
    def fingerprint(revision: str) -> int | None:
        try:
            blob = repository.git("rev-parse", "--verify", f"{revision}:{path}").decode().strip()
        except GrepoError:  # The file was not there.
            return None
        return _fingerprints(repository, blob, path).get(name)

    return fingerprint(commit) != fingerprint(f"{commit}^")


@lru_cache(maxsize=256)  # Suspects share files.
def _fingerprints(repository: Repository, blob: str, path: str) -> dict[str, int]:
    """Of the text of each definition, by name."""
    with repository.blobs() as blobs:
        lines = text_lines(path, blobs.read(blob, MAX_FILE_BYTES) or b"")
    return {
        name: hash(tuple(lines[block.rows.start : block.rows.stop] for block in blocks))
        for name, blocks in outline(path, lines).items()
    }

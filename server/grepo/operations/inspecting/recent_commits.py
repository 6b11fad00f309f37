"""The recent commits of a suspect. None is a merge, since that says little of what changed."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from grepo.operations.replies import PastCommit, Symbol
from grepo_indexer.errors import GrepoError
from grepo_indexer.git.repository import Repository

_MOST_MERGES = 10  # That are looked into,
_MOST_RENAMED = 3  # and for which every lookup of a symbol waits.


@dataclass(frozen=True, slots=True)
class RecentCommit:
    id: str
    date: str
    subject: str


def commits_of_definition(repository: Repository, symbol: Symbol) -> Iterator[RecentCommit]:
    """In the order that they landed, the last first. History has only the merge of a branch."""
    merges = 0
    for commit, path, name in _with_places(symbol):
        if not commit.merged:
            yield RecentCommit(commit.id, commit.date, commit.subject)
        elif (merges := merges + 1) > _MOST_MERGES:
            return
        else:
            yield from _brought_in(repository, commit.id, path, name)


def with_merges_renamed(repository: Repository, symbol: Symbol) -> Symbol:
    """In place of "Merge branch 'stable'", the subject of its last commit to the definition."""
    commits, merges = [], 0
    for commit, path, name in _with_places(symbol):
        is_mute = bool(commit.merged) and commit.subject.startswith("Merge ")
        merges += is_mute
        is_read = is_mute and merges <= _MOST_RENAMED
        own = _brought_in(repository, commit.id, path, name) if is_read else []
        commits.append(replace(commit, subject=own[0].subject) if own else commit)
    return replace(symbol, commits=tuple(commits))


def _with_places(symbol: Symbol) -> Iterator[tuple[PastCommit, str, str]]:
    """Each commit, with the path and the name that it left the definition with."""
    path, name = symbol.path, symbol.name
    for commit in symbol.commits:
        yield commit, path, name
        if commit.moved_from:
            path, _, name = commit.moved_from.partition("::")


@lru_cache(maxsize=256)  # A hover asks again for what its lookup has read.
def _brought_in(repository: Repository, merge: str, path: str, name: str) -> list[RecentCommit]:
    """Those of a merge's commits that changed a definition."""
    # These load NumPy, which no handshake waits for.
    from grepo_indexer.history.blame.edits import EditReader
    from grepo_indexer.history.commits.messages import Messages
    from grepo_indexer.history.diffs.moves import Place

    (edits,) = EditReader(repository).read(merge, [Place(path, name)], f"{merge}^").edits.values()
    ids = [edit.commit.step.commit for edit in edits]
    read = Messages(repository).read_alone(ids)
    return [RecentCommit(one, read[one].date, read[one].subject) for one in ids]


def commits_of_file(
    repository: Repository, path: str, at: str | None, most: int
) -> list[RecentCommit]:
    from grepo_indexer.history.commits.log import Clone

    if not (commit := repository.resolve(at) if at else repository.head()):
        return []
    options = (
        "--no-merges",
        f"--max-count={most}",
        "--encoding=UTF-8",
        "--format=%x00%H %cs %s%x00",
    )
    try:
        listing = repository.git("rev-list", *options, commit, "--", f":(literal){path}")
    except GrepoError:  # A partial clone lacks some trees.
        return []
    edge = Clone.of(repository).edge  # Those seem to add every file.
    rows = (row.split(" ", 2) for row in listing.decode(errors="replace").split("\0")[1::2])
    return [RecentCommit(*row) for row in rows if row[0] not in edge]

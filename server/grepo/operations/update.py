"""Indexing ahead of time, in the order in which queries need it."""

from dataclasses import dataclass

from grepo.operations.contents import Contents
from grepo_indexer.history import History
from grepo_indexer.index import Index
from grepo_indexer.progress import Progress


@dataclass(frozen=True, slots=True)
class Updated:
    """The current files, and the work that was left to do."""

    contents: Contents
    files_parsed: int
    commits_read: int
    files_resolved: int  # By Jedi.
    functions_embedded: int = 0


def update(index: Index, *, history: int | None, precise: bool, progress: Progress) -> Updated:
    """The current files, tests included; then `history` commits, or all; then Jedi's answers."""
    before = index.files_parsed
    snapshot = index.snapshot(progress=progress)
    index.store.flush()
    commits = History(index).extend(snapshot.listing.commit, history, progress)
    index.prune()
    resolved = 0
    if precise:
        from grepo_indexer.languages.python.jedi import refine

        resolved = refine(index, progress)
    return Updated(Contents.of(snapshot), index.files_parsed - before, commits, resolved)

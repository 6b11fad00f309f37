"""The second tier: Jedi resolves the call sites and bases that the fast resolver leaves open.

Only `refine` runs Jedi, in other processes. Queries read what it has stored. Those processes
import this package too, so it loads its modules only when they are needed.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from grepo_indexer.graph.snapshot import Snapshot
    from grepo_indexer.index import Index
    from grepo_indexer.languages.python.jedi.answers import Answers
    from grepo_indexer.languages.python.jedi.combined import PreciseResolver
    from grepo_indexer.progress import Progress


class Coverage(NamedTuple):
    done: int  # Python files whose answers are stored and still hold.
    total: int


def refine(index: Index, progress: Progress, *, jobs: int | None = None) -> int:
    """Resolves the current files that have no answers, tests last. Returns how many they were.

    Each is stored when it is done. `progress` is called all the while, and may raise to stop it.
    """
    from grepo_indexer.languages.python.jedi.refining import refine_snapshot

    return refine_snapshot(index, index.snapshot(progress=progress), progress, jobs)


def coverage(index: Index, snapshot: Snapshot) -> Coverage:
    return Coverage(_answers(index, snapshot).count(), len(snapshot.paths))


def resolver(index: Index, snapshot: Snapshot) -> PreciseResolver:
    """It knows the answers that are stored by now, and needs the index no further."""
    from grepo_indexer.languages.python.jedi.combined import PreciseResolver

    return PreciseResolver(snapshot, _answers(index, snapshot))


def _answers(index: Index, snapshot: Snapshot) -> Answers:
    from grepo_indexer.languages.python.jedi.answers import Answers

    return Answers(index.store, snapshot, snapshot.listing.blobs)

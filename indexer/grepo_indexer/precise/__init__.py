"""The second tier: a language's `Refiner` resolves what its linker leaves open.

Only `refine` runs one. Queries read what it has stored.
"""

from collections.abc import Collection, Iterator
from contextlib import closing
from typing import NamedTuple

from grepo_indexer.graph.edges import Edges
from grepo_indexer.graph.snapshot import Snapshot
from grepo_indexer.index import Index
from grepo_indexer.languages import Role, role_of
from grepo_indexer.precise.answers import Answers
from grepo_indexer.progress import Progress

_FILES_AT_ONCE = 20  # Whose text is held in memory.


class Coverage(NamedTuple):
    done: int  # Files whose answers are stored and still hold.
    total: int  # Files in a language that has a refiner.


def coverage(index: Index, snapshot: Snapshot) -> Coverage:
    return Refined(index, snapshot).coverage()


class Refined(Edges):
    """It knows the answers that are stored by now, and needs the index no further."""

    def __init__(self, index: Index, snapshot: Snapshot) -> None:
        self._answers = _stored(index, snapshot)
        super().__init__(snapshot, (found.refiner.linker(found) for found in self._answers))

    def coverage(self) -> Coverage:
        return Coverage(
            sum(found.count() for found in self._answers),
            sum(len(found.paths) for found in self._answers),
        )


def refine(
    index: Index,
    progress: Progress,
    *,
    jobs: int | None = None,
    paths: Collection[str] | None = None,
) -> int:
    """Resolves the current files that have no answers, tests last. Returns how many they were.

    With `paths`, only those. Each is stored when it is done. `progress` is called all the while,
    and may raise to stop it.
    """
    snapshot = index.snapshot(progress=progress)
    return sum(
        _refine(index, snapshot, found, progress, jobs, paths) for found in _stored(index, snapshot)
    )


def _stored(index: Index, snapshot: Snapshot) -> list[Answers]:
    return [
        Answers(index.store, snapshot, language, refiner)
        for language in snapshot.languages
        if (refiner := language.refiner(snapshot, snapshot.listing.blobs))
    ]


def _refine(
    index: Index,
    snapshot: Snapshot,
    answers: Answers,
    progress: Progress,
    jobs: int | None,
    only: Collection[str] | None,
) -> int:
    from grepo_indexer.precise.mirror import mirror
    from grepo_indexer.workers import cores

    asked = (path for path in answers.paths if only is None or path in only)
    pending = [path for path in asked if not answers.has(path)]
    if not pending:
        return 0
    with mirror(_sources(index, snapshot, answers.paths), answers.refiner.name) as copy:
        blobs = _unchanged_blobs(index, snapshot)
        refiner = answers.language.refiner(snapshot, blobs)
        assert refiner
        pending = [path for path in pending if blobs[path] and path in copy]
        pending.sort(key=lambda path: (role_of(path) != Role.SOURCE, role_of(path) == Role.TEST))
        stage, done = f"Resolving calls with {refiner.name}", 0
        progress(stage, done, len(pending))
        with closing(refiner.refine(pending, copy, jobs or cores())) as results:
            for findings in results:
                if findings:
                    answers.add(findings)
                    done += 1
                progress(stage, done, len(pending))
    return done


def _sources(index: Index, snapshot: Snapshot, paths: list[str]) -> Iterator[tuple[str, str]]:
    for start in range(0, len(paths), _FILES_AT_ONCE):
        yield from index.sources(snapshot, paths[start : start + _FILES_AT_ONCE]).items()


def _unchanged_blobs(index: Index, snapshot: Snapshot) -> dict[str, str]:
    """A file saved meanwhile may not be what was read. With no blob, what rests on it is void."""
    now = index.lister.listing(None).blobs
    return {
        path: blob if now.get(path) == blob else "" for path, blob in snapshot.listing.blobs.items()
    }

"""Which files and chains Jedi is asked about."""

import builtins
from collections.abc import Iterator
from contextlib import closing
from typing import NamedTuple

from grepo_indexer.graph.snapshot import Snapshot
from grepo_indexer.index import Index
from grepo_indexer.languages.python.jedi.answers import Answers, Question
from grepo_indexer.languages.python.jedi.asking import ask
from grepo_indexer.languages.python.jedi.mirror import mirror
from grepo_indexer.languages.python.resolver import Resolver
from grepo_indexer.languages.python.roles import Role, role_of
from grepo_indexer.languages.workers import cores
from grepo_indexer.progress import Progress

_STAGE = "Resolving calls with Jedi"
_MOST_JOBS = 4  # Each takes up to about 130 MB.
_FILES_AT_ONCE = 20  # Whose text, or whose decoded scopes, are held in memory.
_BUILT_IN = frozenset(dir(builtins))


class _Open(NamedTuple):
    """What the fast resolver leaves open in one file."""

    questions: set[Question]
    unknown: set[str]  # Methods that the snapshot does not define, such as `append`.


def refine_snapshot(index: Index, snapshot: Snapshot, progress: Progress, jobs: int | None) -> int:
    answers = Answers(index.store, snapshot, snapshot.listing.blobs)
    pending = [path for path in snapshot.paths if not answers.has(path)]
    if not pending:
        return 0
    with mirror(_sources(index, snapshot)) as copy:
        blobs = _unchanged_blobs(index, snapshot)
        answers = Answers(index.store, snapshot, blobs)
        pending = [path for path in pending if blobs[path] and path in copy]
        pending.sort(
            key=lambda path: (role_of(path) is not Role.SOURCE, role_of(path) is Role.TEST)
        )
        unknown: dict[str, set[str]] = {}

        def questions() -> Iterator[tuple[str, set[Question]]]:
            for batch in _batches(pending):
                fast = _fresh_resolver(snapshot)
                for path in batch:
                    asked, unknown[path] = _left_open(fast, snapshot.file_numbers[path])
                    yield path, asked

        done = 0
        progress(_STAGE, done, len(pending))
        with closing(ask(snapshot, copy, questions(), min(jobs or cores(), _MOST_JOBS))) as results:
            for result in results:
                if result:
                    answers.add(*result, unknown.pop(result[0]))
                    done += 1
                progress(_STAGE, done, len(pending))
    return done


def _batches(paths: list[str]) -> Iterator[list[str]]:
    for start in range(0, len(paths), _FILES_AT_ONCE):
        yield paths[start : start + _FILES_AT_ONCE]


def _sources(index: Index, snapshot: Snapshot) -> Iterator[tuple[str, str]]:
    for batch in _batches(snapshot.paths):
        yield from index.sources(snapshot, batch).items()


def _unchanged_blobs(index: Index, snapshot: Snapshot) -> dict[str, str]:
    """A file saved meanwhile may not be what was read. With no blob, what rests on it is void."""
    now = index.lister.listing(None).blobs
    return {
        path: blob if now.get(path) == blob else "" for path, blob in snapshot.listing.blobs.items()
    }


def _fresh_resolver(snapshot: Snapshot) -> Resolver:
    """Drops the scopes that were decoded so far. All of Django's would take 90 MB."""
    for file in snapshot.files:
        file.shrink()
    return Resolver(snapshot)


def _left_open(fast: Resolver, file: int) -> _Open:
    snapshot = fast.snapshot
    found = _Open(set(), set())
    for node, scope in enumerate(snapshot.files[file].scopes, int(snapshot.modules[file])):
        chains = [base for base in scope.bases if fast.base(node, base) is None]
        chains += [callee for callee in scope.calls if fast.targets(node, callee) is None]
        for chain in chains:
            receiver, _, name = chain.rpartition(".")
            if name.endswith(")"):  # `f()()` has no name to ask about.
                continue
            if receiver and name not in snapshot.named and chain not in scope.bases:
                found.unknown.add(name)
            elif receiver or name not in _BUILT_IN or name in scope.bindings:
                found.questions.add((snapshot.names[node], chain))
    return found

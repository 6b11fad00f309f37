"""Which chains Jedi is asked about, and what its answers rest on."""

import builtins
import hashlib
import json
import os
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing
from typing import NamedTuple

from grepo_indexer.languages.code import Code
from grepo_indexer.languages.linker import Linker
from grepo_indexer.languages.python.jedi.combined import PreciseResolver, Question
from grepo_indexer.languages.python.linking.imports import Imports
from grepo_indexer.languages.python.linking.resolver import Resolver
from grepo_indexer.languages.refiner import Copy, Findings, Stored

_MOST_JOBS = 4  # Each takes up to about 130 MB.
_FILES_AT_ONCE = 20  # Whose decoded scopes are held in memory.
_BUILT_IN = frozenset(dir(builtins))


class _Open(NamedTuple):
    """What the fast resolver leaves open in one file."""

    questions: set[Question]
    unknown: set[str]  # Methods that the snapshot does not define, such as `append`.


class JediRefiner:
    """`blobs` are those of all files, also where the snapshot leaves tests out."""

    name = "Jedi"

    def __init__(self, snapshot: Code, blobs: Mapping[str, str]) -> None:
        self._snapshot, self._blobs = snapshot, blobs
        self._imports = Imports(sorted(blobs), snapshot.listing.source_roots)
        self._states: dict[str, str] = {}

    def linker(self, answers: Stored) -> Linker:
        return PreciseResolver(self._snapshot, answers)

    def refine(
        self, paths: Sequence[str], copy: Copy, jobs: int
    ) -> Generator[Findings | None, None, None]:
        from grepo_indexer.languages.python.jedi.asking import ask

        snapshot = self._snapshot
        unknown: dict[str, set[str]] = {}

        def questions() -> Iterator[tuple[str, set[Question]]]:
            for start in range(0, len(paths), _FILES_AT_ONCE):
                fast = _fresh_resolver(snapshot)
                for path in paths[start : start + _FILES_AT_ONCE]:
                    asked, unknown[path] = _left_open(fast, snapshot.file_numbers[path])
                    yield path, asked

        with closing(ask(snapshot, copy, questions(), min(jobs, _MOST_JOBS))) as results:
            for result in results:
                if result is None:
                    yield None
                    continue
                path, (targets, read) = result
                modules = sorted(read)
                depends = [self._digest(path, modules), modules, sorted(unknown.pop(path))]
                yield Findings(path, targets, json.dumps(depends))

    def holds(self, path: str, depends: str) -> bool:
        digest, modules, unknown = json.loads(depends)
        is_unchanged = digest == self._digest(path, modules)
        return is_unchanged and not any(name in self._snapshot.named for name in unknown)

    def _digest(self, path: str, modules: list[str]) -> str:
        parts = [*self._imports.roots(path), *map(self._state, modules)]
        return hashlib.blake2b(os.fsencode("\0".join(parts)), digest_size=12).hexdigest()

    def _state(self, module: str) -> str:
        """What importing it would find: a file, a package, a plain folder or nothing."""
        if module not in self._states:
            blobs = [self._blobs.get(module + ending) for ending in (".py", "/__init__.py")]
            self._states[module] = f"{blobs} {self._imports.submodule('', module) is None}"
        return self._states[module]


def _fresh_resolver(snapshot: Code) -> Resolver:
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

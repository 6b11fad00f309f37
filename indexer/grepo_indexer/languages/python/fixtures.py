"""What runs before a test: its setup, as unittest and pytest name it, and its fixtures."""

from collections.abc import Iterator
from posixpath import dirname, join

import numpy as np

from grepo_indexer.graph.snapshot import Snapshot
from grepo_indexer.languages.parsed import POSTING, Field, Kind
from grepo_indexer.languages.python.resolver import Resolver
from grepo_indexer.terms import name_term

_SETUP_OF_CLASS = (
    *("setUp", "asyncSetUp", "setUpClass", "setUpTestData"),
    *("setup", "setup_method", "setup_class"),
)
_SETUP_OF_MODULE = ("setUpModule", "setup_module", "setup_function")


class Fixtures:
    def __init__(self, resolver: Resolver) -> None:
        self._resolver, self._snapshot = resolver, resolver.snapshot
        self._decorators: dict[int, dict[int, set[int]]] = {}  # By file.

    def before(self, test: int) -> list[int]:
        """Fixtures are named as parameters or in a mark, by the test or by other fixtures."""
        snapshot = self._snapshot
        owners = list(self._owners(test))
        visible: dict[str, int] = {}
        found: list[int] = []
        for owner in owners:
            is_class = int(snapshot.kinds[owner]) == Kind.CLASS
            is_own = is_class or snapshot.file_of[owner] == snapshot.file_of[test]
            setup = (_SETUP_OF_CLASS if is_class else _SETUP_OF_MODULE) if is_own else ()
            for member in snapshot.members(owner):
                if snapshot.own_name(member) in setup:
                    found.append(member)
                elif self.is_fixture(member):
                    visible.setdefault(snapshot.own_name(member), member)
        marks = self._decorator_terms(test) | self._decorator_terms(int(snapshot.parents[test]))
        found += [
            fixture
            for name, fixture in visible.items()
            if name_term("autouse") in self._decorator_terms(fixture)
            or {name_term("usefixtures"), name_term(name)} <= marks
        ]
        found = [test, *found]
        for user in found:
            asked = (visible.get(name) for name in snapshot.scope(user).parameters)
            found += [fixture for fixture in asked if fixture is not None and fixture not in found]
        return found[1:]

    def is_fixture(self, node: int) -> bool:
        return name_term("fixture") in self._decorator_terms(node)

    def _owners(self, test: int) -> Iterator[int]:
        """Where pytest looks for a fixture, in its order."""
        snapshot = self._snapshot
        if snapshot.is_method(test):
            yield from self._resolver.lineage(int(snapshot.parents[test]))
        yield int(snapshot.modules[snapshot.file_of[test]])
        folder = snapshot.path(test)
        while folder:
            folder = dirname(folder)
            if (file := snapshot.file_numbers.get(join(folder, "conftest.py"))) is not None:
                yield int(snapshot.modules[file])

    def _decorator_terms(self, node: int) -> set[int]:
        file = int(self._snapshot.file_of[node])
        if file not in self._decorators:
            self._decorators[file] = _decorators_in(self._snapshot, file)
        return self._decorators[file].get(node, set())


def _decorators_in(snapshot: Snapshot, file: int) -> dict[int, set[int]]:
    parsed = snapshot.files[file]
    postings = np.frombuffer(parsed.posting_bytes, POSTING)
    rows = np.flatnonzero(postings["fields"] & int(Field.DECORATOR))
    nodes = snapshot.modules[file] + np.cumsum(parsed.nodes["postings"]).searchsorted(rows, "right")
    terms: dict[int, set[int]] = {}
    for node, term in zip(nodes.tolist(), postings["term"][rows].tolist(), strict=True):
        terms.setdefault(node, set()).add(term)
    return terms

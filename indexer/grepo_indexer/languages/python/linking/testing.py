"""Tests as unittest and pytest see them: their setup, their fixtures and their command."""

import shlex
from collections.abc import Iterator
from functools import cached_property
from posixpath import dirname, join

import numpy as np

from grepo_indexer.languages import Role, role_of
from grepo_indexer.languages.code import Code
from grepo_indexer.languages.parsed import POSTING, Field, Kind
from grepo_indexer.languages.python.linking.resolver import Resolver
from grepo_indexer.languages.python.paths import module_of
from grepo_indexer.terms import name_term

_SETUP_OF_CLASS = (
    *("setUp", "asyncSetUp", "setUpClass", "setUpTestData"),
    *("setup", "setup_method", "setup_class"),
)
_SETUP_OF_MODULE = ("setUpModule", "setup_module", "setup_function")
_RUNNER = "tests/runtests.py"  # Takes dotted names from its own folder.
_MANAGER = "manage.py"


class Tests:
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
                elif self._is_fixture(member):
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

    def is_collected(self, test: int) -> bool:
        """A fixture may be named `test_client`."""
        return not self._is_fixture(test) and not self._snapshot.path(test).endswith("conftest.py")

    def command(self, test: int) -> str:
        """Pytest's, unless the project shows no sign of it and has a runner of Django's kind."""
        snapshot = self._snapshot
        path, name, files = snapshot.path(test), snapshot.names[test], snapshot.listing.blobs
        is_mixin = self._is_mixin(test)
        if is_mixin and not snapshot.is_method(test):  # Its heirs are likeliest to be beside it.
            return self.command(int(snapshot.modules[snapshot.file_of[test]]))
        only_it = ["-k", snapshot.own_name(test)]
        if self._is_in_classes(test) and not self._uses_pytest and "/-" not in f"/{path}":
            dotted = f"{module_of(path).replace('/', '.')}.{name}".removesuffix(".")
            if _RUNNER in files and path.startswith("tests/"):
                dotted = dotted.removeprefix("tests.")
                chosen = [dotted.partition(".")[0], *only_it] if is_mixin else [dotted]
                return shlex.join(["python", _RUNNER, *chosen])
            if _MANAGER in files:
                return shlex.join(
                    ["python", _MANAGER, "test", *(only_it if is_mixin else [dotted])]
                )
        path = f"./{path}" if path.startswith(("-", "@")) else path
        if is_mixin:
            return shlex.join(["pytest", dirname(path) or ".", *only_it])
        return shlex.join(["pytest", "::".join([path, *filter(None, name.split("."))])])

    def _is_in_classes(self, node: int) -> bool:
        """Only pytest runs a test that is a plain function."""
        snapshot = self._snapshot
        if snapshot.kinds[node] == Kind.MODULE:
            functions = (it for it in snapshot.members(node) if snapshot.kinds[it] == Kind.FUNCTION)
            return not any(snapshot.own_name(it).startswith("test") for it in functions)
        return snapshot.is_method(node) or int(snapshot.kinds[node]) == Kind.CLASS

    @cached_property
    def _uses_pytest(self) -> bool:
        conftests = (path for path in self._snapshot.paths if path.endswith("conftest.py"))
        has_conftest = Role.TEST in map(role_of, conftests)
        return has_conftest or "pytest.ini" in self._snapshot.listing.other_paths

    def _is_mixin(self, test: int) -> bool:
        """A class that no runner collects has its tests run by those that inherit them.

        Runners take a class named `Test…`, or a `TestCase`, which any base from outside may be.
        """
        snapshot, resolver = self._snapshot, self._resolver
        owner = int(snapshot.parents[test]) if snapshot.is_method(test) else test
        if snapshot.kinds[owner] != Kind.CLASS or snapshot.own_name(owner).startswith("Test"):
            return False
        return all(
            len(resolver.bases(ancestor)) == len(set(snapshot.scope(ancestor).bases) - {"object"})
            for ancestor in resolver.lineage(owner)
        )

    def _is_fixture(self, node: int) -> bool:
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


def _decorators_in(snapshot: Code, file: int) -> dict[int, set[int]]:
    parsed = snapshot.files[file]
    postings = np.frombuffer(parsed.posting_bytes, POSTING)
    rows = np.flatnonzero(postings["fields"] & int(Field.DECORATOR))
    nodes = snapshot.modules[file] + np.cumsum(parsed.nodes["postings"]).searchsorted(rows, "right")
    terms: dict[int, set[int]] = {}
    for node, term in zip(nodes.tolist(), postings["term"][rows].tolist(), strict=True):
        terms.setdefault(node, set()).add(term)
    return terms

"""What to run for a place in an editor: the tests at a line, or a file as a script."""

import os
import shlex
from pathlib import Path
from typing import NamedTuple

from grepo.tracing.pythons import EDITOR_REMEDY, Python
from grepo_indexer.errors import InputError
from grepo_indexer.graph.edges import Edges
from grepo_indexer.graph.snapshot import Snapshot
from grepo_indexer.languages import module_of
from grepo_indexer.languages.parsed import Kind


class Target(NamedTuple):
    symbol: str  # `tests/test_io.py::TestReader.test_empty`, or a file's path.
    words: tuple[str, ...]  # For the repository's root. The first is `pytest` or `python`.
    is_unittest: bool = False  # Whether it can do without pytest.


def script(root: Path, path: str) -> Target:
    if not path.endswith(".py") or not os.path.isfile(root / path):
        raise InputError(f"{path} is not a saved Python file: open the script that shows the bug")
    return Target(path, ("python", f"./{path}" if path.startswith("-") else path))


def tests_at(snapshot: Snapshot, path: str, line: int | None) -> Target:
    """The test around a line; or else the class of tests around it; or else the whole file."""
    edges = Edges(snapshot)

    def has_tests(node: int) -> bool:
        if snapshot.kinds[node] == Kind.FUNCTION:
            return snapshot.is_test(node) and edges.of(node).is_collected(node)
        owners = edges.lineage(node) if snapshot.kinds[node] == Kind.CLASS else [node]
        members = (member for owner in owners for member in snapshot.members(owner))
        # An inner class may inherit from the one around it.
        return any(has_tests(it) for it in members if it > node or snapshot.is_test(it))

    if (file := snapshot.file_numbers.get(path)) is None:
        why = snapshot.skipped.get(path, "ignored, unsaved or no source file")
        raise InputError(f"{path} is {why}: open a test of the project")
    node = snapshot.node_at(file, line or 0) or int(snapshot.modules[file])
    while not has_tests(node):
        if snapshot.kinds[node] == Kind.MODULE:
            raise InputError(f"{path} has no tests: open the failing test, or run it as a script")
        node = int(snapshot.parents[node])
    words = tuple(shlex.split(edges.of(node).command(node)))
    return Target(snapshot.symbol(node), words, _has_test_case(edges, node))


def _has_test_case(edges: Edges, node: int) -> bool:
    snapshot = edges.snapshot
    return any(
        base.endswith("TestCase")
        for owner in (int(snapshot.parents[node]), node, *snapshot.members(node))
        if snapshot.kinds[owner] == Kind.CLASS
        for ancestor in edges.lineage(owner)
        for base in snapshot.scope(ancestor).bases
    )


def command_for(target: Target, python: Python) -> tuple[str, ...]:
    program, *arguments = target.words
    if program != "pytest":
        return python.program, *arguments
    if python.has_pytest:
        return python.program, "-m", "pytest", *arguments
    if not target.is_unittest or target.symbol.startswith("-"):
        raise InputError(f"{python.program} has no pytest: install it, or {EDITOR_REMEDY}")
    path, _, name = target.symbol.partition("::")
    label = f"{module_of(path).replace('/', '.')}.{name}".removesuffix(".")
    return python.program, "-m", "unittest", label

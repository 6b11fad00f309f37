"""What pytest collected for a run. Only that tells a case that is gone from one that did not run.

A name is a node id with the repository's path: `tests/test_io.py::TestReader::test_read[empty]`.
"""

from collections import defaultdict
from collections.abc import Collection as Names
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, pairwise

from grepo_indexer.graph.snapshot import Snapshot
from grepo_indexer.history.diffs.moves import Place


@dataclass
class Collection:
    """Ask it only once it is filled."""

    children: dict[str, set[str]] = field(default_factory=dict)  # Of each module and class.
    finished: set[str] = field(default_factory=set)  # With those that were skipped.
    is_narrowed: bool = False  # Some test files were left unread.

    def lacks(self, case: str) -> bool:
        """Its module or class was collected without it."""
        return any(
            parent in self.children and child not in self.children[parent]
            for parent, child in pairwise(_lineage(case))
        )

    def has_only(self, cases: Names[str]) -> bool:
        """Whether these, and the skipped, are all the parameters that their functions have."""
        functions = {_without_parameters(case) for case in cases}
        collected = (case for function in functions for case in self._by_function[function])
        return all(case in cases or case in self.finished for case in collected)

    @cached_property
    def is_whole(self) -> bool:
        """The whole suite was collected, and all of it ran."""
        leaves = (cases - self.children.keys() for cases in self._by_function.values())
        return not self.is_narrowed and all(cases <= self.finished for cases in leaves)

    @cached_property
    def _by_function(self) -> defaultdict[str, set[str]]:
        found = defaultdict(set)
        for children in self.children.values():
            for child in children:
                found[_without_parameters(child)].add(child)
        return found


class Inheritance:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    def is_shared(self, test: Place, cases: Names[str]) -> bool:
        """Whether it may have cases in other classes or modules than those of these."""
        if any(_without_parameters(case) != own_case(test) for case in cases):
            return True
        return "." in test.name and test.name.split(".")[-2] in self._bases

    @cached_property
    def _bases(self) -> set[str]:
        scopes = (scope for file in self._snapshot.files for scope in file.scopes)
        return {base.rpartition(".")[2] for scope in scopes for base in scope.bases}


def own_case(test: Place) -> str:
    """The name of a test that has no parameters and is not inherited."""
    return "::".join([test.path, *test.name.split(".")])


def _without_parameters(case: str) -> str:
    path, _, name = case.partition("::")
    return f"{path}::{name.partition('[')[0]}"


def _lineage(case: str) -> list[str]:
    """`a.py::B::c[d::e]` -> `a.py`, `a.py::B`, `a.py::B::c[d::e]`"""
    return [*accumulate(_without_parameters(case).split("::")[:-1], "{}::{}".format), case]

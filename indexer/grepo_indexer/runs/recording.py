"""What one run of tests found, on its way to the store."""

from dataclasses import dataclass, field

import numpy as np

from grepo_indexer.arrays import Ints
from grepo_indexer.history.diffs.moves import Place
from grepo_indexer.runs.collection import Collection
from grepo_indexer.runs.traces.cases import Case
from grepo_indexer.runs.traces.store import UNKNOWN, UNNAMED


@dataclass(slots=True)
class Recording:
    """Functions and calls are numbered in the order in which they came."""

    commit: str | None
    time: float
    functions: dict[Place, int] = field(default_factory=dict)  # From `UNKNOWN + 1` on.
    calls: dict[tuple[int, int], int] = field(default_factory=dict)
    tests: dict[Place, dict[str, Case]] = field(default_factory=dict)  # With cases by name.
    collection: Collection = field(default_factory=Collection)
    # Of an import: the files that it has lines of, and the tests that can have no other case.
    measured: set[str] = field(default_factory=set)
    of_one_case: set[Place] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)

    @property
    def failing(self) -> list[Place]:
        return [test for test, cases in self.tests.items() if any(c.failed for c in cases.values())]

    def function(self, place: Place) -> int:
        return self.functions.setdefault(place, len(self.functions) + UNKNOWN + 1)

    def call(self, caller: int, callee: int) -> int:
        return self.calls.setdefault((caller, callee), len(self.calls))

    def add(
        self, test: Place, calls: Ints, *, case: str = UNNAMED, failed: bool | None = False
    ) -> None:
        """A case that ran twice adds up."""
        cases = self.tests.setdefault(test, {})
        if earlier := cases.get(case):
            calls, failed = np.concatenate([earlier.calls, calls]), earlier.failed or failed
        cases[case] = Case.of(calls, failed)

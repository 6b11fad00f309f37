"""What ranking derives from the test files once, whatever the issue."""

from itertools import islice
from typing import NamedTuple

import numpy as np

from grepo_indexer.arrays import Bools, Ints, distinct
from grepo_indexer.graph.edges import Edges
from grepo_indexer.graph.snapshot import Snapshot
from grepo_indexer.graph.term_index import TermIndex
from grepo_indexer.history.timeline import Timeline
from grepo_indexer.history.window import Window
from grepo_indexer.languages import Role
from grepo_indexer.runs.traces.opening import Traces
from grepo_indexer.terms import name_term
from grepo_model.retrieval.corpus import Corpus

SHOWN = 5


class MatchedTest(NamedTuple):
    node: int  # Among the test files.
    weight: float  # 1 for the one that is most like the issue.


class TestFiles:
    """The files that hold test code, so that saving any other leaves all of this standing."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.corpus = Corpus(snapshot)
        self.tests: Bools = snapshot.tests
        self.count = int(self.tests.sum())
        self._called = TermIndex(snapshot.files, "test_calls")
        self._named = TermIndex(snapshot.files, "test_names")
        self._timeline: Timeline | None = None

    def callers_of(self, names: list[str]) -> Ints:
        """How many tests and helpers call something of each name."""
        return self._called.count(np.array(list(map(name_term, names)), np.uint32))

    def named_with(self, terms: Ints) -> Ints:
        """How many have each term in their name, or in their class's."""
        return self._named.count(terms)

    def timeline(self, window: Window) -> Timeline:
        if self._timeline is None or self._timeline.window is not window:
            self._timeline = Timeline(self.snapshot, window)
        return self._timeline


class Suite:
    """`whole` has the tests and the code. An `earlier` suite lends what still holds."""

    def __init__(self, whole: Snapshot, earlier: "Suite | None" = None) -> None:
        self.whole = whole
        self.traces: Traces | None = None  # Set for each query, since they change by themselves.
        self.edges = Edges(whole)
        tests = whole.files.only(distinct(whole.file_of[whole.roles == Role.TEST]))
        if earlier and earlier.files.snapshot.files.is_same(tests):
            self.files: TestFiles = earlier.files
        else:
            self.files = TestFiles(Snapshot(whole.listing, tests))

    def command(self, test: int) -> str:
        """For a shell at the repository's root."""
        node = self.files.snapshot.counterpart(test, self.whole)
        return self.edges.of(node).command(node)

    def shown(self, tests: list[MatchedTest]) -> list[MatchedTest]:
        """The first few that a runner would collect."""
        snapshot = self.files.snapshot

        def is_run(test: MatchedTest) -> bool:
            node = snapshot.counterpart(test.node, self.whole)
            return self.edges.of(node).is_collected(node)

        return list(islice(filter(is_run, tests), SHOWN))

"""What ranking derives from the test files once, whatever the issue."""

from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from grepo_indexer.arrays import Bools, Ints, occurrences
from grepo_indexer.graph.snapshot import Snapshot
from grepo_indexer.history.timeline import Timeline
from grepo_indexer.history.window import Window
from grepo_indexer.languages.parsed import Field, Kind
from grepo_indexer.languages.python.fixtures import Fixtures
from grepo_indexer.languages.python.resolver import Resolver
from grepo_indexer.languages.python.roles import Role, role_of
from grepo_indexer.runs import Traces
from grepo_indexer.terms import name_term
from grepo_model.retrieval.corpus import Corpus

SHOWN = 5


class MatchedTest(NamedTuple):
    node: int  # Among the test files.
    weight: float  # 1 for the one that is most like the issue.


class TestFiles:
    """The test files alone, so that saving a source file leaves all of this standing."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.corpus = Corpus(snapshot)
        # Those that pytest and unittest collect by default. The rest are their helpers.
        names = (name for file in snapshot.files for name in file.name_lines.split("\n"))
        named = np.array([name.startswith("test", name.rfind(".") + 1) for name in names], np.bool_)
        self.tests: Bools = named & (snapshot.kinds == Kind.FUNCTION)
        self.count = int(self.tests.sum())
        self._called = self._terms_in(Field.CALL)
        self._named = self._terms_in(Field.NAME | Field.OWNER)
        self._timeline: Timeline | None = None

    def _terms_in(self, fields: Field) -> Ints:
        postings = self.snapshot.postings
        return np.sort(postings["term"][postings["fields"] & int(fields) > 0])

    def callers_of(self, names: list[str]) -> Ints:
        """How many tests and helpers call something of each name."""
        return occurrences(self._called, np.array(list(map(name_term, names)), np.uint32))

    def named_with(self, terms: Ints) -> Ints:
        """How many have each term in their name, or in their class's."""
        return occurrences(self._named, terms)

    def timeline(self, window: Window) -> Timeline:
        if self._timeline is None or self._timeline.window is not window:
            self._timeline = Timeline(self.snapshot, window)
        return self._timeline


class Suite:
    """`whole` has the tests and the code. An `earlier` suite lends what still holds."""

    def __init__(self, whole: Snapshot, earlier: "Suite | None" = None) -> None:
        self.whole = whole
        self.traces: Traces | None = None  # Set for each query, since they change by themselves.
        pairs = zip(whole.paths, whole.files, strict=True)
        files = {path: file for path, file in pairs if role_of(path) is Role.TEST}
        known = earlier.files.snapshot if earlier else None
        if earlier and known and (known.paths, known.files) == (list(files), list(files.values())):
            self.files: TestFiles = earlier.files
        else:
            self.files = TestFiles(Snapshot(whole.listing, files, {}))

    @cached_property
    def resolver(self) -> Resolver:
        return Resolver(self.whole)

    @cached_property
    def fixtures(self) -> Fixtures:
        return Fixtures(self.resolver)

    @cached_property
    def uses_pytest(self) -> bool:
        has_conftest = any(path.endswith("conftest.py") for path in self.files.snapshot.paths)
        return has_conftest or "pytest.ini" in self.whole.listing.other_paths

    def shown(self, tests: list[MatchedTest]) -> list[MatchedTest]:
        """The first few that a runner would collect. A fixture may be named `test_client`."""
        snapshot = self.files.snapshot

        def is_run(test: MatchedTest) -> bool:
            is_fixture = self.fixtures.is_fixture(snapshot.counterpart(test.node, self.whole))
            return not is_fixture and not snapshot.path(test.node).endswith("conftest.py")

        return list(islice(filter(is_run, tests), SHOWN))

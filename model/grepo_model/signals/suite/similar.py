"""The tests that describe what an issue describes."""

from functools import cache, partial

import numpy as np

from grepo_indexer.arrays import Floats
from grepo_indexer.history.diffs.changes import How
from grepo_indexer.history.timeline import BULK
from grepo_indexer.languages.parsed import Field
from grepo_model.issue.reader import Part
from grepo_model.retrieval.columns import Columns
from grepo_model.retrieval.graph.subgraph import best_nodes
from grepo_model.retrieval.matches import Matches
from grepo_model.retrieval.suite.static import Covered, static_coverage
from grepo_model.retrieval.suite.suite import MatchedTest, TestFiles
from grepo_model.signals.base import Earlier, Signal
from grepo_model.signals.history import History

_MATCHED = 10  # So many tests are evidence.
# Chosen so that, on the validation set, the tests lie in the files where the fixes added theirs.
_WEIGHTS = {"body": 1.0, "title": 0.5, "name": 0.25, "file": 1.5, "message": 0.3, "partners": 0.3}
_SHARPNESS = 4


class SimilarTests(Signal):
    """It has no columns. It finds those tests and what they reach, for the signals after it."""

    READS = ("all_name", History)

    def weigh(self, earlier: Earlier) -> Columns:
        self.likeness: Floats = np.zeros(0)  # Of each test: 1 for the best, 0 with no shared word.
        self.tests: list[MatchedTest] = []  # Best first.
        self.covered: Covered = lambda test: {}
        if suite := self.context.suite:
            self.likeness = likeness = self._likeness(suite.files, earlier)
            best = best_nodes(likeness, likeness > 0, _MATCHED).tolist()
            self.tests = [MatchedTest(node, float(likeness[node])) for node in best]
            self.covered = cache(partial(static_coverage, suite, self.corpus))
        return self.zeros()

    def _likeness(self, files: TestFiles, earlier: Earlier) -> Floats:
        scores = np.zeros(len(files.snapshot))
        if not files.count:
            return scores
        views = self._from_text(files) | self._from_history(files, earlier)
        for view, weight in _WEIGHTS.items():
            scores += weight * views[view] / max(float(views[view][files.tests].max()), 1e-9)
        scores *= files.tests & (views["body"] > 0)
        return np.asarray((scores / max(float(scores.max()), 1e-9)) ** _SHARPNESS)

    def _from_text(self, files: TestFiles) -> dict[str, Floats]:
        """A test's text has its docstring and its decorators, and so its parameters."""
        matches = Matches(files.corpus, self.query)
        in_name = np.flatnonzero(matches.fields & int(Field.NAME | Field.OWNER))
        return {
            "body": matches.bm25(matches.emphasis()),
            "title": matches.bm25(matches.emphasis(Part.TITLE, Part.HINT)),
            "name": matches.per_node(matches.weights[matches.terms[in_name]], in_name),
            "file": matches.file_bm25(matches.emphasis())[files.snapshot.file_of],
        }

    def _from_history(self, files: TestFiles, earlier: Earlier) -> dict[str, Floats]:
        """How like the issue the commit that added a test is, and the names changed with it."""
        code = self.context.history.timeline
        tests, is_focused = files.timeline(code.window), code.window.sizes <= BULK
        named = np.zeros(len(code.window))
        written = code.written & self.corpus.functions[code.nodes]
        np.maximum.at(named, code.ages[written], earlier["all_name"][code.nodes[written]])
        views: dict[str, Floats] = {}
        for view, by_commit, rows in (
            ("message", earlier.signal(History).likeness, tests.hows & How.ADDED > 0),
            ("partners", named, tests.written),
        ):
            best = views[view] = np.zeros(len(files.snapshot))
            np.maximum.at(best, tests.nodes[rows], (by_commit * is_focused)[tests.ages[rows]])
        return views

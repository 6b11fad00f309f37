"""The tests that describe what an issue describes."""

import numpy as np

from grepo_indexer.arrays import Floats
from grepo_indexer.history.changes import How
from grepo_indexer.history.timeline import BULK
from grepo_indexer.languages.parsed import Field
from grepo_model.issue.reader import Part
from grepo_model.retrieval.matches import Matches
from grepo_model.retrieval.subgraph import best_nodes
from grepo_model.retrieval.suite.suite import MatchedTest, TestFiles
from grepo_model.signals.base import Evidence

_MATCHED = 10  # So many tests are evidence.
# Chosen so that, on the validation set, the tests lie in the files where the fixes added theirs.
_WEIGHTS = {"body": 1.0, "title": 0.5, "name": 0.25, "file": 1.5, "message": 0.3, "partners": 0.3}
_SHARPNESS = 4


def likeness_of_tests(files: TestFiles, evidence: Evidence) -> Floats:
    """1 for the best test, and 0 for any that shares no word with the issue."""
    scores = np.zeros(len(files.snapshot))
    if not files.count:
        return scores
    views = _from_text(files, evidence) | _from_history(files, evidence)
    for view, weight in _WEIGHTS.items():
        scores += weight * views[view] / max(float(views[view][files.tests].max()), 1e-9)
    scores *= files.tests & (views["body"] > 0)
    return np.asarray((scores / max(float(scores.max()), 1e-9)) ** _SHARPNESS)


def matched_tests(likeness: Floats) -> list[MatchedTest]:
    best = best_nodes(likeness, likeness > 0, _MATCHED).tolist()
    return [MatchedTest(node, float(likeness[node])) for node in best]


def _from_text(files: TestFiles, evidence: Evidence) -> dict[str, Floats]:
    """A test's text has its docstring and its decorators, and so its parameters."""
    matches = Matches(files.corpus, evidence.query)
    in_name = np.flatnonzero(matches.fields & int(Field.NAME | Field.OWNER))
    return {
        "body": matches.bm25(matches.emphasis()),
        "title": matches.bm25(matches.emphasis(Part.TITLE, Part.HINT)),
        "name": matches.per_node(matches.weights[matches.terms[in_name]], in_name),
        "file": (matches.file_gains @ matches.emphasis())[files.snapshot.file_of],
    }


def _from_history(files: TestFiles, evidence: Evidence) -> dict[str, Floats]:
    """How like the issue the commit that added a test is, and the names that changed with it."""
    code = evidence.past.timeline
    window = code.window
    tests = files.timeline(window)
    is_focused = window.sizes <= BULK
    named = np.zeros(len(window))
    written = code.written & evidence.corpus.functions[code.nodes]
    np.maximum.at(named, code.ages[written], evidence.columns["all_name"][code.nodes[written]])
    views: dict[str, Floats] = {}
    for view, by_commit, rows in (
        ("message", evidence.likeness, tests.hows & How.ADDED > 0),
        ("partners", named, tests.written),
    ):
        views[view] = np.zeros(len(files.snapshot))
        np.maximum.at(views[view], tests.nodes[rows], (by_commit * is_focused)[tests.ages[rows]])
    return views

"""What the tests that match the issue reach, with nothing run. With no tests, all is zero.

It gives reasons, and columns for a network that reads them. As a lift it lowers the accuracy.
"""

from collections.abc import Callable
from functools import cache, partial

import numpy as np

from grepo_indexer.arrays import Floats, Ints, ranges
from grepo_indexer.history.timeline import Timeline
from grepo_indexer.languages.parsed import Field
from grepo_model.results import Reason
from grepo_model.retrieval.columns import Columns, Nodes
from grepo_model.retrieval.corpus import Corpus
from grepo_model.retrieval.matches import rarity, saturate
from grepo_model.retrieval.suite.static import Covered
from grepo_model.retrieval.suite.suite import MatchedTest, TestFiles
from grepo_model.signals.base import Earlier, Signal, compress
from grepo_model.signals.suite.similar import SimilarTests
from grepo_model.signals.suite.traced import TracedTests

_CLEARLY = 0.02  # The share of a test's attention from which it is a reason.
_OF_REACH = (
    *(f"test_{view}" for view in ("count", "calls", "nearness", "specificity")),
    *(f"test_reach{view}" for view in ("", "_of_class", "_of_file")),
)


class Coverage(Signal):
    FEATURES = (
        "test_match",  # Of a test's own node.
        *_OF_REACH,
        "test_names",
        "test_changed_with",
    )
    READS = (SimilarTests, TracedTests)

    def weigh(self, earlier: Earlier) -> Columns:
        columns, suite = self.zeros(), self.context.suite
        self._similar, self._ran = earlier.signal(SimilarTests), earlier.signal(TracedTests).ran
        if suite is None or not (tests := self._similar.tests):
            return columns
        corpus, timeline = self.corpus, self.context.history.timeline
        reach = cache(partial(_reach, corpus, tests, self._similar.covered))
        for name in _OF_REACH:
            columns[name] = partial(_one_of, reach, name)
        columns["test_names"] = partial(_like_their_names, corpus, suite.files, tests)
        columns["test_changed_with"] = partial(_changed_with, timeline, suite.files, tests)
        return columns

    def reason(self, node: int) -> Reason | None:
        similar, suite = self._similar, self.context.suite
        if suite is None:
            return None
        found = []
        for test in suite.shown(similar.tests):
            reach = similar.covered(test.node).get(node)
            is_disproved = test.node in self._ran and node not in self._ran[test.node]
            if reach and reach.is_sure and reach.share >= _CLEARLY and not is_disproved:
                found.append((test.weight * reach.share, reach.calls, test.node))
        if not found:
            return None
        _, calls, best = max(found, key=lambda route: route[0])
        how = "used by" if calls == 1 else f"{calls} calls from"
        name = suite.files.snapshot.own_name(best)
        return Reason("test", f"{how} {name}, a test like the issue")


def _reach(corpus: Corpus, tests: list[MatchedTest], covered_by: Covered) -> Columns:
    snapshot = corpus.snapshot
    columns = Columns(_OF_REACH, len(snapshot))
    total, mass = sum(test.weight for test in tests), np.zeros(len(snapshot))
    for test in tests:
        if not (covered := covered_by(test.node)):
            continue
        weight = test.weight / total
        nodes = np.array(list(covered))
        calls, shares, _ = np.array(list(covered.values())).T
        mass[nodes] += weight * shares
        columns["test_count"][nodes] += weight
        columns["test_calls"][nodes] += weight * (calls == 1)
        columns.raise_to("test_nearness", nodes, 1 / calls)
        columns["test_specificity"][nodes] += weight * min(5 / len(nodes) ** 0.5, 1)
    columns["test_reach"] = compress(mass)
    columns["test_reach_of_class"] = partial(_pooled, corpus, mass, snapshot.parents)
    columns["test_reach_of_file"] = partial(_pooled, corpus, mass, snapshot.file_of)
    return columns


def _one_of(columns: Callable[[], Columns], name: str, nodes: Nodes) -> Floats:
    return columns().formula(name)(nodes)


def _pooled(corpus: Corpus, mass: Floats, groups: Ints, nodes: Nodes) -> Floats:
    return np.sqrt(corpus.relative(np.bincount(groups, mass)[groups].astype(np.float64), nodes))


def _like_their_names(
    corpus: Corpus, files: TestFiles, tests: list[MatchedTest], nodes: Nodes
) -> Floats:
    """BM25 for the tests' names, which may say in the code's words what the issue says."""
    suite, code = files.snapshot, corpus.snapshot
    matched = np.array([test.node for test in tests])
    counts = suite.nodes["postings"][matched]
    rows = ranges(suite.posting_starts[matched], counts)
    postings = suite.postings[rows]
    in_name = postings["fields"] & int(Field.NAME | Field.OWNER) > 0
    terms, which = np.unique(postings["term"][in_name], return_inverse=True)
    weights = np.repeat([test.weight for test in tests], counts)[in_name]
    emphasis = np.bincount(which, weights) * rarity(files.named_with(terms), files.count)
    rows, held = corpus.terms.find(terms)
    emphasis *= rarity(np.bincount(held, minlength=len(terms)), corpus.function_count)
    holders = code.holders(rows)
    lengths = corpus.relative_lengths[holders]
    gains = emphasis[held] * saturate(code.postings[rows]["count"].astype(float), lengths)
    return corpus.relative(np.bincount(holders, gains, len(code)).astype(np.float64), nodes)


def _changed_with(
    code: Timeline, files: TestFiles, tests: list[MatchedTest], nodes: Nodes
) -> Floats:
    by_commit = np.zeros(len(code.window))
    for test in tests:
        by_commit[files.timeline(code.window).edits(test.node)] += test.weight
    written, ages = code.focused
    shares = by_commit[ages] / np.bincount(ages)[ages] / sum(test.weight for test in tests)
    return compress(np.bincount(written, shares, len(code.snapshot)).astype(float)[nodes])

"""What tests really ran.

It speaks only for a function that nothing else leads to. Lifting the others lowers the accuracy.
"""

from collections.abc import Iterable

import numpy as np

from grepo_indexer.arrays import Bools, Floats
from grepo_indexer.history.diffs.moves import Place
from grepo_indexer.history.places import node_of, nodes_of, place_of
from grepo_indexer.runs.traces.opening import Traces
from grepo_model.results import Reason
from grepo_model.retrieval.columns import Columns
from grepo_model.signals.base import Earlier, Signal
from grepo_model.signals.suite.similar import SimilarTests

_MATCHED_STRENGTH = 4.0
_SHARPNESS = 1.5  # Keeps the strength for what few other tests run. Both were chosen on validation.
_SPECTRUM_STRENGTH = 4.0
_UNRELATED_FAILURE = 0.25  # What a failing test counts for that is nothing like the issue.
_MOST_FAILURES = 30
_CLEARLY = 0.3  # The strength from which it is a reason.
_LIKE_THE_ISSUE = 0.1  # Of the best function's BM25.
_OTHER_WAYS = (
    *("frame", "named", "used"),
    *("one_call_from_mention", "more_calls_from_mention"),
    *("one_call_from_frame", "more_calls_from_frame"),
)


class TracedTests(Signal):
    READS = ("all_body", *_OTHER_WAYS, SimilarTests)

    def weigh(self, earlier: Earlier) -> Columns:
        self.ran: dict[int, list[int]] = {}  # By each similar test that has a trace.
        self.only_lead: Floats = np.zeros(len(self.snapshot))  # Its strength, as a logit.
        if (suite := self.context.suite) and suite.traces is not None:
            self._recorded: Traces = suite.traces
            self._suite, self._tests = suite, suite.files.snapshot
            self._similar = earlier.signal(SimilarTests)
            strength = self._run_by_failing() + self._run_by_matched()
            self.only_lead = strength * ~self._found_otherwise(earlier)
        return self.zeros()

    def _found_otherwise(self, earlier: Earlier) -> Bools:
        found = earlier["all_body"] >= _LIKE_THE_ISSUE
        for column in _OTHER_WAYS:
            found |= earlier[column] > 0
        for test in self._similar.tests:
            found[list(self._similar.covered(test.node))] = True
        return np.asarray(found)

    def _run_by_matched(self) -> Floats:
        """By the cosine between the tests that ran a function and those that match the issue."""
        weights = np.zeros(len(self.snapshot))
        total = 0.0
        for test in self._similar.tests:
            if (ran := self._coverage(place_of(self._tests, test.node))) is not None:
                self.ran[test.node] = ran
                weights[ran] += test.weight
                total += test.weight
        strength = _MATCHED_STRENGTH * self._cosine(weights, total) ** _SHARPNESS
        for test in self._suite.shown(self._similar.tests):
            text = f"traced in {self._tests.own_name(test.node)}, a test like the issue"
            self._note_each(self.ran.get(test.node, ()), strength, text)
        return strength

    def _run_by_failing(self) -> Floats:
        """By Ochiai's coefficient, and by how like the issue the failing tests are."""
        nodes = ((place, node_of(self._tests, place)) for place in self._recorded.failing())
        likeness = self._similar.likeness
        failing = {place: float(likeness[node]) for place, node in nodes if node is not None}
        chosen = sorted(failing, key=lambda place: -failing[place])[:_MOST_FAILURES]
        covered = {place: self._coverage(place) or [] for place in chosen}
        counts, relevance = np.zeros((2, len(self.snapshot)))
        for place, ran in covered.items():
            counts[ran] += 1
            relevance[ran] = np.maximum(relevance[ran], max(failing[place], _UNRELATED_FAILURE))
        strength = _SPECTRUM_STRENGTH * relevance * self._cosine(counts, len(failing))
        for place, ran in covered.items():
            self._note_each(
                ran, strength, f"traced in {place.name.rpartition('.')[2]}, which fails"
            )
        return strength

    def _coverage(self, test: Place) -> list[int] | None:
        """The functions that it ran and that still exist. None if it has no trace."""
        places = self._recorded.coverage(test)
        return None if places is None else nodes_of(self.snapshot, places)

    def _cosine(self, shared: Floats, total: float) -> Floats:
        """`shared` of the `total` tests in question ran each node, among all that did."""
        nodes = np.flatnonzero(shared)
        runs = self._recorded.runs(place_of(self.snapshot, node) for node in nodes.tolist())
        cosine = np.zeros(len(shared))
        cosine[nodes] = shared[nodes] / np.sqrt(total * np.maximum(runs, shared[nodes]))
        return cosine

    def _note_each(self, nodes: Iterable[int], strength: Floats, text: str) -> None:
        """The first reason stays: a failing test before a matched one, each the likeliest first."""
        for node in nodes:
            if strength[node] >= _CLEARLY:
                self.note(node, 1, Reason("test", text))

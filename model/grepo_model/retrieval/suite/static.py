"""What a test reaches, with nothing run: through its helpers, fixtures and setup, and onward."""

from collections import defaultdict
from collections.abc import Callable
from itertools import islice
from typing import NamedTuple

from grepo_indexer.languages import Role
from grepo_indexer.languages.parsed import Kind
from grepo_model.retrieval.corpus import Corpus
from grepo_model.retrieval.graph.calls import GUESS, guessed_callees, steps_from
from grepo_model.retrieval.suite.suite import Suite

_MOST_CALLS = 3
_FRONTIER = 8  # The functions of one depth whose calls are followed.
_MOST_HELPERS = 12
_FROM_SETUP = 0.3
_FROM_HELPER = 0.7
_COMMONLY_CALLED = 20  # By so many tests.


class Reach(NamedTuple):
    calls: int  # The fewest. 1 if test code calls it.
    share: float  # Of the test's attention, which thins out with each call.
    is_sure: bool  # Whether those fewest calls are all resolved, and none guessed by name.


Covered = Callable[[int], dict[int, Reach]]
"""What a test reaches. It is worked out on demand, since the bundled model reads none of it."""


def static_coverage(suite: Suite, corpus: Corpus, test: int) -> dict[int, Reach]:
    """By node of the corpus. `test` is a node of the test files."""
    frontier, sure = _entries(suite, corpus, suite.files.snapshot.counterpart(test, suite.whole))
    covered: dict[int, Reach] = {}
    for calls in range(1, _MOST_CALLS + 1):
        for node, share in frontier.items():
            first = covered.get(node, Reach(calls, 0.0, node in sure))
            covered[node] = first._replace(share=first.share + share)
        if calls < _MOST_CALLS:
            strongest = sorted(frontier.items(), key=lambda item: -item[1])[:_FRONTIER]
            frontier, surely_from, sure = defaultdict(float), sure, set()
            for node, share in strongest:
                for step in steps_from(corpus, node):
                    frontier[step.target] += share * step.part
                    if step.is_sure and node in surely_from:
                        sure.add(step.target)
    return covered


def _entries(suite: Suite, corpus: Corpus, test: int) -> tuple[dict[int, float], set[int]]:
    """The functions that test code may call, and those that it surely does.

    One that all tests call says little of this test, and gets a small share.
    """
    whole = suite.whole
    helpers = {test: 1.0} | dict.fromkeys(suite.edges.of(test).before(test), _FROM_SETUP)
    entries: dict[int, float] = defaultdict(float)
    sure = set()
    waiting = list(helpers)
    for helper in islice(waiting, _MOST_HELPERS):
        links, weight = suite.edges.links(helper), helpers[helper]
        for target in (*links.calls, *links.reads):
            if int(whole.kinds[target]) != Kind.FUNCTION:
                continue
            if whole.roles[target] == Role.TEST:
                if target not in helpers:
                    helpers[target] = weight * _FROM_HELPER
                    waiting.append(target)
            elif whole.path(target) in corpus.snapshot.file_numbers:  # Unless parsing was hurried.
                node = whole.counterpart(target, corpus.snapshot)
                entries[node] = max(entries[node], weight)
                sure.add(node)
        for guesses in guessed_callees(corpus, links):
            for node in guesses:
                entries[node] = max(entries[node], weight * GUESS / len(guesses))
    callers = suite.files.callers_of([_called_as(corpus, node) for node in entries])
    shares = {
        node: weight / (1 + count / _COMMONLY_CALLED) ** 0.5
        for (node, weight), count in zip(entries.items(), callers.tolist(), strict=True)
    }
    scale = max(sum(shares.values()), 1.0) ** 0.5
    return {node: share / scale for node, share in shares.items()}, sure


def _called_as(corpus: Corpus, node: int) -> str:
    names = corpus.snapshot.names[node].split(".")
    is_special = len(names) > 1 and corpus.snapshot.language(node).is_special(names[-1])
    return names[-2] if is_special else names[-1]

"""The bits of doubt that a search leaves, directly and by way of tests, as IssueExec counts."""

from collections.abc import Collection
from dataclasses import dataclass
from math import log2

import numpy as np

from grepo_model.ranking.ranked import Ranking
from grepo_model.retrieval.suite.suite import SHOWN

RETURNED = 10  # Functions that each search may return.


@dataclass(frozen=True, slots=True)
class Counts:
    """Of functions, but for the two counts of tests."""

    functions: int
    labels: int
    direct_returned: int
    direct_hits: int
    tests: int
    effective_tests: int  # They cover a label.
    covered: int  # By any of the tests.
    indirect_returned: int  # All of them are covered.
    indirect_hits: int
    labels_not_covered: int


@dataclass(frozen=True, slots=True)
class Entropy:
    h_direct: float
    h_stage1: float  # Choosing the tests.
    h_stage2: float  # Choosing among what they cover.
    h_indirect: float
    delta_h: float  # Above 0 where the tests left less doubt.


def entropy(counts: Counts) -> Entropy:
    direct = _bits(
        (counts.direct_hits, counts.direct_returned),
        (counts.labels - counts.direct_hits, counts.functions - counts.direct_returned),
    )
    stage1 = _bits((counts.effective_tests, counts.tests))
    passed_over = counts.labels - counts.indirect_hits - counts.labels_not_covered
    stage2 = _bits(
        (counts.indirect_hits, counts.indirect_returned),
        (passed_over, counts.covered - counts.indirect_returned),
        (counts.labels_not_covered, counts.functions - counts.covered),
    )
    return Entropy(direct, stage1, stage2, stage1 + stage2, direct - (stage1 + stage2))


def _bits(*regions: tuple[int, int]) -> float:
    """Each region has so many targets among so many candidates. One without any costs nothing."""
    return float(sum(log2(size / targets) for targets, size in regions if targets))


def count(direct: Ranking, with_tests: Ranking, labels: Collection[str]) -> Counts:
    """`direct` was made without tests. Of the other ranking, only covered functions count."""
    assert with_tests.subgraph
    evidence, snapshot = with_tests.subgraph.evidence, with_tests.snapshot
    functions = np.flatnonzero(evidence.eligible).tolist()
    edited = {node for node in functions if snapshot.symbol(node) in labels}
    chosen = [
        set(evidence.ran.get(test.node, evidence.covered(test.node))).intersection(functions)
        for test in evidence.tests[:SHOWN]
    ]
    covered = set[int]().union(*chosen)
    # The subgraph may hold fewer than ten of them. The rest follow by the order of its cut.
    standing = with_tests.subgraph.standing
    ranked = [
        *with_tests.nodes.tolist(),
        *sorted(covered, key=lambda node: (-standing[node], node)),
    ]
    indirect = [node for node in dict.fromkeys(ranked) if node in covered][:RETURNED]
    returned = direct.nodes[:RETURNED].tolist()
    return Counts(
        functions=len(functions),
        labels=len(edited),
        direct_returned=len(returned),
        direct_hits=len(edited.intersection(returned)),
        tests=len(chosen),
        effective_tests=sum(bool(edited & reached) for reached in chosen),
        covered=len(covered),
        indirect_returned=len(indirect),
        indirect_hits=len(edited.intersection(indirect)),
        labels_not_covered=len(edited - covered),
    )

"""What every signal is given, and what it gives."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from grepo_indexer.arrays import Bools, Floats
from grepo_model.issue.frames import Frame
from grepo_model.issue.rewriter import Query
from grepo_model.results import Reason
from grepo_model.retrieval.columns import Columns
from grepo_model.retrieval.corpus import Corpus
from grepo_model.retrieval.frame_locations import Location
from grepo_model.retrieval.matches import Matches
from grepo_model.retrieval.nearest import Nearest
from grepo_model.retrieval.query_history import QueryHistory
from grepo_model.retrieval.sources import Sources
from grepo_model.retrieval.suite.static import Reach
from grepo_model.retrieval.suite.suite import MatchedTest, Suite


@dataclass(slots=True)
class Evidence:
    """One query against one snapshot. Each signal sees what those before it found."""

    corpus: Corpus
    query: Query
    matches: Matches
    past: QueryHistory
    eligible: Bools  # The functions that may be results.
    prior: Floats  # The weighted sum of columns that chooses the anchors.
    lift: Floats  # What rules add to that, and to the network's logits.
    suite: Suite | None
    columns: Columns
    sources: Sources
    nearest: tuple[Nearest, ...] = ()  # For each query, by the user's encoder.
    frames: dict[Frame, Location] = field(default_factory=dict)  # Those in this repository.
    assured: set[int] = field(default_factory=set)  # Candidates, whatever their prior.
    sole_holders: set[int] = field(default_factory=set)  # Each, of a message that is quoted.
    likeness: Floats = field(default_factory=lambda: np.zeros(0))  # Of each commit to the issue.
    tests: list[MatchedTest] = field(default_factory=list)  # Best first.
    covered: list[dict[int, Reach]] = field(default_factory=list)  # By each of those.
    test_likeness: Floats = field(default_factory=lambda: np.zeros(0))  # Of every test, up to 1.
    ran: dict[int, list[int]] = field(default_factory=dict)  # By each matched test with a trace.
    place_lifts: dict[int, float] = field(default_factory=dict)  # For classes and modules.
    has_traced_reason: set[int] = field(default_factory=set)

    def standing(self) -> tuple[Floats, Floats]:
        """How far each node's prior is from the best function's, and its softmax over functions."""
        gap = self.prior - self.corpus.best(self.prior, least=-1e9)
        share = np.exp(np.minimum(gap, 0)) * self.corpus.functions
        return gap, share / max(float(share.sum()), 1e-9)


class Signal:
    """A subclass fills the `columns` of its `FEATURES` when it is made."""

    FEATURES: ClassVar[tuple[str, ...]]
    # What each column adds to the prior: rounded from a linear ranker's fit on the training
    # tasks, with more for rare, direct evidence, which the network should always get to see.
    ANCHOR_WEIGHTS: ClassVar[Mapping[str, float]] = {}

    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence
        self.corpus = evidence.corpus
        self.snapshot = evidence.corpus.snapshot
        self.noted: dict[int, tuple[float, Reason]] = {}
        self.columns = evidence.columns

    def raise_to(self, column: str, node: int, value: float) -> None:
        values = self.columns[column]
        values[node] = max(values[node], value)

    def note(self, node: int, weight: float, reason: Reason) -> None:
        """Keeps the weightiest reason for each node."""
        if node not in self.noted or weight > self.noted[node][0]:
            self.noted[node] = (weight, reason)

    def reasons(self, node: int) -> list[Reason]:
        return [self.noted[node][1]] if node in self.noted else []

    def notes(self, nodes: list[int]) -> list[str]:
        """What it has to say of these results as a whole."""
        return []

    def focus_lines(self, node: int, lines: Mapping[int, str]) -> list[int]:
        """Those of the node's lines that this evidence points at."""
        return []


def compress(mass: Floats) -> Floats:
    """Shares from a thousandth to one, spread evenly from about 0 to 1."""
    return np.asarray(np.log1p(mass * 300) / np.log1p(300))

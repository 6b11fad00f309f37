"""All the signals, run in order. To add one, write a subclass of `Signal` and list it here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np

from grepo_indexer.arrays import Floats
from grepo_model.results import Reason
from grepo_model.retrieval.columns import Columns
from grepo_model.retrieval.suite.static import Covered
from grepo_model.retrieval.suite.suite import MatchedTest
from grepo_model.signals.base import Context, Earlier, Signal, SomeSignal
from grepo_model.signals.history import History
from grepo_model.signals.meaning import Meaning
from grepo_model.signals.mentions.compounds import Compounds
from grepo_model.signals.mentions.issue_code import IssueCode
from grepo_model.signals.mentions.members import Members
from grepo_model.signals.mentions.names import Names
from grepo_model.signals.mentions.tracebacks import Tracebacks
from grepo_model.signals.mentions.variables import Variables
from grepo_model.signals.structure.feedback import Feedback
from grepo_model.signals.structure.shape import Shape
from grepo_model.signals.structure.spread import Spread
from grepo_model.signals.suite.coverage import Coverage
from grepo_model.signals.suite.similar import SimilarTests
from grepo_model.signals.suite.traced import TracedTests
from grepo_model.signals.wording.messages import Messages
from grepo_model.signals.wording.phrases import Phrases
from grepo_model.signals.wording.proximity import Proximity
from grepo_model.signals.wording.surroundings import Surroundings
from grepo_model.signals.wording.text import Text

# Of two reasons of one kind, the earlier signal's is shown.
SIGNALS: tuple[type[Signal], ...] = (
    Tracebacks,
    Phrases,
    Messages,
    IssueCode,
    Names,
    Variables,
    Text,
    Meaning,
    Shape,
    Compounds,
    Members,
    Surroundings,
    Spread,
    Feedback,
    Proximity,
    History,  # Late, so that few columns depend on it: training blanks them.
    SimilarTests,
    TracedTests,
    Coverage,
)


@dataclass(frozen=True)
class Evidence(Context):
    """A context, with what the signals found in it."""

    columns: Columns
    prior: Floats  # The weighted sum of columns that chooses the candidates.
    signals: Mapping[type[Signal], Signal]

    def signal(self, kind: type[SomeSignal]) -> SomeSignal:
        return cast(SomeSignal, self.signals[kind])

    def reasons(self, node: int) -> dict[str, Reason]:
        """By kind."""
        reasons: dict[str, Reason] = {}
        for signal in self.signals.values():
            if reason := signal.reason(node):
                reasons.setdefault(reason.kind, reason)
        return reasons

    @property
    def tests(self) -> list[MatchedTest]:
        return self.signal(SimilarTests).tests

    @property
    def covered(self) -> Covered:
        return self.signal(SimilarTests).covered

    @property
    def ran(self) -> dict[int, list[int]]:
        return self.signal(TracedTests).ran


def weigh(context: Context, kinds: Sequence[type[Signal]] = SIGNALS) -> Evidence:
    size = len(context.corpus.snapshot)
    columns, prior = Columns((), size), np.zeros(size)
    signals: dict[type[Signal], Signal] = {}
    for kind in kinds:
        signal = kind(context)
        written = signal.weigh(Earlier(signal, columns, signals, prior))
        if tuple(written) != kind.FEATURES or any(name in columns for name in written):
            raise LookupError(f"{kind.__name__} must write its own FEATURES, and no others")
        columns.extend(written)
        signals[kind] = signal
        for name, weight in kind.PRIOR_WEIGHTS.items():
            if not columns.is_blank(name):
                prior += weight * columns[name]
    return Evidence(**vars(context), columns=columns, prior=prior, signals=signals)

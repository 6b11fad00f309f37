"""What every signal is given, and what it gives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, TypeVar, cast

import numpy as np

from grepo_indexer.arrays import Bools, Floats
from grepo_model.issue.rewriter import Query
from grepo_model.results import Reason
from grepo_model.retrieval.columns import Columns, Formula
from grepo_model.retrieval.corpus import Corpus
from grepo_model.retrieval.locating.sources import Sources
from grepo_model.retrieval.matches import Matches
from grepo_model.retrieval.nearest import Lifts, Nearest
from grepo_model.retrieval.past.query_history import QueryHistory
from grepo_model.retrieval.selection import Eligible
from grepo_model.retrieval.suite.suite import Suite

SomeSignal = TypeVar("SomeSignal", bound="Signal")


@dataclass(frozen=True)
class Context:
    """One query against one snapshot, before any signal has run."""

    corpus: Corpus
    query: Query
    history: QueryHistory
    suite: Suite | None
    eligible: Bools  # The functions that may be results.
    eligible_containers: Bools  # Likewise, the classes and modules.
    nearest: tuple[Nearest, ...]  # For each query, by the user's encoder.
    matches: Matches
    sources: Sources
    wanted: Sequence[int]  # Functions to score whatever their words, as those that ran.
    lifts: Lifts | None  # With the setting `thorough`.

    @staticmethod
    def of(
        corpus: Corpus,
        query: Query,
        history: QueryHistory,
        suite: Suite | None,
        eligible: Eligible,
        nearest: tuple[Nearest, ...] = (),
        wanted: Sequence[int] = (),
        lifts: Lifts | None = None,
    ) -> "Context":
        query = query.with_marks(corpus.snapshot.named)
        matches, sources = Matches(corpus, query), Sources(corpus.snapshot, corpus.read_files)
        given = corpus, query, history, suite, *eligible, nearest
        return Context(*given, matches, sources, wanted, lifts)


class Signal:
    """One kind of evidence, for one query. It changes nothing outside itself."""

    FEATURES: ClassVar[tuple[str, ...]] = ()  # The columns that it writes.
    # The columns of earlier signals that it reads, and those signals whose findings it does.
    READS: ClassVar[tuple["str | type[Signal]", ...]] = ()
    # What each column adds to the prior: rounded from a linear ranker's fit on the training
    # tasks, with more for rare, direct evidence, which the network should always get to see.
    PRIOR_WEIGHTS: ClassVar[Mapping[str, float]] = {}

    def __init__(self, context: Context) -> None:
        self.context, self.query, self.matches = context, context.query, context.matches
        self.corpus, self.snapshot = context.corpus, context.corpus.snapshot
        self.assured: set[int] = set()  # Candidates, whatever their prior.
        self.noted: dict[int, tuple[float, Reason]] = {}

    def weigh(self, earlier: "Earlier") -> Columns:
        """The columns of its `FEATURES`. It is called once, before the methods that explain."""
        raise NotImplementedError

    def zeros(self) -> Columns:
        return Columns(self.FEATURES, len(self.snapshot))

    def note(self, node: int, weight: float, reason: Reason) -> None:
        """Keeps the weightiest reason for each node."""
        if node not in self.noted or weight > self.noted[node][0]:
            self.noted[node] = (weight, reason)

    def reason(self, node: int) -> Reason | None:
        return self.noted[node][1] if node in self.noted else None

    def notes(self, nodes: list[int]) -> list[str]:
        """What it has to say of these results as a whole."""
        return []

    def focus_lines(self, node: int, lines: Mapping[int, str]) -> list[int]:
        """Those of the node's lines that this evidence points at."""
        return []


class Earlier:
    """What one signal may read of those before it: the prior so far, and what it declares."""

    def __init__(
        self,
        reader: Signal,
        columns: Columns,
        signals: Mapping[type[Signal], Signal],
        prior: Floats,
    ) -> None:
        self._reader, self._columns, self._signals = reader, columns, signals
        self.prior = _read_only(prior)
        for read in reader.READS:
            if read not in columns and read not in signals:
                raise LookupError(f"{type(reader).__name__} reads {read}, which is not written yet")

    def __getitem__(self, name: str) -> Floats:
        self._check(name)
        return _read_only(self._columns[name])

    def formula(self, name: str) -> Formula:
        """The column, left to be worked out only for the nodes that are asked for."""
        self._check(name)
        return self._columns.formula(name)

    def signal(self, kind: type[SomeSignal]) -> SomeSignal:
        self._check(kind)
        return cast(SomeSignal, self._signals[kind])

    def standing(self) -> tuple[Floats, Floats]:
        """How far each node's prior is from the best function's, and its softmax over functions."""
        corpus = self._reader.corpus
        gap = self.prior - corpus.best(self.prior, least=-1e9)
        share = np.exp(np.minimum(gap, 0)) * corpus.functions
        return gap, share / max(float(share.sum()), 1e-9)

    def _check(self, read: str | type[Signal]) -> None:
        if read not in self._reader.READS:
            raise LookupError(f"{type(self._reader).__name__} reads {read}: add that to its READS")


def compress(mass: Floats) -> Floats:
    """Shares from a thousandth to one, spread evenly from about 0 to 1."""
    return np.asarray(np.log1p(mass * 300) / np.log1p(300))


def _read_only(values: Floats) -> Floats:
    view = values.view()
    view.flags.writeable = False
    return view

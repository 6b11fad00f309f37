"""Ranks and labels each task, through the pipeline that `grepo localize --at` uses."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from grepo_indexer.errors import InputError
from grepo_indexer.graph.snapshot import Snapshot
from grepo_indexer.index import Index
from grepo_indexer.progress import Progress, silent
from grepo_model.answer.explain import explain
from grepo_model.answer.presence.doubt import with_doubt
from grepo_model.extras.own_models import OwnModels
from grepo_model.pipeline import Pipeline
from grepo_model.ranking.models.adapted import find_adapted
from grepo_model.ranking.network import load_network
from grepo_model.ranking.ranked import Ranking
from grepo_model.ranking.ranker import Bm25
from grepo_model.request import Request
from grepo_model.results import Localization
from grepo_model.settings.values import Settings
from grepo_training.evaluation.entropy import Counts, count
from grepo_training.evaluation.from_runs import FromRuns, by_ochiai
from grepo_training.tasks.labels import derive_edits, may_have_labels, request_for
from grepo_training.tasks.repos import clone_missing
from grepo_training.tasks.task import Task
from grepo_training.workers.executor import Workers
from grepo_training.workers.runner import Failure, Work

DEPTH = 100  # How many functions of a ranking are kept and scored.
METHODS = ("gnn", "gnn-shallow", "gnn-no-tests", "bm25", "ochiai")
WITHOUT_TESTS = ("gnn-no-tests", "bm25")


@dataclass(frozen=True, slots=True)
class Setup:
    """How tasks are ranked."""

    method: str = "gnn"
    model: Path | None = None
    traces: bool = False
    entropy: bool = False
    protocol: str = "headline"
    adapted: bool = False  # Whether a repository's own model ranks, at the commits where it may.
    settings: Settings = field(default_factory=Settings)  # For an encoder and an LLM.
    runs: FromRuns | None = None

    def request(self, task: Task) -> Request:
        plain = request_for(task, self.protocol)
        return self.runs.request(task, plain) if self.runs else plain

    def rank(self, index: Index, request: Request, *, tests: bool = True) -> Ranking:
        if self.method == "ochiai":
            return by_ochiai(index, request)
        pipeline = Pipeline(
            index,
            self.model,
            ranker=Bm25() if self.method == "bm25" else None,
            shallow=self.method == "gnn-shallow",
            tests=tests and self.method not in WITHOUT_TESTS,
            traces=self.traces,
            own=OwnModels(index, self.settings),
            run_model=self.runs.model if self.runs else None,
        )
        return pipeline.rank(request)


@dataclass(frozen=True, slots=True)
class Outcome:
    """What came of one task."""

    functions: tuple[str, ...] = ()  # Best first.
    labels: tuple[str, ...] | None = None  # None if they could not be derived.
    failure: str | None = None
    is_traced: bool = False  # Whether a test that matches it has a trace.
    counts: Counts | None = None  # For its entropy.
    is_adapted: bool = False  # Whether the repository's own model ranked it.
    shown: Localization | None = None  # What a user would have seen.
    places: tuple[str, ...] = ()  # The classes and modules that the fix edits.


def evaluate(
    tasks: Sequence[Task],
    workers: Workers,
    setup: Setup,
    progress: Progress = silent,
    *,
    clone: bool = False,
    rankings: Mapping[str, Sequence[str]] | None = None,
) -> dict[Task, Outcome]:
    """The outcome of every task, in the order given.

    With another system's `rankings`, by instance id, the tasks are only labelled.
    """
    work: Work[Outcome] = partial(_label, setup.protocol)
    if rankings is None:
        if setup.method != "bm25":
            load_network(setup.model)  # A bad model is one error, not a miss on every task.
        # A cluster's workers have current folders of their own.
        work = partial(_run, replace(setup, model=setup.model and setup.model.absolute()))
    clone_problems = clone_missing(workers.repos, tasks, progress) if clone else {}
    results = dict(workers.run(work, tasks, progress, "Evaluating"))
    outcomes = {}
    for task in tasks:
        if isinstance(outcome := results[task], Failure):
            labels = None if may_have_labels(task, setup.protocol) else ()
            outcome = Outcome(labels=labels, failure=outcome.reason)
        if outcome.failure and outcome.labels is None and task.repo in clone_problems:
            outcome = replace(outcome, failure=clone_problems[task.repo])
        if rankings is not None:
            outcome = replace(outcome, functions=tuple(rankings.get(task.instance_id, ())[:DEPTH]))
        outcomes[task] = outcome
    return outcomes


def _run(setup: Setup, index: Index, task: Task) -> Outcome:
    """Either half may fail alone: labels need no issue text, and a ranking needs no patch."""
    adapted = None
    if setup.adapted and (adapted := find_adapted(index, index.lister.listing(task.base_commit))):
        setup = replace(setup, model=adapted.path)
    try:
        request = setup.request(task)
        ranking = setup.rank(index, request)
    except Exception as error:
        outcome = _label(setup.protocol, index, task)
        return replace(outcome, failure=outcome.failure or Failure.of(error).reason)
    snapshot, subgraph = ranking.snapshot, ranking.subgraph
    outcome = replace(
        _label(setup.protocol, index, task, snapshot),
        functions=tuple(snapshot.symbol(node) for node in ranking.nodes[:DEPTH].tolist()),
        is_traced=bool(subgraph and subgraph.evidence.ran),
        is_adapted=adapted is not None,
    )
    if subgraph and outcome.labels is not None and setup.protocol == "headline":
        shown = with_doubt(
            explain(index, request, ranking), request, ranking, index.repository.root
        )
        outcome = replace(outcome, shown=shown)
    if setup.entropy and outcome.labels:
        counts = count(setup.rank(index, request, tests=False), ranking, outcome.labels)
        return replace(outcome, counts=counts)
    return outcome


def _label(protocol: str, index: Index, task: Task, snapshot: Snapshot | None = None) -> Outcome:
    if snapshot is None:
        snapshot = index.snapshot(task.base_commit, tests=protocol == "grepo")
    try:
        labels, places = derive_edits(index, snapshot, task, protocol)
    except InputError as error:
        return Outcome(failure=Failure.of(error).reason)
    return Outcome(labels=labels, places=places)

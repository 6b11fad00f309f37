"""Recorded runs as the network's inputs, made by the code that serves it."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np

from grepo_indexer.arrays import Bools, Floats, Ints
from grepo_indexer.index import Index
from grepo_indexer.runs.commands.run import Ran, Run
from grepo_indexer.storage.files import replacing
from grepo_model.pipeline import Pipeline
from grepo_model.ranking.failures.runs import cases_of
from grepo_model.request import Request
from grepo_training.tasks.labels import derive_labels
from grepo_training.tasks.recording.checkout import checked_out
from grepo_training.tasks.recording.records import Records, run_of
from grepo_training.tasks.task import Task

_MOST_FAILURES = {"fixes": 3, "planted": 1, "snippets": 1}  # Of one fault.
_WITHOUT_MESSAGE, _ONLY_OUTLINED = 0.15, 0.1  # As in a kept run; and in earlier traces.


class Example(NamedTuple):
    names: list[str]  # Of the columns.
    nodes: Floats
    edges: Ints
    groups: Ints
    edited: Bools
    of_issue: Bools  # The functions that only the issue brought in.
    labels: int  # Some may be no candidates.
    fault: str  # The same for the failures of one fault.


@dataclass(frozen=True, slots=True)
class Preparer:
    """A file for each run, beside it."""

    records: Records

    def file(self, task: Task) -> Path:
        return self.records.folder / "prepared" / f"{task.instance_id}.npz"

    def __call__(self, index: Index, task: Task) -> None:
        run, faults = self.records.run(task), self.records.faults(task)
        if not faults:
            labels = derive_labels(index, index.snapshot(task.base_commit, tests=False), task)
            request = Request(task.problem_statement, at=task.base_commit, run=run)
            examples = self._examples(
                Pipeline(index, tests=False), request, labels, task.instance_id
            )
            _write(self.file(task), list(examples))
            return
        with checked_out(index.repository, task, self.records.scratch) as checkout:
            checkout.plant(faults)
            # It has no history, in which the planted edit would be the latest.
            pipeline = Pipeline(checkout.index, shallow=True, tests=False)
            found = [
                example
                for number, fault in enumerate(faults)
                if fault.failing
                for example in self._examples(
                    pipeline,
                    Request("", run=run_of(run, [fault])),
                    (f"{fault.path}::{fault.function}",),
                    f"{task.instance_id}-{number}",
                )
            ]
        _write(self.file(task), found)

    def _examples(
        self, pipeline: Pipeline, request: Request, labels: tuple[str, ...], fault: str
    ) -> Iterator[Example]:
        assert request.run is not None
        search = pipeline.search(request)
        run = _thinned(request.run, Random(fault), _MOST_FAILURES[self.records.folder.name])
        cases, _ = cases_of(search.executions(run), search.eligible.ranked, search.words)
        for case in cases:
            given, symbol = case.input, search.corpus.snapshot.symbol
            edited = np.array([symbol(node) in labels for node in given.functions.tolist()])
            nodes = np.column_stack(list(given.columns.values()))
            parts = given.edges, given.groups, edited, given.of_issue
            yield Example(list(given.columns), nodes, *parts, len(labels), fault)


def _thinned(run: Run, random: Random, most: int) -> Run:
    functions = list({failure.test.function: failure for failure in run.failures}.values())
    failures, passed = random.sample(functions, min(most, len(functions))), run.passed
    if random.random() < _WITHOUT_MESSAGE:
        failures = [replace(failure, message="") for failure in failures]
    if random.random() < _ONLY_OUTLINED:
        passed = [replace(it, ran=dict.fromkeys(it.ran, Ran())) for it in passed]
    return replace(run, failures=failures, passed=passed)


def _write(path: Path, examples: list[Example]) -> None:
    arrays = {
        f"{number}.{name}": np.asarray(value, np.float16 if name == "nodes" else None)
        for number, example in enumerate(examples)
        for name, value in example._asdict().items()
    }
    with replacing(path) as draft, draft.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, **arrays)


def read_examples(path: Path) -> Iterator[Example]:
    with closing(np.load(path)) as arrays:
        for number in range(len(arrays) // len(Example._fields)):
            found = Example(*(arrays[f"{number}.{name}"] for name in Example._fields))
            yield found._replace(
                names=list(map(str, found.names)), labels=int(found.labels), fault=str(found.fault)
            )

"""Groups, focus lines and the lift of recent work, on the runs that `grepo-train record` made.

    python benchmarks/faults.py RUNS --repos REPOS --only owner/name,...

Planted faults say which failures have one cause. For recent work, three other functions that ran
are taken to have changed: with the faulty one, and without it.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations
from pathlib import Path
from random import Random

import numpy as np

from grepo_indexer.index import Index
from grepo_model.answer.explain import explain
from grepo_model.pipeline import Pipeline
from grepo_model.ranking.failures.network import load_run_network
from grepo_model.ranking.failures.runs import rank_run
from grepo_model.ranking.ranked import Ranking
from grepo_model.request import Request
from grepo_model.retrieval.past.recent_work import RecentWork
from grepo_training.evaluation.metrics import estimate
from grepo_training.tasks.labels import derive_labels, source_patches
from grepo_training.tasks.recording.checkout import checked_out
from grepo_training.tasks.recording.records import Records, run_of
from grepo_training.tasks.sets import tasks_in
from grepo_training.tasks.task import Task
from grepo_training.workers.executor import Workers
from grepo_training.workers.runner import Failure

_FAULTS, _FAILURES, _OTHERS, _NEAR = 3, 3, 3, 2
Figures = list[tuple[str, float]]


def of_planted(records: Records, index: Index, task: Task) -> Figures:
    planted = records.faults(task)
    faults = [it._replace(failing=it.failing[:_FAILURES]) for it in planted if it.failing][:_FAULTS]
    if len(faults) < _FAULTS:
        return []
    with checked_out(index.repository, task, records.scratch) as checkout:
        checkout.plant(planted)
        request = Request("", run=run_of(records.run(task), faults))
        groups = Pipeline(checkout.index, shallow=True).localize(request).failures
    group_of = {test: group for group in groups for test in group.tests}
    cause_of = {test: fault for fault in faults for test in fault.failing}
    figures: Figures = [("Three faults give three groups", len(groups) == _FAULTS)]
    for one, other in combinations(cause_of, 2):
        is_joined = group_of[one] is group_of[other]
        causes = "one fault" if cause_of[one] is cause_of[other] else "two faults"
        figures.append((f"Two failures of {causes} are grouped", is_joined))
    for fault in faults:
        best = group_of[fault.failing[0]].results[:3]
        own = [it for it in best if (it.path, it.name) == (fault.path, fault.function)]
        figures.append(("A fault is in its group's top three", bool(own)))
    return figures


@dataclass(frozen=True)
class OfFix:
    records: Records

    def __call__(self, index: Index, task: Task) -> Figures:
        pipeline = Pipeline(index, tests=False)
        request = Request("", at=task.base_commit, run=self.records.run(task))
        search = pipeline.search(request)
        assert request.run is not None
        snapshot, executions = search.corpus.snapshot, search.executions(request.run)
        labels = derive_labels(index, snapshot, task)
        rank = partial(rank_run, executions, search.eligible.ranked, search.words)
        plain = rank(search.history, load_run_network())
        figures = list(self._lines(index, task, request, plain, labels))
        ran = sorted(filter(search.eligible.ranked.item, plain.executions[0].suspects))
        edited = [node for node in ran if snapshot.symbol(node) in labels]
        rest = [node for node in ran if node not in edited]
        others = Random(task.instance_id).sample(rest, min(_OTHERS, len(rest)))
        for name, changed in (("with", [*edited[:1], *others]), ("without", others)):
            history = replace(search.history, recent=RecentWork(frozenset(changed)))
            lifted = rank(history, load_run_network())
            hits = [snapshot.symbol(int(it.nodes[0])) in labels for it in (lifted, plain)]
            figures.append((f"Acc@1's gain from recent work {name} the fault", hits[0] - hits[1]))
        return figures

    def _lines(
        self, index: Index, task: Task, request: Request, ranking: Ranking, labels: tuple[str, ...]
    ) -> Iterator[tuple[str, float]]:
        """In the first edited function that is found, by the run and by the words alone."""
        shown = explain(index, request, ranking).results
        by_words = explain(index, request, without_executions(ranking)).results
        for ours, theirs in zip(shown, by_words, strict=True):
            if f"{ours.path}::{ours.name}" in labels and ours.end_line - ours.start_line >= 20:
                edits = np.array(list(edited_lines(task, ours.path)))
                for name, result in (("the run", ours), ("words", theirs)):
                    apart = np.abs(edits[:, None] - np.array(result.focus_lines)).min()
                    yield f"A focus line by {name} is near the edit", apart <= _NEAR
                return


def without_executions(ranking: Ranking) -> Ranking:
    groups = (it._replace(ranking=replace(it.ranking, executions=())) for it in ranking.groups)
    return replace(ranking, groups=tuple(groups))


def edited_lines(task: Task, path: str) -> Iterator[int]:
    for hunk in source_patches(task)[path][0].hunks:
        line = hunk.start
        for sign, _ in hunk.lines:
            line += sign != "+"
            if sign != " ":
                yield line


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("runs", type=Path)
    parser.add_argument("--repos", type=Path, required=True)
    parser.add_argument("--only", help="repositories that the network did not learn from")
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    fixes, planted = (Records(options.runs.resolve() / kind) for kind in ("fixes", "planted"))
    seen: dict[str, list[float]] = defaultdict(list)
    for records, work in ((planted, partial(of_planted, planted)), (fixes, OfFix(fixes))):
        tasks = tasks_in(records.tasks(), options.only) if options.only else records.tasks()
        for task, figures in Workers(options.repos, options.jobs).run(work, tasks):
            if isinstance(figures, Failure):
                raise SystemExit(f"{task.instance_id}: {figures.reason}")
            for name, value in figures:
                seen[name].append(float(value))
    for name, values in seen.items():
        mean = estimate([{name: value} for value in values])[name]
        interval = f"{100 * mean.low:.0f} to {100 * mean.high:.0f}"
        print(f"| {name} | {100 * mean.value:.0f} ({interval}) | {len(values)} |")


if __name__ == "__main__":
    main()

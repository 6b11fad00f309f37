"""What a run is worth beside each baseline, and what each kind of its evidence is worth.

    python benchmarks/evidence.py RUNS/fixes without-values.onnx ... --repos REPOS --out DIR

The folder may also be that of `snippets`, or of `planted` faults. Each failure is also ranked by
the given models, as `grepo-train fit-runs --without` makes them. DIR gets each ranking as
predictions for `grepo-eval`, and what is in it is not ranked again.
"""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import click
import numpy as np

from grepo_indexer.arrays import Floats
from grepo_indexer.index import Index
from grepo_indexer.storage.files import replace_file
from grepo_model.pipeline import Pipeline
from grepo_model.ranking.failures.inputs import RunInput
from grepo_model.ranking.failures.network import RunNetwork, load_run_network
from grepo_model.ranking.failures.runs import cases_of, rank_cases
from grepo_model.ranking.ranked import Ranking
from grepo_model.request import Request
from grepo_training.cli.tables import cell
from grepo_training.evaluation.evaluate import DEPTH
from grepo_training.evaluation.from_runs import by_ochiai
from grepo_training.evaluation.metrics import difference, estimate, score
from grepo_training.evaluation.predictions import write_predictions
from grepo_training.tasks.labels import derive_labels
from grepo_training.tasks.recording.checkout import checked_out
from grepo_training.tasks.recording.records import Records, run_of
from grepo_training.tasks.sets import tasks_in
from grepo_training.tasks.task import Task
from grepo_training.workers.executor import Workers
from workload import results_of

_FOR_HAVING_RUN = 3.0  # Logits.
_FAILURES = 3  # Of a planted fault.
_SHOWN = ("function_acc@1", "function_acc@10", "mrr")


class Untrained(RunNetwork):
    """The failure's words, and a fixed gain for what ran."""

    def __init__(self) -> None:
        self.chances = load_run_network().chances

    def logits(self, given: RunInput) -> Floats:
        columns = given.columns
        return np.asarray(columns["report.log_score"] + _FOR_HAVING_RUN * columns["executed.ran"])


@dataclass(frozen=True)
class Ranker:
    records: Records
    models: tuple[Path, ...]

    def __call__(self, index: Index, task: Task) -> dict[str, dict[str, list[str]]]:
        """For each fault: its labels, and the symbols of each ranking."""
        run, faults = self.records.run(task), self.records.faults(task)
        if not faults:
            labels = derive_labels(index, index.snapshot(task.base_commit, tests=False), task)
            request = Request(task.problem_statement, at=task.base_commit, run=run)
            return {task.instance_id: self._found(index, request, labels)}
        with checked_out(index.repository, task, self.records.scratch) as checkout:
            checkout.plant(faults)
            return {
                f"{task.instance_id}-{number}": self._found(
                    checkout.index,
                    Request("", run=run_of(run, [it._replace(failing=it.failing[:_FAILURES])])),
                    [f"{it.path}::{it.function}"],
                )
                for number, it in enumerate(faults)
                if it.failing
            }

    def _found(self, index: Index, request: Request, labels: Iterable[str]) -> dict[str, list[str]]:
        found = {
            name: list(map(ranking.snapshot.symbol, ranking.nodes[:DEPTH].tolist()))
            for name, ranking in self._rankings(index, request)
        }
        return found | {"labels": list(labels)}

    def _rankings(self, index: Index, request: Request) -> Iterator[tuple[str, Ranking]]:
        # A planted edit would be the latest in history.
        pipeline, run = Pipeline(index, tests=False, shallow=not request.at), request.run
        assert run is not None
        if request.issue:
            yield "issue", pipeline.rank(replace(request, run=None))
            yield "both", pipeline.rank(request)
        alone = replace(request, issue="")
        yield "ochiai", by_ochiai(index, alone)
        search = pipeline.search(alone)
        cases = cases_of(search.executions(run), search.eligible.ranked, search.words)
        networks = {"run": load_run_network(), "untrained": Untrained()}
        networks |= {model.stem: load_run_network(model) for model in self.models}
        for name, network in networks.items():
            yield name, rank_cases(*cases, search.history, network)


@click.command(help=__doc__)
@click.argument("runs", type=Path)
@click.argument("models", type=Path, nargs=-1)
@click.option("--repos", type=Path, required=True)
@click.option("--out", type=Path, required=True)
@click.option("--only", help="Repositories that the network of runs did not learn from.")
@click.option("--jobs", type=int)
def main(
    runs: Path, models: tuple[Path, ...], repos: Path, out: Path, only: str | None, jobs: int | None
) -> None:
    records = Records(runs.resolve())
    tasks = tasks_in(records.tasks(), only) if only else records.tasks()
    files = {task: out / "tasks" / f"{task.instance_id}.json" for task in tasks}
    pending = [task for task in tasks if not files[task].exists()]
    for task, outcome in results_of(Workers(repos, jobs), Ranker(records, models), pending):
        replace_file(files[task], json.dumps(outcome).encode())
    each = (pair for file in files.values() for pair in json.loads(file.read_bytes()).items())
    found = {name: own for name, own in each if own["labels"]}
    scores = {}
    for name in next(iter(found.values())).keys() - {"labels"}:
        write_predictions(out / f"{name}.jsonl", {task: own[name] for task, own in found.items()})
        scores[name] = [score(own[name], own["labels"]) for own in found.values()]
    print(f"{len(found)} faults: Acc@1, Acc@10 and MRR; and how far each is ahead of its baseline.")
    for name, own in sorted(scores.items()):
        baseline = "issue" if name == "both" else "run"
        means, gains = estimate(own), difference(own, scores[baseline])
        cells = [cell(means[it]) for it in _SHOWN], [cell(gains[it], "+.1f") for it in _SHOWN]
        print(name, *cells[0], baseline, *cells[1], sep=" | ")


if __name__ == "__main__":
    main()

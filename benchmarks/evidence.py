"""What a run is worth beside each baseline, and what each kind of its evidence is worth.

    python benchmarks/evidence.py RUNS/fixes --repos REPOS --out DIR

The network of runs ranks each failure again with one kind of its columns at zero. DIR gets each
ranking as predictions for `grepo-eval`, and what is in it is not ranked again.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import click
import numpy as np

from grepo_indexer.arrays import Floats
from grepo_indexer.files import replace_file
from grepo_indexer.index import Index
from grepo_model.pipeline import Pipeline
from grepo_model.ranking.failures.inputs import KINDS, RunInput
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
from grepo_training.tasks.recording.records import Records
from grepo_training.tasks.sets import tasks_in
from grepo_training.tasks.task import Task
from grepo_training.workers.executor import Workers
from grepo_training.workers.runner import Failure

_SHOWN = ("function_acc@1", "function_acc@10", "mrr")
_FOR_HAVING_RUN = 3.0  # Logits.


class Blinded(RunNetwork):
    def __init__(self, kind: str) -> None:
        self._whole, self._kind = load_run_network(), kind
        self.chances = self._whole.chances

    def logits(self, given: RunInput) -> Floats:
        columns = {
            name: column * (name.partition(".")[0] != self._kind)
            for name, column in given.columns.items()
        }
        return self._whole.logits(given._replace(columns=columns))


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

    def __call__(self, index: Index, task: Task) -> dict[str, list[str]]:
        snapshot = index.snapshot(task.base_commit, tests=False)
        found = {
            name: list(map(snapshot.symbol, ranking.nodes[:DEPTH].tolist()))
            for name, ranking in self._rankings(index, task)
        }
        return found | {"labels": list(derive_labels(index, snapshot, task))}

    def _rankings(self, index: Index, task: Task) -> Iterator[tuple[str, Ranking]]:
        pipeline, run = Pipeline(index, tests=False), self.records.run(task)
        issue = Request(task.problem_statement, at=task.base_commit)
        yield "issue", pipeline.rank(issue)
        yield "both", pipeline.rank(replace(issue, run=run))
        alone = replace(issue, issue="", run=run)
        yield "ochiai", by_ochiai(index, alone)
        search = pipeline.search(alone)
        cases = cases_of(search.executions(run), search.eligible.ranked, search.words)
        networks = {"run": load_run_network(), "untrained": Untrained()}
        networks |= {f"without-{kind}": Blinded(kind) for kind in (*KINDS, "report", "history")}
        for name, network in networks.items():
            yield name, rank_cases(*cases, search.history, network)


@click.command(help=__doc__)
@click.argument("runs", type=Path)
@click.option("--repos", type=Path, required=True)
@click.option("--out", type=Path, required=True)
@click.option("--only", help="Repositories that the network of runs did not learn from.")
@click.option("--jobs", type=int)
def main(runs: Path, repos: Path, out: Path, only: str | None, jobs: int | None) -> None:
    records = Records(runs.resolve())
    tasks = tasks_in(records.tasks(), only) if only else records.tasks()
    files = {task: out / "tasks" / f"{task.instance_id}.json" for task in tasks}
    pending = [task for task in tasks if not files[task].exists()]
    for task, outcome in Workers(repos, jobs).run(Ranker(records), pending):
        if isinstance(outcome, Failure):
            raise click.ClickException(f"{task.instance_id}: {outcome.reason}")
        replace_file(files[task], json.dumps(outcome).encode())
    found = {task.instance_id: json.loads(file.read_bytes()) for task, file in files.items()}
    found = {name: own for name, own in found.items() if own["labels"]}
    scores = {}
    for name in next(iter(found.values())).keys() - {"labels"}:
        write_predictions(out / f"{name}.jsonl", {task: own[name] for task, own in found.items()})
        scores[name] = [score(own[name], own["labels"]) for own in found.values()]
    print(f"{len(found)} tasks: Acc@1, Acc@10 and MRR; and how far each is ahead of its baseline.")
    for name, own in sorted(scores.items()):
        baseline = "issue" if name == "both" else "run"
        means, gains = estimate(own), difference(own, scores[baseline])
        cells = [cell(means[it]) for it in _SHOWN], [cell(gains[it], "+.1f") for it in _SHOWN]
        print(name, *cells[0], baseline, *cells[1], sep=" | ")


if __name__ == "__main__":
    main()

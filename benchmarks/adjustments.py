"""What each adjustment of the bundled model's scores is worth.

    python benchmarks/adjustments.py --tasks validation.jsonl.gz --repos repos

Each task is weighed once, and ordered again without each adjustment in turn. A row has the tasks
whose first ten change without it, and the points that it gains, with a paired bootstrap's 95%
interval. `shown` is the reciprocal rank of the first edited result among the ten that a user sees,
classes and modules included. No task has a good revision or a trace, so the adjustments for those
change nothing here; nor does "meaning" without --thorough, whose vectors are kept for the next run.
Run it on tasks that the model may be tuned on, not on a test set.
"""

import json
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import click

from grepo_indexer.index import Index
from grepo_model.extras.own_models import OwnModels
from grepo_model.pipeline import Pipeline
from grepo_model.ranking.adjustments import Adjustment, Step
from grepo_model.ranking.inputs import cut
from grepo_model.ranking.network import load_network
from grepo_model.ranking.ranked import Ranking
from grepo_model.settings.sources import settings_from
from grepo_training.evaluation.evaluate import DEPTH
from grepo_training.evaluation.metrics import difference, estimate, reciprocal_rank, score
from grepo_training.tasks.labels import derive_edits, request_for
from grepo_training.tasks.task import Task, read_tasks
from grepo_training.workers.executor import Workers
from workload import results_of

_ALL = "all"
_NONE = "all together"
_METRICS = ("function_acc@1", "function_acc@5", "function_acc@10", "mrr", "shown")
_SHOWN = 10


def measure(thorough: bool, index: Index, task: Task) -> dict[str, Any]:
    """Its labels, and its results with all adjustments, without each, and without any."""
    network = load_network()
    own = OwnModels(index, settings_from({"thorough": thorough}))
    ranking = Pipeline(index, traces=False, own=own).rank(request_for(task, "headline"))
    subgraph = ranking.subgraph
    assert subgraph is not None
    logits = network.logits(subgraph.input)
    is_cut_adjusted = (subgraph.standing != subgraph.evidence.prior).any()

    def without(*left_out: Adjustment) -> Ranking:
        kept = [one for one in network.adjustments if one not in left_out]
        if is_cut_adjusted and any(Step.CUT in one.steps for one in left_out):
            other = cut(subgraph.evidence, network.budget, kept, network.unread, network.candidates)
            return network.order(other, network.logits(other.input), kept)
        return network.order(subgraph, logits, kept)

    rankings = {_ALL: ranking} | {one.name: without(one) for one in network.adjustments}
    rankings[_NONE] = without(*network.adjustments)
    symbol = ranking.snapshot.symbol
    labels, containers = derive_edits(index, ranking.snapshot, task, "headline")
    results = {
        name: {
            "functions": list(map(symbol, found.nodes[:DEPTH].tolist())),
            "shown": [symbol(node) for node, _ in found.best(_SHOWN)],
        }
        for name, found in rankings.items()
    }
    return {"id": task.instance_id, "labels": labels, "containers": containers, "results": results}


def report(records: Sequence[dict[str, Any]]) -> Iterator[str]:
    def scores(name: str) -> list[dict[str, float]]:
        return [
            score(record["results"][name]["functions"], record["labels"])
            | {"shown": reciprocal_rank(record["results"][name]["shown"], _edited(record))}
            for record in records
        ]

    whole = scores(_ALL)
    means = estimate(whole)
    yield _row("Adjustment", "Tasks", *_METRICS)
    yield _row(*["---"] * (2 + len(_METRICS)))
    yield _row("The ranking", len(records), *(f"{means[it].value * 100:.1f}" for it in _METRICS))
    for name in list(records[0]["results"])[1:]:
        results = (record["results"] for record in records)
        changed = sum(found[name]["shown"] != found[_ALL]["shown"] for found in results)
        gains = map(difference(whole, scores(name)).__getitem__, _METRICS)
        cells = (f"{g.value * 100:+.2f} ({g.low * 100:+.2f}, {g.high * 100:+.2f})" for g in gains)
        yield _row(name, changed, *cells)


def _edited(record: dict[str, Any]) -> set[str]:
    return {*record["labels"], *record["containers"]}


def _row(*cells: object) -> str:
    return f"| {' | '.join(map(str, cells))} |"


@click.command(help=__doc__)
@click.option("--tasks", type=click.Path(path_type=Path), required=True)
@click.option("--repos", type=click.Path(path_type=Path), required=True)
@click.option("--jobs", type=int, help="Default: one for each core.")
@click.option("--out", type=click.Path(path_type=Path), help="For every ranking, as JSON.")
@click.option("--thorough", is_flag=True, help="As for `grepo localize`.")
def main(tasks: Path, repos: Path, jobs: int | None, out: Path | None, thorough: bool) -> None:
    records = []
    for _, found in results_of(Workers(repos, jobs), partial(measure, thorough), read_tasks(tasks)):
        if found["labels"]:
            records.append(found)
    records.sort(key=lambda record: record["id"])
    if out:
        out.write_text(json.dumps(records))
    print(*report(records), sep="\n")


if __name__ == "__main__":
    main()

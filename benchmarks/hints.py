"""What a caller's right guess gains, and what a wrong one costs.

    python benchmarks/hints.py --tasks validation.jsonl.gz --repos repos

A guess is up to three names, classes, paths or phrases. Wrong ones are of the leading functions
that the fix does not edit. A right guess has one of an edited function, and may have wrong ones.
"""

import random
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import click

from grepo_indexer.index import Index
from grepo_indexer.terms import split
from grepo_model.pipeline import Pipeline
from grepo_training.cli.tables import cell
from grepo_training.evaluation.metrics import difference, score
from grepo_training.tasks.labels import derive_edits, request_for
from grepo_training.tasks.task import Task, read_tasks
from grepo_training.workers.executor import Workers
from workload import results_of

_METRICS = ("function_acc@1", "function_acc@10", "mrr")
_WRONG_AMONG = 30
_MOST = 3


class Guess(NamedTuple):
    queries: tuple[str, ...] = ()
    entities: tuple[str, ...] = ()


def guess(right: Sequence[str], wrong: Sequence[str], chance: random.Random) -> Guess:
    """Of up to three symbols. One is of `right`, unless that is empty."""
    count = chance.randint(1, _MOST)
    symbols = chance.sample(right, min(1, len(right)))
    symbols += chance.sample(wrong, min(count - len(symbols), len(wrong)))
    chance.shuffle(symbols)
    queries, entities = [], []
    for path, _, name in (symbol.partition("::") for symbol in symbols):
        owner, _, own = name.rpartition(".")
        if entity := chance.choice((name, name, own, owner or own, path, "")):
            entities.append(entity)
        else:
            queries.append(" ".join(word for part in name.split(".") for word in split(part)[0]))
    return Guess(tuple(queries), tuple(entities))


def measure(index: Index, task: Task) -> dict[str, dict[str, float]]:
    pipeline, request = Pipeline(index, tests=False, traces=False), request_for(task, "headline")
    labels = derive_edits(index, index.snapshot(task.base_commit, tests=False), task).labels
    if not labels:
        return {}

    def ranked(hints: Guess) -> list[str]:
        ranking = pipeline.rank(replace(request, queries=hints.queries, entities=hints.entities))
        return list(map(ranking.snapshot.symbol, ranking.nodes.tolist()))

    plain, chance = ranked(Guess()), random.Random(task.instance_id)
    wrong = [symbol for symbol in plain[:_WRONG_AMONG] if symbol not in labels]
    return {
        "none": score(plain, labels),
        "right": score(ranked(guess(labels, wrong, chance)), labels),
        "wrong": score(ranked(guess((), wrong, chance)), labels),
    }


@click.command(help=__doc__)
@click.option("--tasks", type=Path, required=True)
@click.option("--repos", type=Path, required=True)
@click.option("--jobs", type=int, help="Default: one for each core.")
def main(tasks: Path, repos: Path, jobs: int | None) -> None:
    results = results_of(Workers(repos, jobs), measure, read_tasks(tasks))
    found = [result for _, result in results if result]
    print(f"{len(found)} tasks", *_METRICS, sep=" | ")
    for kind in ("right", "wrong"):
        gains = difference([it[kind] for it in found], [it["none"] for it in found])
        print(kind, *(cell(gains[metric], "+.1f") for metric in _METRICS), sep=" | ")


if __name__ == "__main__":
    main()

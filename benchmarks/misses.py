"""How far down the bundled model's list a fix lies, and why those beyond the ten are missed.

    python benchmarks/misses.py --tasks validation.jsonl.gz --repos repos

The first table has the share of fixes whose functions are all among so many, with all candidates
and with the subgraph's alone. The second counts the misses of Acc@10.
"""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import click

from grepo_indexer.index import Index
from grepo_model.answer.shortlist import SHORTLISTED
from grepo_model.pipeline import Pipeline
from grepo_training.cli.tables import cell
from grepo_training.evaluation.metrics import accuracy, difference, estimate, score
from grepo_training.tasks.labels import derive_edits, request_for
from grepo_training.tasks.task import Task, read_tasks
from grepo_training.workers.executor import Workers
from workload import results_of

_SHOWN = 10
_DEPTHS = {"listed": _SHOWN + SHORTLISTED, "in 200": 200, "ranked": None}
_METRICS = ("function_acc@1", "function_acc@10", "mrr", *_DEPTHS)


class Measured(NamedTuple):
    wide: dict[str, float]
    narrow: dict[str, float]
    cause: str  # Nothing, if it is no miss.


def measure(index: Index, task: Task) -> Measured | None:
    ranking = Pipeline(index, tests=False, traces=False).rank(request_for(task, "headline"))
    labels = set(derive_edits(index, ranking.snapshot, task).labels)
    if not (labels and ranking.subgraph):
        return None
    symbol, inside = ranking.snapshot.symbol, set(ranking.subgraph.functions.tolist())
    wide = list(map(symbol, ranking.nodes.tolist()))
    narrow = [symbol(node) for node in ranking.nodes.tolist() if node in inside]
    return Measured(_scores(wide, labels), _scores(narrow, labels), _cause(wide, labels))


def _scores(ranked: Sequence[str], labels: set[str]) -> dict[str, float]:
    held = {name: float(labels.issubset(ranked[:depth])) for name, depth in _DEPTHS.items()}
    return score(ranked, labels) | held


def _cause(ranked: Sequence[str], labels: set[str]) -> str:
    if accuracy(ranked, labels, _SHOWN):
        return ""
    files = {symbol.partition("::")[0] for symbol in ranked[:_SHOWN]}
    are_near = [it.partition("::")[0] in files for it in labels.difference(ranked[:_SHOWN])]
    if labels.isdisjoint(ranked[:_SHOWN]):
        return "the right file, but other functions" if any(are_near) else "the wrong files"
    return f"part of the fix; the rest is in {'those' if all(are_near) else 'other'} files"


@click.command(help=__doc__)
@click.option("--tasks", type=Path, required=True)
@click.option("--repos", type=Path, required=True)
@click.option("--jobs", type=int, help="Default: one for each core.")
def main(tasks: Path, repos: Path, jobs: int | None) -> None:
    results = results_of(Workers(repos, jobs), measure, read_tasks(tasks))
    found = [result for _, result in results if result]
    wide, narrow = [it.wide for it in found], [it.narrow for it in found]
    print(f"{len(found)} tasks", *_METRICS, sep=" | ")
    for name, means, form in (
        ("all candidates", estimate(wide), ".1f"),
        ("the subgraph", estimate(narrow), ".1f"),
        ("gain", difference(wide, narrow), "+.1f"),
    ):
        print(name, *(cell(means[metric], form) for metric in _METRICS), sep=" | ")
    print()
    for cause, count in Counter(it.cause for it in found if it.cause).most_common():
        listed = sum(it.wide["listed"] for it in found if it.cause == cause)
        print(cause, count, f"{listed:.0f} listed", sep=" | ")


if __name__ == "__main__":
    main()

"""The default network beside simpler rankers that learn from the same prepared tasks.

    pip install lightgbm
    python benchmarks/rankers.py --data prepared --runs runs prepared-lite prepared-verified

Each ranks the subgraphs of the folders at the end. Networks are kept under `--runs`.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import click
import numpy as np

from grepo_training.cli.tables import aligned, cell
from grepo_training.evaluation.metrics import difference, estimate, score
from grepo_training.fitting.fit import fit, predict
from grepo_training.fitting.prepared import Entry, Prepared

Ranker = Callable[[Prepared, Entry], list[str]]

_NETWORKS: dict[str, dict[str, Any]] = {
    "mlp": {"rounds": 0, "match_width": 0},
    "no-edges": {"edges": False},
    "default": {},
}
_TREES = {
    "objective": "lambdarank",
    "num_iterations": 300,
    "learning_rate": 0.05,
    "num_leaves": 15,
    "min_data_in_leaf": 100,
    "feature_fraction": 0.2,
    "max_bin": 31,
    "lambda_l2": 10,
    "num_threads": 1,
    "verbose": -1,
}
_SHOWN = ("function_acc@1", "function_acc@5", "function_acc@10", "file_acc@1")
_COMPARED = ("function_acc@10", "mrr")


def boosted_trees(training: Prepared) -> Ranker:
    import lightgbm

    examples = [one for one in map(training.load, training.entries) if one.edited.any()]
    rows = np.concatenate([one.input.nodes[: len(one.edited)] for one in examples])
    edited = np.concatenate([one.edited for one in examples])
    groups = [len(one.edited) for one in examples]
    trees = lightgbm.train(_TREES, lightgbm.Dataset(rows, edited.astype(int), group=groups))

    def rank(data: Prepared, entry: Entry) -> list[str]:
        symbols = data.names(entry)[0]
        scores = trees.predict(data.load(entry).input.nodes[: len(symbols)], num_threads=1)
        return [symbols[row] for row in np.argsort(-scores, kind="stable")]

    return rank


def rankers(training: Prepared, runs: Path) -> Iterator[tuple[str, Ranker]]:
    yield "prior", lambda data, entry: data.names(entry)[0]
    yield "trees", boosted_trees(training)
    for name, settings in _NETWORKS.items():
        learner = fit(training, replace(training.recipe, **settings), runs / name)
        yield name, partial(predict, learner)


def table(data: Prepared, compared: dict[str, Ranker]) -> Iterator[str]:
    named = {entry: names for entry in data.entries if (names := data.names(entry))[1]}
    scores = {
        name: [score(rank(data, entry), labels) for entry, (_, labels) in named.items()]
        for name, rank in compared.items()
    }
    rows = [[f"{data.folder} ({len(named)})", *_SHOWN, *(f"{m} less default" for m in _COMPARED)]]
    for name, own in scores.items():
        means, gaps = estimate(own), difference(own, scores["default"])
        rows.append(
            [name, *(cell(means[m]) for m in _SHOWN), *(cell(gaps[m], "+.1f") for m in _COMPARED)]
        )
    yield from aligned(rows)
    held = np.mean([np.isin(labels, symbols).mean() for symbols, labels in named.values()])
    yield f"A subgraph holds {held:.1%} of a task's labels.\n"


@click.command(help=__doc__)
@click.option("--data", type=Path, required=True)
@click.option("--runs", type=Path, required=True)
@click.argument("tested", type=Path, nargs=-1, required=True)
def main(data: Path, runs: Path, tested: tuple[Path, ...]) -> None:
    compared = dict(rankers(Prepared.open(data), runs))
    for folder in tested:
        print("\n".join(table(Prepared.open(folder), compared)))


if __name__ == "__main__":
    main()

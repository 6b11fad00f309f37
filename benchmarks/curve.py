"""Accuracy against the number of training tasks, for an MLP and for graph networks.

    python benchmarks/curve.py --data prepared --data mined --runs runs prepared-validation

Every size has all of the real issues, and mined commits for the rest. A network learns from all of
those, and then from the issues and a few of the commits. Each is compared with the bundled model,
or that of `--against`, on the subgraphs of the folders at the end. A task's score is the mean of
the seeds'. Networks are kept under `--runs`, so a second run resumes.
"""

import random
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from pathlib import Path
from statistics import fmean
from typing import Any

import click

from grepo_model.ranking.network import BUNDLED_MODEL
from grepo_training.cli.tables import cell
from grepo_training.evaluation.metrics import difference, estimate, score
from grepo_training.fitting.export import export, read_model
from grepo_training.fitting.fit import fit, predict
from grepo_training.fitting.learners import Learner, learner_of
from grepo_training.fitting.prepared import Prepared

_NETWORKS: dict[str, dict[str, Any]] = {
    "mlp": {"rounds": 0, "match_width": 0},
    "graph": {},
    "large-graph": {"rounds": 3, "width": 96},
}
_SIZES = (5_000, 10_000, 20_000, 40_000)
_PASSED = 20_000  # Tasks that the first stage sees at least, in two epochs or more.
_DECAY_FOR = 4_000  # The default weight decay suits so many tasks, and would forget more.
_LAST_COMMITS = 800  # They keep the scores of classes and modules alive.
_SHOWN = ("function_acc@1", "function_acc@10", "mrr")


def trained(data: Prepared, size: int, network: str, seed: int, runs: Path) -> Learner:
    issues = [entry for entry in data.entries if not entry.mined]
    commits = [entry for entry in data.entries if entry.mined]
    random.Random(seed).shuffle(commits)
    recipe = replace(data.recipe, seed=seed, **_NETWORKS[network])
    run, decay = runs / f"{network}-{size}-{seed}", recipe.weight_decay * _DECAY_FOR / size
    fit(
        replace(data, entries=(*issues, *commits[: size - len(issues)])),
        replace(recipe, epochs=max(2, _PASSED // size), weight_decay=decay),
        run / "first",
    )
    export(run / "first", run / "first.onnx")
    return fit(
        replace(data, entries=(*issues, *commits[:_LAST_COMMITS])),
        replace(recipe, epochs=2, weight_decay=0.4, learning_rate=0.001),
        run / "last",
        parent=read_model(run / "first.onnx"),
    )


def scores(learners: Sequence[Learner], data: Prepared) -> list[dict[str, float]]:
    means = []
    for entry in data.entries:
        if labels := data.names(entry)[1]:
            each = [score(predict(learner, data, entry), labels) for learner in learners]
            means.append({metric: fmean(one[metric] for one in each) for metric in _SHOWN})
    return means


@click.command(help=__doc__)
@click.option("--data", type=Path, required=True, multiple=True)
@click.option("--runs", type=Path, required=True)
@click.option("--size", "sizes", type=int, multiple=True, default=_SIZES)
@click.option("--network", "networks", type=click.Choice(list(_NETWORKS)), multiple=True)
@click.option("--seed", "seeds", type=int, multiple=True, default=(0, 1, 2))
@click.option("--against", type=Path, default=BUNDLED_MODEL)
@click.argument("tested", type=Path, nargs=-1, required=True)
def main(
    data: tuple[Path, ...],
    runs: Path,
    sizes: tuple[int, ...],
    networks: tuple[str, ...],
    seeds: tuple[int, ...],
    against: Path,
    tested: tuple[Path, ...],
) -> None:
    training = reduce(Prepared.joined, map(Prepared.open, data))
    if max(sizes) > len(training.entries):
        raise click.ClickException(f"there are only {len(training.entries):,} tasks: mine more")
    model = read_model(against)
    bundled = learner_of(model.recipe, pools=False)
    bundled.network.load_state_dict(model.weights)
    baselines = {folder: scores([bundled], Prepared.open(folder)) for folder in tested}
    for folder, own in baselines.items():
        means = estimate(own)
        print(f"baseline | {folder} ({len(own)})", *(cell(means[it]) for it in _SHOWN), sep=" | ")
    for size in sizes:
        for network in networks or _NETWORKS:
            learners = [trained(training, size, network, seed, runs) for seed in seeds]
            for folder, baseline in baselines.items():
                gains = difference(scores(learners, Prepared.open(folder)), baseline)
                cells = (cell(gains[metric], "+.1f") for metric in _SHOWN)
                print(network, size, folder, *cells, sep=" | ", flush=True)


if __name__ == "__main__":
    main()

"""Accuracy by the number of training repositories (Figure 7)."""

import random
from dataclasses import replace
from math import ceil

from matplotlib.figure import Figure

from grepo_training.evaluation.metrics import HIT_DEPTHS
from grepo_training.experiments.findings import Findings
from grepo_training.experiments.runs import Run
from grepo_training.experiments.scoreboard import Scoreboard, with_errors
from grepo_training.experiments.workbench import Workbench

_SHARES = (1 / 16, 1 / 8, 1 / 4, 1 / 2, 1)


def scaling(bench: Workbench) -> Findings:
    total = len(bench.graphs.part("train").summary()["repositories"])
    counts = sorted({ceil(total * share) for share in _SHARES})
    whole = bench.seeded(bench.graphs, bench.recipe)
    runs = {count: [_on_some(run, count) for run in whole] for count in counts}
    tasks = {
        count: [len(run.data.part("train").entries) for run in runs[count]] for count in counts
    }
    names = [f"{count} of {total} repositories" for count in counts]
    board = Scoreboard(
        bench, bench.trained(dict(zip(names, runs.values(), strict=True))), names[-1]
    )

    def draw(figure: Figure) -> None:
        panels = figure.subplots(1, len(board.groups), sharey=True, squeeze=False)[0]
        for panel, group in zip(panels, board.groups, strict=True):
            for depth in HIT_DEPTHS:
                hits = [each.groups[group][f"hit@{depth}"] for each in board.standings.values()]
                panel.errorbar(counts, *with_errors(hits), marker="o", label=f"Hit@{depth}")
            panel.set(title=board.caption(group), xlabel="Training repositories", xscale="log")
            panel.set_xticks(counts, map(str, counts))
            panel.minorticks_off()
        panels[0].set_ylabel("%, with 95% intervals")
        figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right center")

    figures = {"reference": board.reference, "training_tasks": tasks, "methods": board.standings}
    tables = board.tables(f"The ranker's training repositories (the retriever saw all {total})")
    return Findings(tables, figures, draw)


def _on_some(run: Run, count: int) -> Run:
    """Each seed draws its own repositories. A larger set holds the smaller."""
    names = run.data.part("train").summary()["repositories"]
    random.Random(run.recipe.seed).shuffle(names)
    left_out = set(names[count:])
    entries = (row for row in run.data.entries if row.part != "train" or row.repo not in left_out)
    return replace(run, data=replace(run.data, entries=tuple(entries)))

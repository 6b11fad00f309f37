"""Anchor recall (Figure 14), similarity AUC (Appendix G) and candidate overlap (Appendix N)."""

from collections.abc import Sequence
from functools import partial
from statistics import fmean

from matplotlib.figure import Figure

from grepo_training.experiments.findings import Findings, Table
from grepo_training.experiments.probing.overlap import Sets, case_share, overlap, pairs_by_lag
from grepo_training.experiments.probing.probes import Probe, probe
from grepo_training.experiments.scoreboard import groups_of
from grepo_training.experiments.temporal import by_column
from grepo_training.experiments.workbench import Workbench
from grepo_training.tasks.task import Task
from grepo_training.workers.runner import Failure

_RECALLS = {
    "all_node_recall": "Labels among the anchors",
    "lexical_node_recall": "Labels among lexical anchors",
    "all_file_recall": "Edited files with an anchor",
    "lexical_file_recall": "Edited files with a lexical anchor",
}
_AUCS = {"auc_random": "AUC against other files", "auc_hard": "AUC within edited files"}
_SIZES = {"entities": "Entities", "lexical_anchors": "Lexical anchors", "all_anchors": "Anchors"}
_Means = dict[str, dict[str, float]]


def diagnostics(bench: Workbench) -> Findings:
    probes = _probes(bench)
    groups = groups_of(probes, bench.recipe.protocol)
    means = {name: _means([probes[task] for task in tasks]) for name, tasks in groups.items()}
    retriever = bench.run(bench.pools, bench.recipe).rankings()
    co_change = by_column(bench.pools, "co_changes")
    sets: dict[str, Sets] = {
        "Retriever": {task: set(retriever[task.instance_id]) for task in probes},
        "Co-change counts": {task: set(co_change[task.instance_id]) for task in probes},
        "Anchors": {task: each.anchors for task, each in probes.items()},
        "Labels": {task: set(bench.labels[task] or ()) for task in probes},
    }
    lags = pairs_by_lag(list(probes))
    overlaps = {lag: {name: overlap(lags[lag], sets[name]) for name in sets} for lag in lags}
    cases = {
        lag: case_share(pairs, sets["Labels"], sets["Retriever"], sets["Anchors"])
        for lag, pairs in lags.items()
    }
    tables = [
        Table(
            "Anchors and similarity, as means over tasks",
            ["", *(f"{name} ({len(tasks)})" for name, tasks in groups.items())],
            [
                [title, *(format(own[key], form) if key in own else "" for own in means.values())]
                for names, form in ((_RECALLS, ".1%"), (_SIZES, ".1f"), (_AUCS, ".3f"))
                for key, title in names.items()
            ],
        ),
        Table(
            "Overlap of two issues: how often they meet, and their Jaccard similarity",
            ["Issues apart", *sets, "Labels and candidates meet, anchors do not"],
            [
                [
                    lag,
                    *(f"{each['meet']:.1%}, {each['jaccard']:.3f}" for each in row.values()),
                    f"{cases[lag]:.1%}",
                ]
                for lag, row in overlaps.items()
            ],
        ),
    ]
    figures = {"anchors": means, "overlap": overlaps, "cases": cases}
    return Findings(tables, figures, partial(_draw, means, overlaps))


def _probes(bench: Workbench) -> dict[Task, Probe]:
    tasks = [task for task, labels in bench.labels.items() if labels]
    work, found = partial(probe, bench.recipe), {}
    for task, result in bench.workers.run(work, tasks, bench.progress, "Probing"):
        if isinstance(result, Failure):
            bench.failures[task] = result
        else:
            found[task] = result
    return {task: found[task] for task in tasks if task in found}


def _means(probes: Sequence[Probe]) -> dict[str, float]:
    keys = dict.fromkeys(key for each in probes for key in each.figures)
    return {key: fmean(each.figures[key] for each in probes if key in each.figures) for key in keys}


def _draw(means: _Means, overlaps: dict[str, _Means], figure: Figure) -> None:
    bars, lines = figure.subplots(1, 2)
    titles, height = _RECALLS | _AUCS, 0.8 / max(len(means), 1)
    for number, (group, own) in enumerate(means.items()):
        places = [row + number * height for row in range(len(titles))]
        bars.barh(places, [own.get(key, 0) for key in titles], height, align="edge", label=group)
    bars.set_yticks([row + 0.4 for row in range(len(titles))], titles.values())
    bars.set(xlim=(0, 1), title="Anchors and similarity")
    bars.invert_yaxis()
    bars.legend(loc="upper center", bbox_to_anchor=(0.5, -0.08), ncols=2, fontsize="small")
    for name in next(iter(overlaps.values()), {}):
        jaccards = [row[name]["jaccard"] for row in overlaps.values()]
        lines.plot(list(overlaps), jaccards, marker="o", label=name)
    lines.set(xlabel="Issues apart", ylabel="Jaccard similarity", title="Overlap of two issues")
    if overlaps:
        lines.legend()

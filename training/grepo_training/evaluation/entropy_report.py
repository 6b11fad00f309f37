"""The entropies of an evaluation: for each task, in sum, and as a plot."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from pathlib import Path

import numpy as np

from grepo_indexer.errors import InputError
from grepo_training.evaluation.entropy import Counts, Entropy, entropy
from grepo_training.evaluation.metrics import Estimate, estimate


@dataclass(frozen=True, slots=True)
class TaskEntropy(Entropy):
    instance_id: str
    counts: Counts


@dataclass(frozen=True, slots=True)
class Group:
    tasks: int
    gained: int  # Those whose ΔH is above 0.
    means: dict[str, Estimate]


@dataclass(frozen=True, slots=True)
class EntropyReport:
    effective: Group  # One of the chosen tests covers a label.
    no_effective_test: Group  # The formula charges these nothing for the failed first stage.
    tasks: list[TaskEntropy]


def build_entropy_report(counted: Mapping[str, Counts]) -> EntropyReport:
    tasks = [
        TaskEntropy(**asdict(entropy(counts)), instance_id=name, counts=counts)
        for name, counts in counted.items()
    ]
    effective, others = _split(tasks)
    return EntropyReport(_summarize(effective), _summarize(others), tasks)


def _split(tasks: Sequence[TaskEntropy]) -> tuple[list[TaskEntropy], list[TaskEntropy]]:
    return (
        [task for task in tasks if task.counts.effective_tests],
        [task for task in tasks if not task.counts.effective_tests],
    )


def _summarize(tasks: Sequence[TaskEntropy]) -> Group:
    names = [field.name for field in fields(Entropy)]
    rows = [{name: getattr(task, name) for name in names} for task in tasks]
    return Group(len(tasks), sum(task.delta_h > 0 for task in tasks), estimate(rows))


def check_plotting(path: Path) -> None:
    """Fails before the long run."""
    try:
        from matplotlib.backend_bases import FigureCanvasBase
    except ImportError:
        raise InputError("--plot needs matplotlib: install it, or the `train` extra") from None
    if path.suffix[1:].lower() not in FigureCanvasBase.get_supported_filetypes():
        raise InputError(f"cannot tell a format from the name {path}: end it in .png, .svg or .pdf")


def plot(report: EntropyReport, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 4), layout="constrained")
    pairs, gains = figure.subplots(1, 2)
    bins = np.histogram_bin_edges([task.delta_h for task in report.tasks], 24).tolist()
    for tasks, label in zip(_split(report.tasks), ("An effective test", "None"), strict=True):
        label = f"{label} ({len(tasks)})"
        direct, indirect = [task.h_direct for task in tasks], [task.h_indirect for task in tasks]
        pairs.scatter(direct, indirect, s=14, alpha=0.6, label=label)
        gains.hist([task.delta_h for task in tasks], bins, alpha=0.6, label=label)
    pairs.axline((0, 0), slope=1, color="grey", linewidth=0.8)
    pairs.set(
        xlabel="H_direct (bits)", ylabel="H_indirect (bits)", title="Below the line, tests help"
    )
    gains.axvline(0, color="grey", linewidth=0.8)
    gains.set(xlabel="ΔH (bits)", ylabel="Tasks", title="H_direct less H_indirect")
    gains.legend()
    figure.savefig(path)

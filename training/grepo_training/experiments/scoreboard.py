"""Methods side by side, on the same test tasks."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from grepo_training.evaluation.metrics import HIT_DEPTHS, Estimate, difference, estimate, recall
from grepo_training.evaluation.report import text_kind
from grepo_training.experiments.findings import Table
from grepo_training.experiments.runs import Rankings
from grepo_training.experiments.workbench import Workbench
from grepo_training.tasks.task import Task

MAIN = "hit@10"
_UNKNOWN = ", tests unknown"
_KINDS = {"whole_issue": "Whole issues", "title_only": "Title only", "mined": "Mined"}


def groups_of(tasks: Iterable[Task], protocol: str) -> dict[str, list[Task]]:
    """By kind of text. Tasks that may lack some of their labels stand apart."""
    groups: dict[str, list[Task]] = {
        kind + suffix: [] for suffix in ("", _UNKNOWN) for kind in _KINDS.values()
    }
    for task in tasks:
        is_whole = protocol != "grepo" or task.has_known_tests
        groups[_KINDS[text_kind(task)] + ("" if is_whole else _UNKNOWN)].append(task)
    return {name: members for name, members in groups.items() if members}


@dataclass(frozen=True, slots=True)
class Standing:
    """By group of tasks, and then by metric. A task's score is its mean over the seeds."""

    groups: dict[str, dict[str, Estimate]]
    against_reference: dict[str, dict[str, Estimate]]
    seeds: dict[str, list[float]]  # Each one's Hit@10.
    repositories: dict[str, dict[str, Estimate]]  # Of the tasks whose labels are all known.


class Scoreboard:
    def __init__(
        self, bench: Workbench, methods: Mapping[str, Sequence[Rankings]], reference: str
    ) -> None:
        self.reference, self._labels = reference, bench.labels
        self.groups = groups_of(bench.labels, bench.recipe.protocol)
        self._known = [name for name in self.groups if not name.endswith(_UNKNOWN)]
        known = {task for name in self._known for task in self.groups[name]}
        self._by_repo: dict[str, list[Task]] = defaultdict(list)
        for task in filter(known.__contains__, bench.labels):
            self._by_repo[task.repo].append(task)
        self.standings = {
            name: self._standing(runs, methods[reference]) for name, runs in methods.items()
        }

    def tables(self, title: str) -> list[Table]:
        apart = [name for name in self.groups if name not in self._known]
        return [self._table(title, groups) for groups in (self._known, apart) if groups]

    def _table(self, title: str, groups: Sequence[str]) -> Table:
        headings = ["Method"]
        rows = {name: [name] for name in self.standings}
        for group in groups:
            headings += [f"{group} ({len(self.groups[group])})", f"Hit@10 less {self.reference}"]
            for name, standing in self.standings.items():
                change = _change(standing.against_reference[group][MAIN])
                rows[name] += [_hits(standing.groups[group]), change * (name != self.reference)]
        depths = " / ".join(map(str, HIT_DEPTHS))
        return Table(f"{title}: Hit@{depths}", headings, list(rows.values()))

    def repository_table(self) -> Table:
        headings = [f"`{repo}` ({len(tasks)})" for repo, tasks in self._by_repo.items()]
        rows = [
            [name, *(f"{100 * hits[MAIN].value:.1f}" for hits in standing.repositories.values())]
            for name, standing in self.standings.items()
        ]
        return Table("Hit@10 by repository", ["Method", *headings], rows)

    def caption(self, group: str) -> str:
        return f"{group} ({len(self.groups[group])})".replace(", ", ",\n")

    def draw(self, figure: Figure) -> None:
        panels = figure.subplots(1, len(self.groups), sharey=True, squeeze=False)[0]
        for panel, group in zip(panels, self.groups, strict=True):
            self._draw_group(panel, group)
        panels[0].invert_yaxis()

    def _draw_group(self, panel: Axes, group: str) -> None:
        values, errors = with_errors([each.groups[group][MAIN] for each in self.standings.values()])
        panel.barh(list(self.standings), values, xerr=errors, color="#8fb8de")
        panel.set(title=self.caption(group), xlabel="Hit@10 (%), 95% interval")

    def _standing(self, runs: Sequence[Rankings], reference: Sequence[Rankings]) -> Standing:
        standing = Standing({}, {}, {}, {})
        for name, tasks in self.groups.items():
            scores = self._scores(runs, tasks)
            standing.groups[name] = estimate(scores)
            standing.against_reference[name] = difference(scores, self._scores(reference, tasks))
            standing.seeds[name] = [
                fmean(hits[MAIN] for hits in self._scores([run], tasks)) for run in runs
            ]
        for repo, tasks in self._by_repo.items():
            standing.repositories[repo] = estimate(self._scores(runs, tasks))
        return standing

    def _scores(self, runs: Sequence[Rankings], tasks: Sequence[Task]) -> list[dict[str, float]]:
        def hit(task: Task, depth: int) -> float:
            if not (labels := set(self._labels[task] or ())):
                return 0.0
            found = (recall(run.get(task.instance_id, []), labels, depth) for run in runs)
            return sum(found) / len(runs)

        return [{f"hit@{depth}": hit(task, depth) for depth in HIT_DEPTHS} for task in tasks]


def with_errors(estimates: Sequence[Estimate]) -> tuple[list[float], list[list[float]]]:
    """Percentages, and how far each interval reaches down and up."""
    below = [max(100 * (each.value - each.low), 0) for each in estimates]
    above = [max(100 * (each.high - each.value), 0) for each in estimates]
    return [100 * each.value for each in estimates], [below, above]


def _hits(hits: Mapping[str, Estimate]) -> str:
    return " / ".join(f"{100 * each.value:.1f}" for each in hits.values())


def _change(change: Estimate) -> str:
    return f"{100 * change.value:+.1f} ({100 * change.low:+.1f} to {100 * change.high:+.1f})"

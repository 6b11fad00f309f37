"""The figures of an evaluation. `asdict` of a `Report` is what `grepo-eval --json` prints."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from grepo_training.evaluation.answer_quality import Shown, build_shown
from grepo_training.evaluation.entropy_report import EntropyReport, build_entropy_report
from grepo_training.evaluation.evaluate import DEPTH, Outcome, Setup
from grepo_training.evaluation.metrics import MISS, Estimate, difference, estimate, score
from grepo_training.evaluation.predictions import Audit, Predictions
from grepo_training.tasks.labels import main_language
from grepo_training.tasks.task import Task

FORMAT = 1  # Raise it when a field goes, or changes its meaning.


@dataclass(frozen=True, slots=True)
class Comparison:
    other: dict[str, Estimate]
    difference: dict[str, Estimate]  # This run less the other, paired by task.


@dataclass(frozen=True, slots=True)
class Summary:
    tasks: int
    scored: int  # The denominator of every metric.
    left_out: int  # These have no label.
    failed: int  # Of the scored tasks. They count as misses.
    metrics: dict[str, Estimate]
    comparison: Comparison | None


@dataclass(frozen=True, slots=True)
class Figures:
    """Of tasks whose labels are equally complete."""

    overall: Summary
    repositories: dict[str, Summary]
    texts: dict[str, Summary]  # By `text_kind`. Empty if the whole run has only one.
    languages: dict[str, Summary]  # The same by `main_language`.


@dataclass(frozen=True, slots=True)
class FailedTask:
    instance_id: str
    reason: str
    scored: bool  # False if it is known to have no label.


@dataclass(frozen=True, slots=True)
class Disagreement:
    instance_id: str
    only_derived: list[str]
    only_reference: list[str]


@dataclass(frozen=True, slots=True)
class Agreement:
    """Of the labels derived from patches with the task file's `edited_functions`."""

    compared: int
    agreed: int
    disagreements: list[Disagreement]


@dataclass(frozen=True, slots=True)
class Report:
    format: int
    method: str | None  # None if a predictions file was scored.
    model: str | None  # None for the bundled model, or a method that has none.
    protocol: str
    split: str | None
    predictions: Audit | None  # The file that was scored.
    against: Audit | None  # The file that it is compared with.
    overall: Summary
    repositories: dict[str, Summary]
    texts: dict[str, Summary]
    languages: dict[str, Summary]
    unknown_tests: Figures | None  # These tasks are in none of the four above.
    failures: list[FailedTask]
    label_agreement: Agreement | None
    traced: int | None  # Tasks for which a matched test has a trace. None if traces were ignored.
    entropy: EntropyReport | None
    adapted: int | None  # Tasks that an adapted model ranked. None if such models were ignored.
    mined: int  # Tasks whose text is a commit message.
    shown: Shown | None  # None for BM25, a predictions file and the grepo protocol.


def build_report(
    outcomes: Mapping[Task, Outcome],
    setup: Setup,
    *,
    split: str | None = None,
    predictions: Predictions | None = None,
    against: Predictions | None = None,
) -> Report:
    """`predictions` is where the outcomes' rankings came from, if they are not our own."""
    # Sorted, so that the order of the task file cannot move an interval.
    ordered = dict(sorted(outcomes.items(), key=lambda item: item[0].instance_id))
    scorer, is_grepo = _Scorer(ordered, setup.protocol, against), setup.protocol == "grepo"
    main = scorer.figures([task for task in ordered if task.has_known_tests or not is_grepo])
    apart = [task for task in ordered if is_grepo and not task.has_known_tests]
    counted = {task.instance_id: each.counts for task, each in ordered.items() if each.counts}
    return Report(
        format=FORMAT,
        method=None if predictions else setup.method,
        model=None if setup.model is None else str(setup.model),
        protocol=setup.protocol,
        split=split,
        predictions=predictions.audit if predictions else None,
        against=against.audit if against else None,
        overall=main.overall,
        repositories=main.repositories,
        texts=main.texts,
        languages=main.languages,
        unknown_tests=scorer.figures(apart) if apart else None,
        failures=[
            FailedTask(task.instance_id, outcome.failure, is_scored(task, outcome, setup.protocol))
            for task, outcome in ordered.items()
            if outcome.failure
        ],
        label_agreement=None if is_grepo else _agreement(ordered),
        traced=sum(each.is_traced for each in ordered.values()) if setup.traces else None,
        entropy=build_entropy_report(counted) if setup.entropy else None,
        adapted=sum(each.is_adapted for each in ordered.values()) if setup.adapted else None,
        mined=sum(task.mined for task in ordered),
        shown=build_shown(ordered),
    )


def is_scored(task: Task, outcome: Outcome, protocol: str) -> bool:
    """A task leaves the denominator only if it is known to have no label."""
    if outcome.labels is None and protocol == "headline":
        return task.edited_functions != ()
    return outcome.labels != ()


def text_kind(task: Task) -> str:
    return "mined" if task.mined else "title_only" if task.title_only else "whole_issue"


@dataclass(frozen=True, slots=True)
class _Scorer:
    outcomes: Mapping[Task, Outcome]
    protocol: str
    against: Predictions | None

    def figures(self, tasks: Sequence[Task]) -> Figures:
        is_mixed = len(set(map(text_kind, self.outcomes))) > 1
        languages = {task: name for task in tasks if (name := main_language(task))}
        several = list(languages) if len(set(languages.values())) > 1 else []
        return Figures(
            overall=self._summary(tasks),
            repositories=self._summaries(tasks, lambda task: task.repo),
            texts=self._summaries(tasks, text_kind) if is_mixed else {},
            languages=self._summaries(several, languages.__getitem__),
        )

    def _summaries(self, tasks: Sequence[Task], key: Callable[[Task], str]) -> dict[str, Summary]:
        groups = defaultdict(list)
        for task in tasks:
            groups[key(task)].append(task)
        return {name: self._summary(groups[name]) for name in sorted(groups)}

    def _summary(self, tasks: Sequence[Task]) -> Summary:
        scored = [task for task in tasks if is_scored(task, self.outcomes[task], self.protocol)]
        ours = [self._score(task, self.outcomes[task].functions) for task in scored]
        comparison = None
        if self.against:
            rankings = self.against.rankings
            theirs = [self._score(task, rankings.get(task.instance_id, ())) for task in scored]
            comparison = Comparison(estimate(theirs), difference(ours, theirs))
        return Summary(
            tasks=len(tasks),
            scored=len(scored),
            left_out=len(tasks) - len(scored),
            failed=sum(self.outcomes[task].failure is not None for task in scored),
            metrics=estimate(ours),
            comparison=comparison,
        )

    def _score(self, task: Task, ranked: Sequence[str]) -> dict[str, float]:
        labels = self.outcomes[task].labels
        return score(ranked[:DEPTH], labels) if labels else MISS


def _agreement(outcomes: Mapping[Task, Outcome]) -> Agreement | None:
    pairs = {
        task.instance_id: (set(outcome.labels), set(task.edited_functions))
        for task, outcome in outcomes.items()
        if outcome.labels is not None and task.edited_functions is not None
    }
    disagreements = [
        Disagreement(name, sorted(derived - reference), sorted(reference - derived))
        for name, (derived, reference) in pairs.items()
        if derived != reference
    ]
    return Agreement(len(pairs), len(pairs) - len(disagreements), disagreements) if pairs else None

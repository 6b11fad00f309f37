"""What a user's answer is worth beyond its order: scores, doubt, places, companions and tests."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from grepo_indexer.errors import InputError
from grepo_indexer.languages import (
    Role,
    language_of,
    role_of,
)
from grepo_model.answer.explain import LITTLE_TO_GO_ON, NOTHING_MATCHES
from grepo_model.answer.presence.doubt import NOT_HERE
from grepo_model.results import Localization, Result
from grepo_training.evaluation.evaluate import Outcome
from grepo_training.tasks.patches import read_patch
from grepo_training.tasks.task import Task

_BINS = 10
_DOUBTS = (LITTLE_TO_GO_ON, NOTHING_MATCHES, NOT_HERE)  # How notes begin.


@dataclass(frozen=True, slots=True)
class Share:
    right: int
    of: int


@dataclass(frozen=True, slots=True)
class Shown:
    calibration_error: float  # Expected, over all the results.
    results: int
    doubted: Share  # Tasks with a note of doubt. One is right if its list has a label.
    undoubted: Share
    places: Share  # Results that are a class or a module.
    only_places: Share  # Tasks whose fix edits a class or a module, and no function.
    companions: Share  # Named by the results that are edited.
    tests: Share  # One is right if the fix's tests change its file.
    tasks_with_tests: Share  # One is right if any of its tests is.


@dataclass(frozen=True, slots=True)
class _Answer:
    """What was shown for one task, beside what its fix changed."""

    shown: Localization
    labels: tuple[str, ...]
    places: tuple[str, ...]
    test_files: frozenset[str]

    def is_edited(self, result: Result) -> bool:
        symbol = result.path if result.kind == "module" else f"{result.path}::{result.name}"
        return symbol in (self.labels if result.kind == "function" else self.places)

    @property
    def is_doubted(self) -> bool:
        return any(note.startswith(_DOUBTS) for note in self.shown.notes)

    @property
    def found(self) -> list[Result]:
        """The labels in the list, or for a fix that has none, its places."""
        edited = filter(self.is_edited, self.shown.results)
        return [result for result in edited if result.kind == "function" or not self.labels]

    @property
    def tests(self) -> list[bool]:
        return [test.path in self.test_files for test in self.shown.tests]


def calibration_error(scores: Sequence[float], right: Sequence[bool]) -> float:
    """How far scores are from how often they are right, in bins of equal width."""
    bins = np.minimum(np.multiply(scores, _BINS).astype(int), _BINS - 1)
    return float(np.abs(np.bincount(bins, np.subtract(scores, right))).sum() / len(scores))


def build_shown(outcomes: Mapping[Task, Outcome]) -> Shown | None:
    """None if no ranking has chances for its scores."""
    answers = [
        _Answer(outcome.shown, outcome.labels or (), outcome.places, _test_files(task))
        for task, outcome in outcomes.items()
        if outcome.shown
    ]
    rows = [(result, each.is_edited(result)) for each in answers for result in each.shown.results]
    if not rows:
        return None
    error = calibration_error([result.score for result, _ in rows], [right for _, right in rows])
    labelled = [each for each in answers if each.labels]
    tested = [each for each in answers if each.test_files]
    return Shown(
        calibration_error=round(error, 6),
        results=len(rows),
        doubted=_share(each.found for each in labelled if each.is_doubted),
        undoubted=_share(each.found for each in labelled if not each.is_doubted),
        places=_share(right for result, right in rows if result.kind != "function"),
        only_places=_share(each.found for each in answers if each.places and not each.labels),
        companions=_share(
            other in each.labels
            for each in labelled
            for result in each.found
            for other in result.changes_with
        ),
        tests=_share(right for each in tested for right in each.tests),
        tasks_with_tests=_share(any(each.tests) for each in tested),
    )


def _share(cases: Iterable[object]) -> Share:
    rights = list(map(bool, cases))
    return Share(sum(rights), len(rights))


def _test_files(task: Task) -> frozenset[str]:
    """Those that exist before the fix. No other can be named."""
    try:
        paths = [patch.old_path or "" for patch in read_patch(task.test_patch)]
    except InputError:
        return frozenset()
    return frozenset(path for path in paths if language_of(path) and role_of(path) == Role.TEST)

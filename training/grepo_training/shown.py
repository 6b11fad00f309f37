"""What a user's list of ten is worth beyond its order: its scores, places and companions."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from grepo_training.evaluate import Outcome

_BINS = 10


@dataclass(frozen=True, slots=True)
class Shown:
    calibration_error: float  # Expected, over all the results.
    results: int
    places: int  # Those that are a class or a module.
    right_places: int
    only_places: int  # Tasks whose fix edits a class or a module, and no function.
    only_places_found: int  # Those with such a place in their list.
    companions: int  # Named by the results that are edited.
    right_companions: int


def calibration_error(scores: Sequence[float], right: Sequence[bool]) -> float:
    """How far scores are from how often they are right, in bins of equal width."""
    bins = np.minimum(np.multiply(scores, _BINS).astype(int), _BINS - 1)
    return float(np.abs(np.bincount(bins, np.subtract(scores, right))).sum() / len(scores))


def build_shown(outcomes: Iterable[Outcome]) -> Shown | None:
    """None if no ranking has chances for its scores."""
    listed = [outcome for outcome in outcomes if outcome.shown]
    if not listed:
        return None
    rows = [
        (score, symbol in (*(outcome.labels or ()), *outcome.places), symbol in outcome.functions)
        for outcome in listed
        for symbol, score, _ in outcome.shown
    ]
    scores, right, _ = zip(*rows, strict=True)
    places = [is_right for _, is_right, is_function in rows if not is_function]
    only = [outcome for outcome in listed if outcome.places and not outcome.labels]
    companions = [
        other in outcome.labels
        for outcome in listed
        for one in outcome.shown
        if outcome.labels and one.symbol in outcome.labels
        for other in one.changes_with
    ]
    return Shown(
        calibration_error=round(calibration_error(scores, right), 6),
        results=len(rows),
        places=len(places),
        right_places=sum(places),
        only_places=len(only),
        only_places_found=sum(
            any(one.symbol in outcome.places for one in outcome.shown) for outcome in only
        ),
        companions=len(companions),
        right_companions=sum(companions),
    )

"""Whether a tuned model is better than the bundled one, on the same fixes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from grepo_training.evaluation.metrics import Estimate, difference, estimate

Scores = Sequence[dict[str, float]]  # Each task's metrics.
Verdict = Literal["better", "no_gain", "chance", "loses_top_ten", "behind_installed"]

MOST_CHANCE = 0.025  # As for a 95% interval that lies above 0.
_SHUFFLES = 10_000


@dataclass(frozen=True, slots=True)
class Check:
    verdict: Verdict
    scored: int
    chance: float  # That a model which is no better would gain as much MRR.
    bundled: dict[str, Estimate]
    tuned: dict[str, Estimate]
    difference: dict[str, Estimate]
    installed: dict[str, Estimate] | None  # The model that it would replace, if it got that far.


def compare(tuned: Scores, bundled: Scores) -> Check:
    gaps = difference(tuned, bundled)
    gains = [ours["mrr"] - theirs["mrr"] for ours, theirs in zip(tuned, bundled, strict=True)]
    chance = _chance_of(gains)
    verdict: Verdict = "better"
    if gaps["mrr"].value <= 0:
        verdict = "no_gain"
    elif chance > MOST_CHANCE:
        verdict = "chance"
    elif gaps["function_acc@10"].value < 0:
        verdict = "loses_top_ten"
    return Check(verdict, len(gains), chance, estimate(bundled), estimate(tuned), gaps, None)


def _chance_of(gains: Sequence[float]) -> float:
    """A one-sided permutation test: between equal models, each gain could as well be a loss.

    The bootstrap's interval is too narrow when few tasks differ: four wins would pass it.
    """
    signs = np.random.default_rng(0).choice([-1.0, 1.0], (_SHUFFLES, len(gains)))
    as_large = int((signs @ np.array(gains) >= sum(gains) - 1e-9).sum())
    return (as_large + 1) / (_SHUFFLES + 1)

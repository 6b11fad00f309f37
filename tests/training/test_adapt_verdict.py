import numpy as np
import pytest

from grepo_training.evaluation import metrics
from grepo_training.fitting.adapting.verdict import compare


def scores(ranks):
    return [{"mrr": 1 / rank, "function_acc@10": float(rank <= 10)} for rank in ranks]


@pytest.mark.parametrize(
    ("tuned", "bundled", "verdict"),
    [
        ([1] * 6 + [3] * 24, [2] * 6 + [3] * 24, "better"),
        ([1] * 4 + [3] * 26, [2] * 4 + [3] * 26, "chance"),  # Its bootstrap interval is above 0.
        ([3] * 30, [3] * 30, "no_gain"),
        ([2] * 30, [1] * 30, "no_gain"),
        ([1] * 29 + [11], [2] * 29 + [10], "loses_top_ten"),
    ],
)
def test_verdicts(tuned, bundled, verdict):
    assert compare(scores(tuned), scores(bundled)).verdict == verdict


def test_noise_rarely_passes(monkeypatch):
    monkeypatch.setattr(metrics, "RESAMPLES", 1)  # The intervals decide nothing.
    trials = np.random.default_rng(0).integers(1, 10, size=(200, 2, 20))

    verdicts = [compare(scores(tuned), scores(bundled)).verdict for tuned, bundled in trials]

    assert verdicts.count("better") <= 10 < verdicts.count("chance")

import pytest
import torch

from grepo_training.evaluation.answer_quality import calibration_error
from grepo_training.fitting.calibrating import Tally, fit_calibration, tally


def test_the_fit_finds_the_curve_that_made_the_labels():
    random = torch.Generator().manual_seed(0)
    log_odds = 2 * torch.randn(20_000, generator=random, dtype=torch.double)
    edited = torch.rand(20_000, generator=random) < torch.sigmoid(0.6 * log_odds - 1)

    assert fit_calibration(tally(log_odds.numpy(), edited.numpy())) == pytest.approx(
        (0.6, -1), abs=0.05
    )


def test_few_tasks_or_none_still_give_a_rising_curve():
    backwards = fit_calibration(Tally([(3.0, False), (-3.0, True)]))

    assert 0 < backwards.slope < 1
    assert fit_calibration(Tally()) == (1, 0)


def test_errors_cancel_within_a_bin_and_not_across_bins():
    assert calibration_error([0.5, 0.5], [True, False]) == 0
    assert calibration_error([1.0, 0.0], [False, True]) == 1
    assert calibration_error([0.25] * 4 + [0.9], [True] + [False] * 4) == pytest.approx(0.18)

import pytest
import torch

from grepo_training.calibrating import Tally, fit_calibration, tally
from grepo_training.evaluate import Listed, Outcome
from grepo_training.shown import Shown, build_shown, calibration_error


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


def test_places_and_companions_are_counted_against_the_fix():
    both = Outcome(
        ("a.py::f", "a.py::g", "a.py::h"),
        ("a.py::f", "a.py::g"),
        shown=(
            Listed("a.py::f", 1.0, ("a.py::g", "a.py::h")),
            Listed("a.py::h", 0.0, ("a.py::f",)),
            Listed("a.py", 0.0, ()),
        ),
    )
    table = Outcome(("b.py::f",), (), shown=(Listed("b.py::C", 1.0, ()),), places=("b.py::C",))
    missed = Outcome(("b.py::f",), (), shown=(Listed("b.py::f", 0.5, ()),), places=("b.py",))

    assert build_shown([both, table, missed, Outcome()]) == Shown(0.1, 5, 2, 1, 2, 1, 2, 1)
    assert build_shown([Outcome(("a.py::f",), ("a.py::f",))]) is None

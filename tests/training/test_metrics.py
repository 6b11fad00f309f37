import pytest

from grepo_training.evaluation.metrics import (
    METRICS,
    MISS,
    Estimate,
    accuracy,
    difference,
    estimate,
    score,
)


def test_every_metric_of_one_ranking():
    ranked = [f"a.py::f{number}" for number in range(7)] + ["b.py::g"]
    assert score(ranked, ["a.py::f1", "b.py::g"]) == {
        "function_acc@1": 0,
        "function_acc@5": 0,
        "function_acc@10": 1,
        "file_acc@1": 1,
        "file_acc@5": 1,
        "file_acc@10": 1,
        "mrr": 0.5,
        "hit@1": 0,
        "hit@5": 0.5,
        "hit@10": 1,
        "hit@20": 1,
    }


@pytest.mark.parametrize(
    ("ranked", "k", "expected"),
    [("ax", 1, 1), ("abx", 2, 1), ("axb", 2, 0), ("abx", 5, 0), ("axbxc", 5, 1), ("a", 2, 0)],
)
def test_accuracy_wants_every_label_or_a_top_full_of_them(ranked, k, expected):
    assert accuracy(list(ranked), set("abc"), k) == expected


def test_an_empty_ranking_is_a_miss():
    assert score([], ["a.py::f"]) == MISS


def test_the_interval_is_seeded_and_matches_the_normal_approximation():
    scores = [dict.fromkeys(METRICS, 1.0)] * 200 + [MISS] * 200
    assert estimate(scores) == estimate(scores)
    margin = 1.96 * (0.5 * 0.5 / 400) ** 0.5
    low, high = (pytest.approx(0.5 + sign * margin, abs=0.005) for sign in (-1, 1))
    assert estimate(scores)["mrr"] == Estimate(0.5, low, high)


def test_no_tasks_give_no_estimates():
    assert estimate([]) == {}


def test_a_difference_is_paired_by_task():
    first = [{"mrr": value} for value in (1.0, 0.25) * 20]
    second = [{"mrr": task["mrr"] - 0.25} for task in first]
    assert difference(first, second) == {"mrr": Estimate(0.25, 0.25, 0.25)}
    unpaired = difference(first, second[::-1])["mrr"]
    assert unpaired.low < unpaired.value == 0.25 < unpaired.high


def test_a_difference_needs_the_same_tasks():
    with pytest.raises(ValueError, match="shorter"):
        difference([MISS, MISS], [MISS])


def test_a_label_with_decomposed_accents_is_found():
    assert score(["café.py::f"], ["cafe\u0301.py::f"])["mrr"] == 1

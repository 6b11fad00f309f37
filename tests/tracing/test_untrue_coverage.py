"""Coverage data of another version of the code, or with each line for its first test alone."""

import os
import time
from contextlib import closing

import pytest
from coverage import CoverageData

from grepo_indexer.errors import InputError
from grepo_indexer.index import Index
from grepo_indexer.runs.coverage_data import read_coverage

TAX = "def tax(cost):\n    return cost / 5\n"
TIP = "def tip(cost):\n    return cost / 10\n"
LONG_TIP = "def tip(cost):\n    if cost:\n        return cost / 10\n"
TESTS = "def test_a():\n    prices.{}(5)\ndef test_b():\n    prices.{}(5)\n"
PRICES = "shop/prices.py"


def read(project, rows, *, root="/ci", age=0):
    """What each test ran, by data with these lines of the prices for each test, or for none."""
    file = project.path / ".coverage"
    data = CoverageData(file)
    data.erase()
    for test, lines in rows.items():
        data.set_context(test and f"tests/test_prices.py::{test}|run")
        data.add_lines({f"{root}/{PRICES}": lines})
    os.utime(file, (time.time() - age,) * 2)
    with closing(Index(project.path)) as index:
        recording = read_coverage(file, index, index.snapshot())
    names = [place.name for place in recording.functions]
    return {
        test.name: sorted(names[call] for case in cases.values() for call in case.calls)
        for test, cases in recording.tests.items()
    }


def shop(make_project, prices, *called):
    return make_project({PRICES: prices, "tests/test_prices.py": TESTS.format(*called)})


@pytest.mark.parametrize("edit", ["write", "commit"])
@pytest.mark.parametrize("measured", ["here", "elsewhere"])
def test_two_functions_of_one_shape_swap_places(make_project, edit, measured):
    project = shop(make_project, TAX + TIP, "tax", "tip")
    root = project.path if measured == "here" else "/ci"
    getattr(project.repo, edit)({PRICES: TIP + TAX})

    with pytest.raises(InputError, match=r"shop/prices\.py has changed since"):
        read(project, {"": [1, 3], "test_a": [2], "test_b": [4]}, root=root)
    again = read(project, {"": [1, 3], "test_a": [4], "test_b": [2]}, root=root)
    assert again == {"test_a": ["tax"], "test_b": ["tip"]}


def test_a_swap_that_git_never_saw_shows_in_the_headers(make_project):
    project = shop(make_project, LONG_TIP + TAX, "act", "act")

    with pytest.raises(InputError, match="has changed since"):
        read(project, {"": [1, 3], "test_b": [4, 5]})


def test_a_swap_of_functions_that_no_test_names(make_project):
    project = shop(make_project, TAX + TIP, "act", "act")
    project.repo.commit({PRICES: TIP + TAX})
    rows = {"": [1, 3], "test_a": [2]}

    with pytest.raises(InputError, match="also fits another order of the functions"):
        read(project, rows)
    assert read(project, rows, root=project.path) == {"test_a": ["tip"]}


def test_an_edit_that_is_newer_than_data_from_elsewhere(make_project):
    project = shop(make_project, "", "act", "act")
    project.repo.write({PRICES: TIP + TAX})

    with pytest.raises(InputError, match="has changed since"):
        read(project, {"": [1, 3], "test_a": [2]}, age=60)


def test_a_function_that_was_renamed_in_place_is_credited(make_project):
    project = shop(make_project, TAX + TIP, "act", "act")
    project.repo.commit({PRICES: TAX.replace("tax", "duty") + TIP})

    assert read(project, {"": [1, 3], "test_a": [2]}, age=60) == {"test_a": ["duty"]}


@pytest.mark.parametrize(
    ("prices", "called", "first_runs", "all_runs"),
    [
        (LONG_TIP, "act", [3], [2, 3]),
        (TIP + TAX, "tip", [], [2]),
        (TIP + TAX.replace("cost / 5", "tip(cost)"), "tax", [4], [2, 4]),
    ],
    ids=["a later branch", "the same call", "through another function"],
)
def test_lines_that_only_their_first_test_has(make_project, prices, called, first_runs, all_runs):
    project = shop(make_project, prices, "tip", called)
    imported = [n for n, line in enumerate(prices.split("\n"), 1) if line.startswith("def")]

    with pytest.raises(InputError, match=r"first test .* `COVERAGE_CORE=ctrace pytest --cov "):
        read(project, {"": imported, "test_a": [2], "test_b": first_runs})
    assert "tip" in read(project, {"": imported, "test_a": [2], "test_b": all_runs})["test_b"]


def test_a_generator_may_go_on_in_another_test(make_project):
    project = shop(make_project, "def tips():\n    yield 1\n    yield 2\n", "act", "act")

    ran = read(project, {"": [1], "test_a": [2], "test_b": [3]})
    assert ran == {"test_a": ["tips"], "test_b": ["tips"]}

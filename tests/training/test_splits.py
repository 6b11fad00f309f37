import random
from dataclasses import replace

import pytest

from grepo_indexer.errors import InputError
from grepo_training.tasks.splits import split_tasks
from grepo_training.tasks.task import Task


def tasks_of(repo, count, year=1970):
    """Oldest first, which is not the order of their ids."""
    return [
        Task(f"{repo}-{count - n}", repo, "a", "", "", created_at=f"{year + n}-01-01T00:00:00Z")
        for n in range(count)
    ]


SHOP, SCIPY = tasks_of("acme/shop", 50), tasks_of("scipy/scipy", 25, year=2030)


def parts(split, tasks):
    return [split.get(task) for task in tasks]


def test_chronological_holds_out_the_latest_fifth_of_each_repository():
    mixed = random.Random(0).sample(SHOP + SCIPY, 75)
    split = split_tasks(mixed, "chronological", None)
    assert list(split) == mixed
    assert parts(split, SHOP) == ["train"] * 36 + ["validation"] * 4 + ["test"] * 10
    assert parts(split, SCIPY) == ["train"] * 18 + ["validation"] * 2 + ["test"] * 5


def test_naming_test_repositories_changes_no_training_task():
    split = split_tasks(SHOP + SCIPY, "chronological", "nine")
    assert parts(split, SHOP) == ["train"] * 36 + ["validation"] * 4 + [None] * 10
    assert parts(split, SCIPY)[-6:] == ["validation"] + ["test"] * 5


def test_zero_shot_holds_out_the_nine_or_those_named():
    split = split_tasks(SHOP + SCIPY, "zero-shot", None)
    assert parts(split, SHOP) == ["train"] * 45 + ["validation"] * 5
    assert set(parts(split, SCIPY)) == {"test"}
    split = split_tasks(SHOP + SCIPY, "zero-shot", "ACME/shop")
    assert set(parts(split, SHOP)) == {"test"}
    assert set(parts(split, SCIPY)) == {"train", "validation"}


def test_a_repository_that_moved_has_one_timeline():
    old, new = tasks_of("PyCQA/pylint", 5), tasks_of("pylint-dev/pylint", 5, year=2030)
    split = split_tasks(old + new, "chronological", None)
    assert [task for task in split if split[task] == "test"] == new[-2:]


def test_only_the_chronological_split_needs_dates():
    undated = [replace(task, created_at="") for task in SHOP]
    assert len(split_tasks(undated, "zero-shot", None)) == 50
    with pytest.raises(InputError, match="has no created_at"):
        split_tasks(undated, "chronological", None)

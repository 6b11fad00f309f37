import pytest

from grepo_indexer.errors import InputError
from grepo_training.tasks.sets import named_sets, repo_key, repositories, tasks_in
from grepo_training.tasks.task import Task, check_repo_name


def test_the_sets_have_the_sizes_in_the_paper():
    nine, everything = named_sets()["nine"], named_sets()["grepo86"]
    assert len(set(nine)) == 9
    assert len({repo_key(check_repo_name(name)) for name in everything}) == len(everything) == 86
    assert set(nine) < set(everything)


def test_no_two_of_the_86_share_a_name():
    """`import` tells a released table's repository by that name alone."""
    assert len({name.lower().partition("/")[2] for name in named_sets()["grepo86"]}) == 86


def test_names_and_sets_mix_and_each_counts_once():
    found = repositories(["acme/shop, nine", "scipy/scipy", "acme/shop"])
    assert found == ["acme/shop", *named_sets()["nine"]]


@pytest.mark.parametrize(
    ("name", "message"),
    [("ten", "write owner/name, nine or grepo86"), ("../etc", "write it as owner/name")],
)
def test_a_bad_name_is_refused(name, message):
    with pytest.raises(InputError, match=message):
        repositories([name])


def test_tasks_match_in_any_case_and_under_an_old_name():
    repos = ["PyCQA/pylint", "SciPy/SciPy", "pallets/flask"]
    tasks = [Task(repo, repo, "a", "", "") for repo in repos]
    assert tasks_in(tasks, "nine") == tasks[:2]

from dataclasses import replace

import pytest
from click.testing import CliRunner

from grepo_indexer.errors import InputError
from grepo_training.cli.commands.models import prepare_command
from grepo_training.fitting.fit import fit
from grepo_training.fitting.learners import learner_of
from grepo_training.fitting.prepared import Prepared, prepare
from grepo_training.recipe import Recipe
from grepo_training.tasks.mining.hiding import without_places
from grepo_training.tasks.mining.reworded import reworded_commits
from grepo_training.tasks.task import Task, write_tasks
from grepo_training.workers.executor import Workers

SOURCE = "LIMIT = {}\n\n\ndef round_total(x):\n    return x + {}\n"
ROUNDS = 16


@pytest.fixture(scope="module")
def repos(tmp_path_factory):
    return tmp_path_factory.mktemp("repos")


@pytest.fixture(scope="module")
def task(make_repo, repos):
    files = {f"shop{n}.py": SOURCE.format(0, 0) for n in range(ROUNDS + 1)}
    repo = make_repo(files, repos / "acme__shop")
    for n in range(1, ROUNDS + 1):
        files = {
            f"shop{n}.py": SOURCE.format(0, n),
            "CHANGES.rst": f"Totals are rounded, take {n}\n",
            "tests/test_shop.py": f"def test_round_total():\n    assert round_total(0) == {n}\n",
        }
        repo.commit(files, "Mend round_total for small carts")
    repo.commit({"shop1.py": SOURCE.format(0, 50)}, "Fix what only the first round wrote")
    repo.commit({"shop2.py": SOURCE.format(0, 50)}, "Make the totals larger")
    repo.commit({f"shop{ROUNDS}.py": SOURCE.format(0, 0)}, "Revert the last round")
    repo.commit({"other.py": "def other():\n    return 1\n"}, "Add another module")
    repo.commit({"other.py": "def other():\n    return 2\n"}, "Fix the other module\n\nIt gave 1.")
    base = repo.commit({"shop0.py": SOURCE.format(9, 0)}, "Fix the limit of a cart")
    repo.commit({"shop0.py": SOURCE.format(9, 99)}, "The fix of the real task")
    return Task("real", "acme/shop", base, "Wrong total", repo.git("diff", "HEAD~", "HEAD"))


def test_commits_before_the_task_gain_their_changelog_and_tests_and_share_a_base(task, repos):
    *mended, last = reworded_commits([task], repos, 99)

    assert (last.problem_statement, last.title_only) == ("Fix the limit of a cart", True)
    assert len(mended) == ROUNDS
    for n, one in enumerate(mended, 1):
        assert f"Totals are rounded, take {n}\n\n```python\n" in one.problem_statement
        assert (one.mined, one.title_only) == (True, False)
        assert one.base_commit == last.base_commit


def test_most_commits_lose_the_names_of_what_they_edit(task):
    text = "cart: fix round_total and add in shop/cart.py, as test_round_total shows"
    tasks = [replace(task, instance_id=str(n), problem_statement=text) for n in range(9)]
    edited = ["shop/cart.py::Cart.round_total", "shop/cart.py::add"]

    assert {without_places(one, edited) for one in tasks} == {
        text,
        "fix it and add in it, as test_it shows",
    }


def test_a_missing_repository_is_reported_and_the_others_are_mined(task, repos):
    warnings = []
    gone = replace(task, instance_id="gone", repo="acme/gone")

    assert len(list(reworded_commits([gone, task], repos, 2, warn=warnings.append))) == 2
    assert [text.split()[0] for text in warnings] == ["acme/gone"]


def test_folders_are_joined_only_if_they_differ_by_a_shorter_window(task, repos, tmp_path):
    def prepared(name, **settings):
        tasks = [task, replace(task, instance_id=name, problem_statement=f"Wrong {name}")]
        return prepare(tasks, Workers(repos, 1), tmp_path / name, Recipe(**settings))[0]

    whole, short, wide = prepared("whole"), prepared("short", window=2), prepared("wide", budget=9)
    both = whole.joined(short)

    assert [entry.instance_id for entry in both.entries] == ["real", "whole", "short"]
    assert both.recipe == whole.recipe
    assert both.names(both.entries[-1]) == short.names(short.entries[-1])
    for first, second in ((short, whole), (whole, wide)):
        with pytest.raises(InputError, match="was prepared otherwise"):
            first.joined(second)


def test_prepared_commits_teach_places_count_less_and_do_not_calibrate(task, repos, tmp_path):
    write_tasks(tmp_path / "tasks.jsonl", [task])
    given = ["--tasks", tmp_path / "tasks.jsonl", "--repos", repos, "--out", tmp_path, "--mine", 2]
    refused = CliRunner().invoke(prepare_command, [*map(str, given), "--split", "zero-shot"])
    assert isinstance(refused.exception, InputError)

    CliRunner().invoke(prepare_command, [*map(str, given), "--jobs", "1"], catch_exceptions=False)

    data = Prepared.open(tmp_path)
    real, function, table = data.entries
    learner = learner_of(Recipe(), pools=False)
    assert (data.load(table).label_count, data.load(table).edited_places.sum()) == (0, 1)
    assert learner.survey(data, table)
    assert [learner.loss(data, entry)[1] for entry in (real, function)] == [1, 0.4]
    tuned = fit(replace(data, entries=(function, table)), Recipe(epochs=1), tmp_path / "run")
    assert tuned.network.calibration.tolist() == [[1, 0], [1, 0]]


def test_mining_from_head_reaches_the_commits_after_the_newest_task(task, repos):
    *_, last = reworded_commits([task], repos, 1, start="HEAD")

    assert last.problem_statement == "The fix of the real task"

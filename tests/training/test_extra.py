from dataclasses import replace

import pytest
from click.testing import CliRunner

from grepo_indexer.errors import InputError
from grepo_training.cli.models import prepare_command
from grepo_training.fitting.fit import fit
from grepo_training.fitting.learners import learner_of
from grepo_training.fitting.prepared import Prepared
from grepo_training.recipe import Recipe
from grepo_training.tasks.mining.reworded import reworded_commits
from grepo_training.tasks.task import Task, write_tasks

SOURCE = "LIMIT = {}\n\n\ndef round_total(x):\n    return x + {}\n\n\ndef other():\n    pass\n"
ROUNDS = 16


@pytest.fixture(scope="module")
def repos(tmp_path_factory):
    return tmp_path_factory.mktemp("repos")


@pytest.fixture(scope="module")
def task(make_repo, repos):
    repo = make_repo({"shop.py": SOURCE.format(0, 0)}, repos / "acme__shop")
    for n in range(1, ROUNDS + 1):
        files = {
            "shop.py": SOURCE.format(0, n),
            "CHANGES.rst": f"Totals are rounded, take {n}\n",
            "tests/test_shop.py": f"def test_round_total():\n    assert round_total(0) == {n}\n",
        }
        repo.commit(files, "Mend round_total for small carts")
    base = repo.commit({"shop.py": SOURCE.format(9, ROUNDS)}, "Raise the limit of a cart")
    repo.commit({"shop.py": SOURCE.format(9, 99)}, "The fix of the real task")
    return Task("real", "acme/shop", base, "Wrong total", repo.git("diff", "HEAD~", "HEAD"))


def test_commits_before_the_task_gain_their_changelog_and_tests_and_some_lose_the_name(task, repos):
    *mended, last = reworded_commits([task], repos, ROUNDS + 1)

    assert (last.problem_statement, last.title_only) == ("Raise the limit of a cart", True)
    assert len(mended) == ROUNDS
    for n, one in enumerate(mended, 1):
        assert f"Totals are rounded, take {n}\n\n```python\n" in one.problem_statement
        assert (one.mined, one.title_only) == (True, False)
    assert {"round_total" in one.problem_statement for one in mended} == {True, False}


def test_a_missing_repository_is_reported_and_the_others_are_mined(task, repos):
    warnings = []
    gone = replace(task, instance_id="gone", repo="acme/gone")

    assert len(list(reworded_commits([gone, task], repos, 2, warn=warnings.append))) == 2
    assert [text.split()[0] for text in warnings] == ["acme/gone"]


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

import json
from dataclasses import replace

import pytest
from click.testing import CliRunner

from grepo_indexer.errors import InputError
from grepo_training.cli.commands.tasks import stats_command
from grepo_training.tasks.task import Task, write_tasks

CART = "class Cart:\n    tax = 1\n\n    def total(self):\n        return 1\n"
TEST = "def test_total():\n    assert 1\n"


@pytest.fixture(scope="module")
def stats(make_repo, tmp_path_factory):
    repos = tmp_path_factory.mktemp("repos")
    repo = make_repo(path=repos / "acme__shop")
    base = repo.commit({"cart.py": CART, "tests/test_cart.py": TEST})
    repo.write({"cart.py": CART.replace("return 1", "return 2")})
    small = Task("small", "acme/shop", base, "Wrong", repo.git("diff"), title_only=True)
    repo.write({"cart.py": CART.replace("1", "2"), "tests/test_cart.py": TEST + "    assert 2\n"})
    patches = repo.git("diff", "cart.py"), repo.git("diff", "tests")
    large = Task("large", "acme/shop", base, "é" * 1200, *patches, mined=True)
    lost = replace(small, instance_id="lost\x1b[2J", repo="acme/other", whole_fix=True)
    write_tasks(repos / "tasks", [small, large, lost])

    def run(*options):
        arguments = ["--tasks", str(repos / "tasks"), "--repos", str(repos), "--jobs", "1"]
        return CliRunner().invoke(stats_command, [*arguments, *options], catch_exceptions=False)

    return run


def test_the_table(stats):
    text = stats().stdout
    assert text.splitlines()[:-1] == [
        "Tasks: 3",
        "Repositories: 2",
        "Title only: 2",
        "Mined: 1",
        "Test patch unknown: 1",
        "Measured: 2",
        "",
        "Quantile                   10%  25%  50%    75%    90%    99%",
        "Issue length (characters)    5    5    5  1,200  1,200  1,200",
        "Files changed                1    1    1      2      2      2",
        "Lines added                  1    1    1      3      3      3",
        "Lines removed                1    1    1      2      2      2",
        "Lines changed                2    2    2      5      5      5",
        "Functions changed            1    1    1      2      2      2",
        "Classes changed              0    0    0      1      1      1",
        "",
        "Could not be measured:",
    ]
    assert "no clone of acme/other" in text.splitlines()[-1]
    assert "\x1b" not in text


def test_json_of_one_repository(stats):
    report = json.loads(stats("--json", "--only", "acme/shop").stdout)
    assert (report["format"], report["tasks"], report["failures"]) == (1, 2, [])
    expected = {"10": 0, "25": 0, "50": 0, "75": 1, "90": 1, "99": 1}
    assert report["quantiles"]["classes_changed"] == expected


def test_tasks_that_all_fail_are_still_counted(stats):
    report = json.loads(stats("--json", "--only", "acme/other").stdout)
    assert (report["tasks"], report["quantiles"], len(report["failures"])) == (1, {}, 1)


def test_only_must_leave_a_task(stats):
    with pytest.raises(InputError, match="no task is in nine"):
        stats("--only", "nine")

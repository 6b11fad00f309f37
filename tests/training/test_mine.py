import subprocess

import pytest
from click.testing import CliRunner

from grepo_indexer.errors import GrepoError, InputError
from grepo_training.cli.commands.tasks import mine_command
from grepo_training.tasks.task import read_tasks

CART = "def total():\n\n    return {}\n"
MESSAGE = "Fix the total of café carts\n\nNote: it was off by one."
TRAILERS = "\n\nSigned-off-by: A <a@example.com>\nChange-Id: I12\n(cherry picked from commit 12ab)"


@pytest.fixture(scope="module")
def shop(make_repo, tmp_path_factory):
    first = {"cart.py": CART.format(1), "old.py": "a = 1\n", 'é "b".py': b"a = 1\r\nb = 2"}
    repo = make_repo(first, tmp_path_factory.mktemp("repos") / "acme__shop")
    fix = {"cart.py": CART.format(2), 'é "b".py': b"a = 1\r\nb = 3", "tests/__init__.py": ""}
    repo.fix = repo.commit(fix | {"tests/a.py": "pass\n", "logo.png": b"\0"}, MESSAGE + TRAILERS)
    repo.commit({"cart.py": CART.format(3)}, "Fix a typo in the cart")
    repo.commit({"cart.py": CART.format(4)}, "More work" + TRAILERS)
    repo.commit({"tests/a.py": "assert 1\n"}, "Check the total again")
    repo.commit({"old.py": None, "new.py": "a = 1\n"}, "Give the module a better name")
    repo.commit({"new.py": "a = 1\n" * 500}, "Say it many times")
    repo.commit({}, "Change nothing at all")
    repo.git("switch", "-qc", "side")
    repo.commit({"cart.py": CART.format(5)}, "Release the cart after checkout")
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "side", "-m", "Take the work on checkout")
    return repo


@pytest.fixture
def mine(tmp_path):
    def run(*arguments):
        arguments = [*map(str, arguments), "--out", str(tmp_path / "out")]
        result = CliRunner().invoke(mine_command, arguments, catch_exceptions=False)
        return read_tasks(tmp_path / "out"), sorted(result.stderr.splitlines())

    return run


def test_commits_become_tasks_and_the_rest_are_counted(shop, mine):
    tasks, notes = mine("--repo", shop.path)
    assert [(task.problem_statement, task.title_only) for task in tasks] == [
        (MESSAGE, False),
        ("Release the cart after checkout", True),
    ]
    task = tasks[0]
    assert (task.instance_id, task.repo) == (f"acme__shop-{shop.fix[:12]}", "acme/shop")
    assert task.base_commit == shop.git("rev-parse", f"{shop.fix}^").strip()
    assert (task.mined, task.whole_fix) == (True, True)
    assert ("tests/a.py" in task.patch, "tests/a.py" in task.test_patch) == (False, True)
    assert notes == [
        "Skipped commits (a chore): 1",
        "Skipped commits (edits no source that is read): 2",
        "Skipped commits (its message is too short): 1",
        "Skipped commits (moves or deletes a source file): 1",
        "Skipped commits (too large): 1",
    ]


def test_the_patches_turn_the_base_into_the_commit(shop, mine, tmp_path):
    task = mine("--repo", shop.path)[0][0]
    clone = tmp_path / "clone"
    shop.git("clone", "-q", ".", clone)
    shop.git("-C", clone, "checkout", "-q", task.base_commit)
    patch = (task.patch + task.test_patch).encode()
    subprocess.run(["git", "apply", "--index"], input=patch, cwd=clone, check=True)
    assert shop.git("-C", clone, "diff", "--name-only", shop.fix) == "logo.png\n"


@pytest.mark.parametrize(
    ("options", "subjects"),
    [
        (["--limit", 1], ["Release"]),
        (["--fixes"], ["Fix"]),
        (["--max-files", 4], ["Release"]),
        (["--max-lines", 499], ["Fix", "Say", "Release"]),
        (["--at", "side^"], ["Fix"]),
    ],
)
def test_options(shop, mine, options, subjects):
    tasks, _ = mine("--repo", shop.path, *options)
    assert [task.problem_statement.split()[0] for task in tasks] == subjects


def test_a_bare_clone_with_odd_settings_gives_the_same_and_is_untouched(
    shop, mine, tmp_path, monkeypatch
):
    expected = mine("--repo", shop.path)
    bare = tmp_path / "repos/acme/shop.git"
    shop.git("clone", "-q", "--bare", ".", bare)
    shop.git("-C", bare, "replace", shop.fix, "side")
    (tmp_path / "attributes").write_text("*.py binary\n")
    (tmp_path / "config").write_text(
        f"[core]\nattributesFile={tmp_path.as_posix()}/attributes\nabbrev=4\nuseReplaceRefs=true\n"
        "[diff]\nnoprefix=true\nsuppressBlankEmpty=true\nrenames=copies\nexternal=false\n"
        "[i18n]\nlogOutputEncoding=UTF-16\n[color]\nui=always\n[log]\nshowSignature=true\n"
    )
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "config"))
    monkeypatch.setenv("GIT_DIFF_OPTS", "-u0")
    before = {path: path.stat().st_mtime_ns for path in bare.rglob("*")}
    assert mine("--repo", bare) == expected
    assert mine("acme/shop", "--repos", tmp_path / "repos") == expected
    assert {path: path.stat().st_mtime_ns for path in bare.rglob("*")} == before


def test_a_message_is_read_in_its_own_encoding(make_repo, mine):
    repo = make_repo({"cart.py": CART.format(1)})
    repo.write({"cart.py": CART.format(2), "message": MESSAGE.encode("latin-1")})
    repo.git("-c", "i18n.commitEncoding=ISO-8859-1", "commit", "-qaF", "message")
    tasks, _ = mine("--repo", repo.path, "--name", "acme/cafe")
    assert [(task.repo, task.problem_statement) for task in tasks] == [("acme/cafe", MESSAGE)]


def test_a_missing_clone_costs_only_its_own_tasks(shop, mine, tmp_path):
    with pytest.raises(GrepoError, match="some repositories are missing"):
        mine("acme/unknown", "acme/shop", "--repos", shop.path.parent)
    assert len(read_tasks(tmp_path / "out")) == 2


def test_a_revision_is_never_an_option(shop, mine):
    with pytest.raises(InputError, match="unknown revision '--all'"):
        mine("--repo", shop.path, "--at=--all")

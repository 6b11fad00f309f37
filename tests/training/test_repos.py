import os

import pytest

from grepo_indexer.errors import InputError
from grepo_indexer.git.repository import Repository
from grepo_training.tasks.repos import clone_missing, find_repo
from grepo_training.tasks.task import Task


@pytest.fixture
def upstream(make_repo, tmp_path, monkeypatch):
    """acme/shop, in a folder that git takes for GitHub. No other protocol is allowed."""
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")
    monkeypatch.setenv("GIT_CONFIG_COUNT", "1")
    monkeypatch.setenv("GIT_CONFIG_KEY_0", f"url.{(tmp_path / 'hub').as_uri()}/.insteadOf")
    monkeypatch.setenv("GIT_CONFIG_VALUE_0", "https://github.com/")
    return make_repo({"shop.py": "x = 1\n"}, tmp_path / "hub/acme/shop")


def task(commit, repo="acme/shop"):
    return Task(commit, repo, commit, "Wrong total", "")


@pytest.mark.parametrize("folder", ["acme__shop", "acme/shop", "acme/shop.git"])
@pytest.mark.parametrize("option", ["--bare", "--no-bare"])
def test_layouts(upstream, tmp_path, folder, option):
    upstream.git("clone", option, ".", str(tmp_path / "repos" / folder))
    assert find_repo(tmp_path / "repos", "acme/shop") == tmp_path / "repos" / folder


def test_a_plain_folder_is_not_taken_for_the_repository_around_it(upstream):
    (upstream.path / "acme__other").mkdir()
    with pytest.raises(InputError, match=r"no clone of acme/other .* --clone"):
        find_repo(upstream.path, "acme/other")


def test_a_failed_clone_leaves_nothing_and_the_rest_goes_on(upstream, tmp_path):
    commit, repos = upstream.commit(), tmp_path / "repos"
    problems = clone_missing(repos, [task(commit, "acme/gone"), task(commit)])
    assert list(problems) == ["acme/gone"]
    assert problems["acme/gone"].startswith("git clone failed: ")
    assert [path.name for path in repos.iterdir()] == ["acme__shop"]
    assert Repository.find(find_repo(repos, "acme/shop")).resolve(commit) == commit


@pytest.mark.parametrize("digits", [40, 10])
def test_a_commit_that_only_a_pull_request_holds_is_fetched(upstream, tmp_path, digits):
    upstream.git("checkout", "--detach")
    commit = upstream.commit({"shop.py": "x = 2\n"})
    upstream.git("update-ref", "refs/pull/7/head", upstream.commit({"shop.py": "x = 3\n"}))
    upstream.git("checkout", "main")
    assert clone_missing(tmp_path / "repos", [task(commit[:digits])]) == {}
    assert Repository.find(tmp_path / "repos/acme__shop").resolve(commit) == commit


def test_a_clone_of_our_own_is_used_where_git_wants_bare_ones_named(
    upstream, tmp_path, monkeypatch
):
    (tmp_path / "config").write_text("[safe]\nbareRepository = explicit\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "config"))
    for _ in range(2):  # It is cloned, and then fetched into.
        assert clone_missing(tmp_path / "repos", [task(commit := upstream.commit())]) == {}
    assert Repository.find(tmp_path / "repos/acme__shop").resolve(commit) == commit


def test_an_old_clone_gets_the_commit_and_keeps_its_branch(upstream, tmp_path):
    upstream.git("clone", ".", str(tmp_path / "repos/acme/shop"))
    clone = Repository.find(tmp_path / "repos/acme/shop")
    head, commit = clone.head(), upstream.commit({"shop.py": "x = 2\n"})
    assert clone_missing(tmp_path / "repos", [task(commit)]) == {}
    assert (clone.head(), clone.resolve(commit)) == (head, commit)


def test_a_folder_in_the_way_is_kept(upstream, tmp_path):
    notes = tmp_path / "repos/acme__shop/notes.txt"
    notes.parent.mkdir(parents=True)
    notes.write_text("mine")
    problems = clone_missing(tmp_path / "repos", [task(upstream.commit())])
    assert "is not a git repository" in problems["acme/shop"]
    assert notes.read_text() == "mine"


def test_in_a_hook_the_hook_s_repository_gets_nothing(upstream, make_repo, tmp_path, monkeypatch):
    hooked, repos = make_repo({"other.py": "y = 1\n"}), tmp_path / "repos"
    for _ in range(2):  # It is cloned, and then fetched into.
        commit = upstream.commit()
        with monkeypatch.context() as hook:
            hook.setenv("GIT_DIR", str(hooked.path / ".git"))
            assert clone_missing(repos, [task(commit)]) == {}
            assert os.environ["GIT_DIR"] == str(hooked.path / ".git")
    assert Repository.find(repos / "acme__shop").resolve(commit) == commit
    assert "grepo" not in hooked.git("for-each-ref")

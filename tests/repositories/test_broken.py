"""No ignored file is searched because git failed, or because the repository came later."""

import os
import shutil
from contextlib import closing

import pytest

from grepo import GrepoError, Localizer
from grepo_indexer.index import Index

ISSUE = "The secret price is wrong"
FILES = {"price.py": "def price(): ...", ".gitignore": "secret.py"}
SECRET = {"secret.py": "def secret_price(): ..."}


def found(localizer):
    return {result.path for result in localizer.localize(ISSUE).results}


@pytest.fixture
def repo(make_repo, tmp_path):
    repo = make_repo(FILES, tmp_path / "main")
    repo.write(SECRET)
    return repo


@pytest.fixture(params=[False, True], ids=["polling", "watching"])
def watch(request):
    return request.param


def test_a_worktree_whose_main_checkout_has_moved(repo, tmp_path, watch):
    repo.git("worktree", "add", "-q", linked := tmp_path / "linked")
    shutil.copy(repo.path / "secret.py", linked)
    with Localizer(linked, watch=watch) as early:
        assert found(early) == {"price.py"}
        repo.path = repo.path.rename(tmp_path / "moved")
        for ask in (lambda: found(early), lambda: Localizer(linked)):
            with pytest.raises(GrepoError, match="run `git worktree repair` in the main checkout"):
                ask()
        repo.git("worktree", "repair")
        assert found(early) == {"price.py"}
    assert not (tmp_path / "main").exists()


def test_a_repository_that_was_moved_is_not_made_again(repo, tmp_path, watch):
    with Localizer(repo.path, watch=watch) as localizer:
        found(localizer)
        repo.path.rename(tmp_path / "moved")
        with pytest.raises(GrepoError, match="main was moved or deleted: open it where it is now"):
            found(localizer)
    assert not repo.path.exists()


@pytest.mark.parametrize("is_nested", [False, True])
@pytest.mark.parametrize("damage", ["HEAD", "garbled HEAD", "objects", "refs", "garbled pointer"])
def test_a_damaged_git_folder(repo, tmp_path, damage, is_nested):
    if is_nested:  # Git then passes over the damaged one.
        repo.git("init", "-q", tmp_path)
    git = repo.path / ".git"
    if damage == "garbled HEAD":
        (git / "HEAD").write_bytes(b"\0" * 23)
    elif damage == "garbled pointer":
        shutil.rmtree(git)
        git.write_text("nonsense")
    else:
        (git / damage).rename(git / "lost")
    (repo.path / "pkg").mkdir()
    for folder in (repo.path, repo.path / "pkg"):
        with pytest.raises(GrepoError, match=f"git cannot open {repo.path}, since .*: restore"):
            Localizer(folder)


def test_a_damaged_list_of_tracked_files(repo):
    (repo.path / ".git/index").write_bytes(b"x" * 100)
    with Localizer(repo.path) as localizer, pytest.raises(GrepoError, match="run `git reset`"):
        found(localizer)


def test_git_is_not_installed(repo, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(GrepoError, match="git is not on the PATH: install git"):
        Localizer(repo.path)


def test_another_users_repository(repo, monkeypatch):
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    with pytest.raises(GrepoError, match=r"git config --global --add safe\.directory"):
        Localizer(repo.path)


def test_a_repository_that_git_is_told_not_to_look_for(repo, monkeypatch):
    repo.write({"pkg/tax.py": "def tax(): ..."})
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(repo.path))
    with Localizer(repo.path / "pkg") as localizer:
        assert found(localizer) == {"tax.py"}


def test_git_init_under_an_open_localizer(repo, watch):
    shutil.rmtree(repo.path / ".git")
    repo.write({".gitignore": None})
    with Localizer(repo.path, watch=watch) as localizer:
        assert found(localizer) == {"price.py", "secret.py"}
        repo.git("init", "-q")
        repo.write({".git/info/exclude": "secret.py"})
        commit = repo.commit()
        assert (found(localizer), localizer.localize(ISSUE).commit) == ({"price.py"}, commit)


def test_the_rules_of_a_repository_in_a_plain_folder_change(repo, tmp_path, watch):
    repo.write({"local.py": "def local_price(): ..."})
    with Localizer(tmp_path, watch=watch) as localizer:
        assert found(localizer) == {"main/price.py", "main/local.py"}
        repo.write({".git/info/exclude": "local.py"})
        assert found(localizer) == {"main/price.py"}


def test_a_plain_folder_keeps_to_ignore_files_and_to_its_repositories(repo, make_repo, tmp_path):
    repo.write({"local.py": "", ".git/info/exclude": "local.py"})
    broken = make_repo(FILES, tmp_path / "broken")
    broken.write({".git/HEAD": None})
    repo.write({"../.gitignore": "!\n*_key.py\nbuild/\n", "../pkg/.gitignore": "!public_key.py"})
    names = ("own.py", "api_key.py", "build/a.py", "pkg/public_key.py", "pkg/ssh_key.py")
    repo.write({f"../{name}": "" for name in names})
    with closing(Index(tmp_path)) as index:
        listing = index.lister.listing(None)
    assert list(listing.blobs) == ["main/price.py", "own.py", "pkg/public_key.py"]
    assert listing.nested == ("broken",)


@pytest.mark.parametrize("rules", ["*", "code/", "code/**", "*\n!*/"])
def test_a_project_that_the_repository_around_it_ignores(make_repo, rules):
    home = make_repo({"dotfiles.py": "def price(): ..."})
    home.write({".gitignore": rules, "code/shop/price.py": "def price(): ..."})
    with Localizer(home.path / "code/shop") as localizer:
        for _ in range(2):
            answer = localizer.localize(ISSUE)
            assert ([result.path for result in answer.results], answer.commit) == (
                ["price.py"],
                None,
            )
            assert f"{home.path} ignores {home.path}/code/shop" in answer.notes[0]


def test_an_ignored_folder_without_python_stands_for_its_repository(repo):
    repo.write({"logs/.gitignore": "*", "logs/crash.log": ""})
    with Localizer(repo.path / "logs") as localizer:
        assert found(localizer) == {"price.py"}
        assert f"so the repository {repo.path} is searched" in localizer.localize(ISSUE).notes[0]


def test_an_edit_through_a_new_hard_link(repo, tmp_path, watch):
    with Localizer(repo.path, watch=watch) as localizer:
        found(localizer)
        os.link(repo.path / "price.py", tmp_path / "link.py")
        (tmp_path / "link.py").write_text("def new_price(): ...")
        assert localizer.localize(ISSUE).results[0].name == "new_price"

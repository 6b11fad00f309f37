"""Which repositories a server answers for, and that no link or git file leads it elsewhere."""

import shutil

import pytest

from grepo import InputError
from grepo.mcp.boundary import Boundary

SECRET = {"vault/keys.py": "def secret_key():\n    return 'hunter2'\n"}


@pytest.fixture
def served(make_shop, tmp_path):
    return make_shop(path=tmp_path / "served")


@pytest.fixture
def other(make_repo, tmp_path):
    return make_repo(SECRET, tmp_path / "served-too")


def root(folders, repo=None):
    folders = folders if isinstance(folders, list) else [folders]
    return Boundary(list(map(str, folders))).find(repo and str(repo)).root


def test_any_folder_of_a_served_repository_names_it(served):
    assert root(served.path, "shop/mail") == served.path


def test_several_folders(served, other, shop):
    folders = [served.path, other.path]

    assert (root(folders), root(folders, other.path)) == (served.path, other.path)
    with pytest.raises(InputError, match=f"is outside {served.path} and {other.path}"):
        root(folders, shop.path)


def test_a_folder_that_does_not_exist_fails_at_the_start(grepo, served):
    line = grepo.refusal("mcp", "--repo", ".", "--repo", "gone", cwd=served.path)

    assert line == "grepo: gone does not exist: name the repository's folder"


def test_linked_worktrees_are_served_wherever_they_are(make_shop, tmp_path):
    shop, fix = make_shop(path=tmp_path / "code/shop"), tmp_path / "trees/fix"
    boundary = Boundary([str(shop.path)])
    shop.git("worktree", "add", "-q", fix)

    assert boundary.find(str(fix / "shop")).root == fix
    assert root(fix, shop.path) == shop.path
    assert root(tmp_path / "code", fix) == root(tmp_path / "trees", "fix") == fix


def test_submodules_bare_clones_and_separate_git_folders(served, other, tmp_path):
    served.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", other.path, "part")
    served.git("clone", "-q", "--bare", ".", "bare.git")
    other.git("init", "-q", "--separate-git-dir", tmp_path / "apart")

    assert root(served.path, "part") == root(served.path / "part") == served.path / "part"
    assert root(served.path, "bare.git") == served.path / "bare.git"
    assert root(other.path) == other.path


@pytest.mark.parametrize("repo", ["..", "../served-too", "link", "link/vault", "../gone"])
def test_nothing_outside_is_served(served, other, repo):
    (served.path / "link").symlink_to(other.path)

    with pytest.raises(InputError, match="is outside"):
        root(served.path, repo)


def test_another_repository_beside_the_folder_is_not_served(served, make_shop):
    nested = make_shop(path=served.path / "nested")

    with pytest.raises(InputError, match="is outside"):
        root(served.path / "shop", nested.path)


@pytest.mark.parametrize("trick", ["file", "link", "commondir", "objects", "worktree"])
def test_a_git_folder_that_leads_outside(served, other, make_repo, tmp_path, trick):
    decoy, outside = make_repo(path=served.path / "decoy"), other.path / ".git"
    git = decoy.path / ".git"
    if trick == "worktree":
        decoy.git("config", "core.worktree", tmp_path)
    elif trick == "commondir":
        (git / "commondir").write_text(str(outside))
    elif trick == "objects":
        shutil.rmtree(git / "objects")
        (git / "objects").symlink_to(outside / "objects")
    else:
        shutil.rmtree(git)
        git.symlink_to(outside) if trick == "link" else git.write_text(f"gitdir: {outside}")

    with pytest.raises(InputError, match=r"the git data of \S+decoy leads outside"):
        root(served.path, "decoy")


def test_a_served_folder_whose_git_file_names_another_checkout(other, tmp_path):
    (tmp_path / "unpacked").mkdir()
    (tmp_path / "unpacked/.git").write_text(f"gitdir: {other.path}/.git")

    for repo in (None, other.path):
        with pytest.raises(InputError, match="outside"):
            root(tmp_path / "unpacked", repo)


@pytest.mark.parametrize("has_git", [True, False])
def test_a_forged_worktree_entry(served, other, tmp_path, has_git):
    served.git("worktree", "add", "-q", tmp_path / "fix")
    (served.path / ".git/worktrees/fix/gitdir").write_text(f"{other.path}/.git\n")
    if not has_git:
        shutil.rmtree(other.path / ".git")
    assert str(other.path) in served.git("worktree", "list")

    for repo in (other.path, tmp_path / "fix"):  # Neither is named by a git folder that it names.
        with pytest.raises(InputError, match="is outside"):
            root(served.path, repo)


def test_the_home_folder_is_not_crawled(served, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))

    with pytest.raises(InputError, match="is not a project: pass the repository's path as `repo`"):
        root("~")
    assert root("~", "~/served") == served.path


def test_each_tool_keeps_to_it(agent_for, served, other):
    agent, arguments = agent_for(served.path), {"issue": "secret_key()", "symbol": "secret_key"}

    for tool in ("localize_bug", "inspect_symbol", "index_status"):
        line = agent.refusal(tool, repo=str(other.path), **arguments)
        assert line.startswith(f"{other.path} is outside {served.path}")
    assert not (other.path / ".git/grepo").exists()


@pytest.mark.parametrize("state", ["untracked", "committed", "swapped in", "without git"])
def test_links_in_a_repository_are_not_read(agent_for, served, other, state):
    agent, at = agent_for(served.path), "HEAD" if state == "committed" else None
    if state == "swapped in":  # For a file and a folder that git tracks and the server watches.
        served.commit({"keys.py": "A = 1\n", "vault/keys.py": "B = 1\n"})
        agent.call("localize_bug", issue="It fails")
        served.write({"keys.py": None})
        shutil.rmtree(served.path / "vault")
    (served.path / "keys.py").symlink_to(other.path / "vault/keys.py")
    (served.path / "vault").symlink_to(other.path / "vault")
    if state == "committed":
        served.commit()
    if state == "without git":
        shutil.rmtree(served.path / ".git")
    paths = ["keys.py", "vault/keys.py", "../served-too/vault/keys.py"]
    paths += [f"{served.path}/{path}" for path in paths]

    for revision in {None, at}:
        found = agent.text("localize_bug", issue="secret_key()", entities=paths, at=revision)
        assert "keys.py::" not in found
        for path in paths:
            assert "no source file" in agent.refusal("inspect_symbol", symbol=path, at=revision)
            line = agent.refusal("localize_bug", issue="secret_key()", under=path, at=revision)
            assert "no source files under" in line

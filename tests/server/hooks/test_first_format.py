"""Undoing the installations whose records are of format 1.

format-1.json has each file that `grepo hooks install` of commit 2fa5e9c made or changed in the
layouts below: its mode and text, a link's target, or null where it took one away.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from grepo import GrepoError

INSTALLED = Path(__file__).with_name("format-1.json")
SHELL = "#!/bin/sh\necho post-commit beside\n"
# It was moved for its first line, and finds its work by its name and its folder.
OTHER = '#!/bin/bash\n# exec "$0"\necho "$(basename "$0")" "$(cat "$(dirname "$0")/neighbour")"\n'
OWN = ("post-commit", "post-merge", "post-rewrite")
FOLDERS = {
    "plain": "shop/.git/hooks",
    "untracked": "shop/.githooks",
    "tracked": "shop/.githooks",
    "shared": "shared",
}
LAYOUTS = [*FOLDERS, "no folders", "worktrees"]


def lay_out(layout, top, make_repo):
    """The repositories, as they were before."""
    repos = [make_repo({"a.py": ""}, top / "shop")]
    if layout == "shared":
        repos.append(make_repo({"a.py": ""}, top / "billing"))
    if layout in FOLDERS:
        hooks = top / FOLDERS[layout]
        hooks.mkdir(exist_ok=True)
        for name, text in {
            "post-commit": SHELL,
            "post-merge": OTHER,
            "neighbour": "beside",
        }.items():
            (hooks / name).write_text(text)
            (hooks / name).chmod(0o755)
        (hooks / "post-rewrite").symlink_to("post-merge")
    if layout == "tracked":
        repos[0].commit()
    if layout == "worktrees":
        repos[0].git("worktree", "add", "--detach", top / "linked")
    for repo in repos:
        (repo.path / ".git/info/exclude").write_text("*.log")
        if layout == "no folders":
            shutil.rmtree(repo.path / ".git/info")
            repo.git("config", "core.hooksPath", "tools/my [hooks]")
        elif layout != "plain":
            repo.git("config", "core.hooksPath", "../shared" if layout == "shared" else ".githooks")
    return repos


@pytest.fixture
def top(tmp_path):
    return tmp_path / "top"


@pytest.fixture
def installed(top, make_repo, contents):
    """`installed(layout)` gives the repositories, and what was under `top` before."""

    def make(layout):
        repos = lay_out(layout, top, make_repo)
        before = contents(top)
        for name, file in json.loads(INSTALLED.read_text())[layout].items():
            (path := top / name).unlink(missing_ok=True)
            path.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(file, str):
                path.symlink_to(file)
            elif file:
                path.write_text(file[1].replace("@TOP@", str(top)))
                path.chmod(int(file[0], 8))
        return repos, before

    return make


@pytest.mark.parametrize("layout", LAYOUTS)
def test_uninstall_leaves_no_trace(installed, uninstall, contents, top, layout):
    repos, before = installed(layout)

    for repo in repos:
        uninstall(repo.path)

    assert contents(top) == before


@pytest.mark.parametrize("layout", LAYOUTS)
def test_install_puts_all_back(either_git, installed, install, contents, top, layout):
    repos, before = installed(layout)

    for repo in repos:
        install(repo.path)

    ours = ("/config", "/grepo-hooks", "/run", "/post-index-change")
    after = contents(top)
    assert all(
        name.endswith(ours) for name in after | before if after.get(name) != before.get(name)
    )
    assert after["shop/.git/grepo-hooks/run"][0] & 0o777 == 0o600


def test_a_released_runner_still_indexes(installed, grepo, processes_in, until):
    (repo,), _ = installed("plain")
    runner = repo.path / ".git/grepo-hooks/run"
    runner.write_text(runner.read_text().replace("/opt/grepo/bin/python", sys.executable))

    repo.commit({"b.py": "def b(): ..."})

    until(lambda: not processes_in(repo.path))
    status = grepo.json("status", cwd=repo.path)
    assert (status["state"], status["functions"], status["indexed_commits"]) == ("current", 1, 2)


def test_a_shared_folder_stays_for_the_other_repository(installed, uninstall, contents, top):
    (shop, billing), _ = installed("shared")
    hooks = contents(top / "shared")

    printed = uninstall(shop.path)

    assert printed[0].endswith(f"stay as they are until this is run in {billing.path}/.git too.")
    assert contents(top / "shared") == hooks


def test_a_kill_at_any_step_disables_no_hook(
    installed, uninstall, contents, top, tmp_path, monkeypatch
):
    (repo,), before = installed("untracked")
    (repo.path / ".git/grepo-hooks/run").write_text("")
    copies = []

    def copying(change):
        def step(*arguments, **options):
            change(*arguments, **options)
            copies.append(tmp_path / f"killed{len(copies)}")
            subprocess.run(["cp", "-a", top, copies[-1]], check=True)

        return step

    with monkeypatch.context() as patch:
        for name in ("replace", "rename", "link", "symlink", "unlink", "rmdir"):
            patch.setattr(os, name, copying(getattr(os, name)))
        uninstall(repo.path)

    assert len(copies) > 10
    for copy in copies:
        for name in OWN:
            said = subprocess.check_output([copy / "shop/.githooks" / name], cwd=copy, text=True)
            assert said == f"{name} beside\n"
        uninstall(copy / "shop")
        assert contents(copy) == before


def test_a_hook_whose_stand_in_was_committed_comes_back(installed, install):
    (repo,), _ = installed("untracked")
    (repo.path / ".git/grepo-hooks/run").write_text("")
    hooks = repo.path / ".githooks"
    repo.commit()
    (hooks / "post-checkout").write_text("#!/bin/sh\necho written later\n")

    printed = install(repo.path)
    repo.git("clean", "-fdX")

    assert printed[:2] == [
        f"Left {hooks}/post-commit as it is, since it was committed with grepo's line.",
        f"Put your own hook back at {hooks}/post-merge.",
    ]
    assert (hooks / "post-merge").read_text() == OTHER
    assert repo.git("status", "--porcelain", "--ignored").splitlines() == [
        " M .githooks/post-merge",
        " T .githooks/post-rewrite",
        "?? .githooks/post-checkout",
    ]


def test_what_the_user_did_meanwhile_is_kept(installed, uninstall):
    (repo,), _ = installed("plain")
    hooks, earlier = repo.path / ".git/hooks", repo.path / ".git/hooks.before-grepo/post-merge"
    with open(hooks / "post-checkout", "a") as hook:
        hook.write("make tags\n")
    (hooks / "post-merge").write_text("#!/usr/bin/perl\n")

    printed = uninstall(repo.path)

    assert (hooks / "post-checkout").read_text() == "#!/bin/sh\nmake tags\n"
    assert (hooks / "post-merge").read_text() == "#!/usr/bin/perl\n"
    assert subprocess.check_output([earlier]) == b"post-merge beside\n"
    assert printed[0].endswith(f"your earlier hook stays at {earlier}.")


def test_a_moved_repository(installed, uninstall, contents, top, tmp_path):
    _, before = installed("plain")
    moved = top.rename(tmp_path / "moved")

    uninstall(moved / "shop")

    assert contents(moved) == before


@pytest.mark.parametrize(
    ("record", "complaint"), [('{"format": 2}', "from a newer release"), ("[", "is damaged")]
)
def test_a_record_that_cannot_be_read_changes_nothing(
    installed, install, uninstall, contents, top, record, complaint
):
    (repo,), before = installed("untracked")
    (file := repo.path / ".git/grepo-hooks/folders.json").write_text(record)
    damaged = contents(top)

    for change in (install, uninstall):
        with pytest.raises(GrepoError, match=complaint):
            change(repo.path)

    assert contents(top) == damaged
    file.unlink()
    uninstall(repo.path)
    assert contents(top) == before

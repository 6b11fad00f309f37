"""`grepo hooks`, with real git commands, in a git with configured hooks and in one without."""

import os
import shutil
import subprocess

import pytest

from grepo.integrations.hooks import scripts
from grepo_indexer.history import History
from grepo_indexer.index import Index

PYTHON = "#!/usr/bin/env python3\nprint('mine')\n"
NAMES = [*scripts.EVENTS, scripts.FILE]


def is_indexed(path):
    index = Index(path)
    try:
        indexed, total = History(index).coverage(index.repository.head())
        return indexed == total and not index.survey().pending
    finally:
        index.close()


def test_a_commit_is_indexed_in_the_background(
    either_git, grepo, repo, tmp_path, monkeypatch, until
):
    monkeypatch.setenv("GREPO_INDEX_DIR", str(tmp_path / repo.path.name))
    printed = grepo.text("hooks", "install", cwd=repo.path)

    with monkeypatch.context() as editor:
        editor.delenv("GREPO_INDEX_DIR")
        repo.commit({"shop/tax.py": "def tax():\n    return 1\n", "os.py": "raise SystemExit\n"})
    until(lambda: is_indexed(repo.path))

    assert printed.startswith("Installed ")
    assert not (repo.path / ".git/grepo").exists()
    assert grepo.text("hooks", "uninstall", cwd=repo.path).startswith("Removed the hooks from ")


def test_git_does_not_wait_and_a_burst_starts_one_worker(repo, install, held, until, processes_in):
    install(repo.path)
    with held(repo, "history"):
        for number in range(5):
            repo.commit({f"shop/new{number}.py": f"def new{number}(): ...\n"})

        def one_worker_is_left():
            commands = processes_in(repo.path).values()
            return [tuple(command[:4]) for command in commands] == [scripts.WORKER]

        until(one_worker_is_left)
        assert not is_indexed(repo.path)

    until(lambda: not processes_in(repo.path))
    assert is_indexed(repo.path)


def test_what_starts_it(either_git, repo, install, check_starts, started, until, processes_in):
    install(repo.path)
    repo.git("fetch", ".", "main:fetched")
    until(lambda: not processes_in(repo.path))

    assert started() == []
    check_starts(repo)


def test_it_waits_for_a_commit_whose_message_is_being_written(
    old_git, repo, install, until, processes_in, monkeypatch
):
    repo.write({"shop/tax.py": "def tax(): ...\n"})
    repo.git("add", "-A")
    install(repo.path)
    monkeypatch.setenv("GIT_EDITOR", "cat >")

    with subprocess.Popen(["git", "commit", "-q"], cwd=repo.path, stdin=subprocess.PIPE) as git:
        until((repo.path / f".git/grepo-hooks/after-{git.pid}").is_symlink)
        assert not (repo.path / ".git/grepo").exists()
        git.communicate(b"Add tax")

    until(lambda: not processes_in(repo.path))
    assert (git.returncode, is_indexed(repo.path)) == (0, True)
    assert os.listdir(repo.path / ".git/grepo-hooks") == ["run"]


def test_a_linked_worktree_starts_it(either_git, repo, install, started, until, tmp_path):
    linked = tmp_path / "linked tree"
    repo.git("worktree", "add", "--detach", linked)
    install(linked)

    for folder in (linked, repo.path):
        (folder / "README.md").write_text("Changed")
        repo.git("-C", folder, "commit", "-am", "Change")
        until(lambda folder=folder: folder in started())


@pytest.mark.parametrize("fault", ["no python", "no runner", "failing runner"])
def test_a_broken_installation_is_silent(either_git, repo, install, monkeypatch, fault):
    monkeypatch.setattr(scripts, "WORKER", (str(repo.path / "deleted/python"),))
    install(repo.path)
    if fault == "no runner":
        shutil.rmtree(repo.path / ".git/grepo-hooks")
    elif fault == "failing runner":
        (repo.path / ".git/grepo-hooks/run").write_text("echo out; echo error >&2; exit 1")

    done = subprocess.run(["git", "checkout", "-q", "--detach"], cwd=repo.path, capture_output=True)

    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


@pytest.mark.parametrize("folder", [".git/hooks", "tools/my [hooks]", "../common/hooks", "linked"])
def test_it_only_adds_in_gits_folder_and_uninstalling_leaves_no_trace(
    either_git, repo, install, uninstall, write_hook, contents, folder
):
    hooks = repo.path / folder
    write_hook(hooks / "post-commit", "#!/usr/bin/env bash\necho no newline", 0o700)
    write_hook(hooks / "post-merge", PYTHON)
    (hooks / "post-rewrite").symlink_to("post-merge")
    if folder == "linked":
        shutil.rmtree(repo.path / ".git/hooks")
        (repo.path / ".git/hooks").symlink_to("../linked")
    elif folder != ".git/hooks":
        repo.git("config", "core.hooksPath", folder)
    before = contents(repo.path.parent)

    install(repo.path)
    installed = contents(repo.path.parent)
    install(repo.path)

    git = f"{repo.path.name}/.git/"
    assert {name for name in before if installed.get(name) != before[name]} <= {f"{git}config"}
    assert all(name.startswith(git) for name in installed.keys() - before)
    assert contents(repo.path.parent) == installed
    uninstall(repo.path)
    assert contents(repo.path.parent) == before
    assert uninstall(repo.path) == ["No hooks are installed for this repository."]


def test_cleaning_loses_no_hook_and_a_later_one_is_not_hidden(
    either_git, repo, install, write_hook
):
    hooks = repo.path / ".githooks"
    repo.git("config", "core.hooksPath", ".githooks")
    write_hook(hooks / "post-commit", PYTHON)

    install(repo.path)
    write_hook(hooks / "post-merge", PYTHON)
    repo.commit()
    repo.git("clean", "-fdX")

    assert {path.name: path.read_text() for path in hooks.iterdir()} == {
        "post-commit": PYTHON,
        "post-merge": PYTHON,
    }


def test_configured_hooks_run_beside_any_others(new_git, repo, install, write_hook, check_starts):
    for name in NAMES:
        write_hook(repo.path / ".githooks" / name, "#!/bin/sh\n")
    repo.commit()
    repo.git("config", "core.hooksPath", ".githooks")

    assert install(repo.path) == [
        "Installed post-commit, post-merge, post-checkout, post-rewrite as hook.grepo in "
        f"{repo.path}/.git/config."
    ]
    check_starts(repo)


def test_after_an_upgrade_of_git_the_file_goes(old_git, repo, install, use, contents):
    before = contents(repo.path / ".git/hooks")
    install(repo.path)
    use("git")

    install(repo.path)

    assert contents(repo.path / ".git/hooks") == before
    assert repo.git("hook", "list", "post-merge") == "grepo\n"


def test_what_the_user_adds_to_our_file_is_kept(old_git, repo, install, uninstall):
    hook = repo.path / ".git/hooks/post-index-change"
    install(repo.path)
    hook.write_text(hook.read_text() + "make tags\n")

    assert install(repo.path) == [f"Installed {hook}."]
    uninstall(repo.path)

    assert hook.read_text() == "#!/bin/sh\nmake tags\n"


@pytest.mark.parametrize(("shared", "modes"), [("0", [0o700, 0o600]), ("1", [0o770, 0o660])])
def test_the_runner_is_private_unless_the_repository_is_shared(
    old_git, repo, install, shared, modes
):
    repo.git("config", "core.sharedRepository", shared)
    umask = os.umask(0o077 if shared == "1" else 0o022)
    try:
        install(repo.path)
    finally:
        os.umask(umask)

    names = ("grepo-hooks", "grepo-hooks/run", "hooks/post-index-change")
    assert [(repo.path / ".git" / name).stat().st_mode & 0o777 for name in names] == [*modes, 0o755]


def test_refusals(old_git, grepo, repo, tmp_path):
    (tmp_path / "plain").mkdir()
    repo.git("config", "core.hooksPath", os.devnull)

    assert "is not a git repository" in grepo.refusal("hooks", "install", cwd=tmp_path / "plain")
    assert "which is not a folder" in grepo.refusal("hooks", "install", cwd=repo.path)
    assert not (repo.path / ".git/grepo-hooks").exists()

"""Beside other tools' hooks. What `install` prints is pasted, and has to work."""

import subprocess

import pytest

from grepo.integrations.hooks import scripts


def pasted(printed):
    return "".join(f"{line[4:]}\n" for line in printed if line.startswith("    "))


def run_last_step(repo, printed):
    subprocess.run(printed[-1].split("`")[1].split(), cwd=repo.path, check=True)


@pytest.fixture
def name_taken(repo, write_hook):
    write_hook(repo.path / ".git/hooks/post-index-change", "#!/bin/sh\n")


@pytest.mark.parametrize("is_first", [False, True])
def test_git_lfs_installs_before_and_after(either_git, use, repo, install, check_starts, is_first):
    use("git-lfs")
    if is_first:
        repo.git("lfs", "install", "--local")

    install(repo.path)

    assert "Git LFS initialized" in repo.git("lfs", "install", "--local")
    check_starts(repo)


@pytest.mark.parametrize(
    ("start", "asked"),
    [
        ("#!/bin/sh -eu\n", "have {} run this line of shell before it exits"),
        ("", "make {} an executable file with these lines"),
    ],
)
def test_lines_for_a_tracked_folder(
    old_git, use, repo, install, write_hook, check_starts, start, asked
):
    use("git-lfs")
    hook = repo.path / ".githooks/post-index-change"
    if start:
        write_hook(hook, start)
        repo.commit()
    repo.git("config", "core.hooksPath", ".githooks")

    printed = install(repo.path)

    assert repo.git("status", "--porcelain", "--ignored") == ""
    assert printed[0] == f"To finish, {asked.format(hook)}:"
    write_hook(hook, start + pasted(printed))
    repo.git("lfs", "install", "--local")
    repo.commit()
    check_starts(repo)
    assert install(repo.path) == [f"Installed {hook}."]


def test_lines_for_husky(old_git, repo, install, write_hook, check_starts):
    husky = repo.path / ".husky"
    for name in scripts.EVENTS:  # Laid out as husky 9 does, whose own files run the user's.
        own = f".husky/{name}"
        write_hook(husky / "_" / name, f'#!/bin/sh\n[ ! -f {own} ] || sh -e {own} "$@"\n')
    repo.write({".husky/_/.gitignore": "*"})
    repo.git("config", "core.hooksPath", ".husky/_")

    printed = install(repo.path)

    assert printed[0].endswith(f"post-commit, post-merge, post-checkout, post-rewrite in {husky}:")
    repo.commit({f".husky/{name}": pasted(printed) for name in scripts.EVENTS})
    check_starts(repo)


def test_lines_for_lefthook(old_git, use, repo, name_taken, install, check_starts):
    use("lefthook")
    repo.commit({"lefthook.yml": "pre-push: {commands: {own: {run: echo}}}\n"})
    subprocess.run(["lefthook", "install"], cwd=repo.path, check=True)

    printed = install(repo.path)

    assert "lefthook-local.yml" in printed[0]
    repo.commit({"lefthook-local.yml": pasted(printed)})
    run_last_step(repo, printed)
    check_starts(repo)


def test_lines_for_pre_commit(old_git, use, repo, name_taken, install, check_starts):
    use("pre-commit")
    repo.commit({".pre-commit-config.yaml": "repos: []\n"})
    subprocess.run(["pre-commit", "install", "-t", "pre-push"], cwd=repo.path, check=True)

    printed = install(repo.path)

    assert ".pre-commit-config.yaml" in printed[0]
    repo.commit({".pre-commit-config.yaml": f"repos:\n{pasted(printed)}"})
    run_last_step(repo, printed)
    check_starts(repo)

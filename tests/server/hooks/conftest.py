import os
import re
import subprocess
from pathlib import Path

import pytest

from grepo.integrations.hooks import installation, scripts
from grepo_indexer.git.repository import Repository

REQUIRED = os.environ.get("GREPO_TEST_TOOLS") == "required"  # A fixture clears it later.
TOOLS = Path(__file__).parents[3] / ".tools/git/bin"


@pytest.fixture
def repo(make_shop, tmp_path):
    return make_shop(path=tmp_path / "all" / 'it\'s a "shop" $HOME `id` [x]')


@pytest.fixture
def use(monkeypatch, tmp_path_factory):
    """`use("git-lfs")` puts that one of the programs that .ci/tools installs first on PATH."""

    def offer(name):
        if not (TOOLS / name).exists():
            (pytest.fail if REQUIRED else pytest.skip)(f"needs {TOOLS / name}: run .ci/tools")
        folder = tmp_path_factory.mktemp("bin")
        (folder / name).symlink_to(TOOLS / name)
        monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")

    return offer


@pytest.fixture
def new_git(use):
    use("git")


@pytest.fixture
def old_git():
    version = re.findall(rb"\d+", subprocess.check_output(["git", "version"]))
    if tuple(map(int, version[:2])) >= (2, 54):
        pytest.skip("the git on PATH has configured hooks")


@pytest.fixture(params=["old_git", "new_git"])
def either_git(request):
    request.getfixturevalue(request.param)


@pytest.fixture
def install():
    return lambda path: list(installation.install(Repository.find(path)))


@pytest.fixture
def uninstall():
    return lambda path: list(installation.uninstall(Repository.find(path)))


@pytest.fixture
def started(monkeypatch, tmp_path):
    """Hooks start a runner that only logs its folder. `started()` gives what it has logged."""
    log = tmp_path / "started"
    log.touch()
    monkeypatch.setenv("RUNNER_LOG", str(log))
    monkeypatch.setattr(scripts, "runner", lambda: b'pwd -P >> "$RUNNER_LOG"\n')
    return lambda: [Path(line) for line in log.read_text().splitlines()]


@pytest.fixture
def check_starts(started, until, processes_in):
    """That a commit, a checkout, a merge and a rebase in the repository each start the runner."""

    def check(repo):
        repo.commit({"a.py": ""})
        repo.git("branch", "old", "HEAD~")
        for command in [
            "checkout old",
            "merge main",
            "commit -am a",
            "rebase -f main",
        ]:
            until(lambda: not processes_in(repo.path))
            before = len(started())
            if command.startswith("commit"):
                repo.write({"a.py": "a = 1"})
            repo.git(*command.split())
            until(lambda: not processes_in(repo.path))
            assert set(started()[before:]) == {repo.path}, command

    return check


@pytest.fixture
def write_hook():
    def write(path, text, mode=0o755):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        path.chmod(mode)

    return write


@pytest.fixture
def contents():
    """`contents(folder)` gives every name under it, with its mode, and its bytes or its target."""
    return lambda folder: {
        path.relative_to(folder).as_posix(): (
            path.lstat().st_mode,
            path.readlink() if path.is_symlink() else path.is_file() and path.read_bytes(),
        )
        for path in folder.rglob("*")
    }

"""Folders that hold more than one repository's code, or no repository."""

import json
import os
import shutil
import subprocess
import sys
import venv

import pytest


def test_a_submodule_is_a_repository_of_its_own(shop, user, user_of, make_repo, edit, main):
    library = make_repo()
    edit(library, "tax", "Add tax")
    shop.git("-c", "protocol.file.allow=always", "submodule", "add", str(library.path), "tax.py")
    shop.commit(message="Use a library")
    assert user.update() == (0, 1)
    assert user.pasts() == user.pasts("HEAD") == main
    inner = user_of(shop.path / "tax.py")
    assert inner.pasts() == {"tax": ["Add tax"]}
    assert inner.index.store.path == shop.path / ".git/modules/tax.py/grepo/index.sqlite"
    shop.git("submodule", "deinit", "-q", "--all")
    assert user.pasts() == main


def test_an_untracked_repository_inside_is_left_out(shop, user, make_repo, main):
    make_repo({"tax.py": "def tax(): ..."}, shop.path / "vendored")
    assert user.pasts() == main


def test_no_commits_yet_and_then_the_first(make_repo, user_of):
    repo = make_repo()
    repo.write({"price.py": "def price(): ..."})
    user = user_of(repo.path)
    assert (user.update(), user.pasts(), user.answer().commit) == ((1, 0), {"price": []}, None)
    repo.commit(message="Start")
    assert (user.update(), user.pasts()) == ((0, 1), {"price": ["Start"]})


def test_no_git(shop, user_of):
    shutil.rmtree(shop.path / ".git")
    before = sorted(shop.path.rglob("*"))
    user = user_of(shop.path)
    assert (user.update(), user.answer().commit) == ((2, 0), None)
    assert user.pasts() == {"price": [], "total": []}
    assert sorted(shop.path.rglob("*")) == before


@pytest.mark.parametrize("state", ["untracked", "committed", "without git"])
def test_symlink_loops(shop, user_of, main, state):
    links = {"self.py": "self.py", "a.py": "b.py", "b.py": "a.py", "shop/up": "..", "here": "."}
    for name, target in links.items():
        (shop.path / name).symlink_to(target)
    if state == "committed":
        shop.commit()
    elif state == "without git":
        shutil.rmtree(shop.path / ".git")
        main = {"price": [], "total": []}
    assert user_of(shop.path / "here/here").pasts() == main


def test_a_tracked_folder_that_became_a_link_is_not_entered(shop, user, tmp_path):
    shop.write({"own.py": "def own(): ..."})
    (shop.path / "shop").rename(tmp_path / "outside")
    (shop.path / "shop").symlink_to(tmp_path / "outside")
    assert user.pasts() == {"own": []}


@pytest.mark.parametrize("folder", ["env", "shop/tools", "."])
def test_a_virtual_environment_that_nobody_ignored(shop, user, main, folder):
    venv.create(shop.path / folder, symlinks=True)
    (shop.path / folder / ".gitignore").unlink(missing_ok=True)  # Python 3.13 writes one.
    [packages] = (shop.path / folder).glob("lib/python*/site-packages")
    (packages / "six.py").write_text("def total_price(cart): ...")
    assert "six.py" in shop.git("status", "--porcelain", "--untracked-files=all")
    assert user.update() == (0, 0)
    assert user.pasts() == main
    shop.commit(message="Add too much")
    assert user.pasts() == user.pasts("HEAD") == main


@pytest.fixture
def bound_by_permissions():
    """What a command starts with to obey permission bits, which root may otherwise override."""
    if os.geteuid():
        return []
    prefix = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]
    if not shutil.which("setpriv") or subprocess.run([*prefix, "true"]).returncode:
        pytest.skip("root cannot give up its privilege here")
    return prefix


@pytest.mark.parametrize("locked", [".", ".git/grepo/index.sqlite"])
def test_a_read_only_repository(shop, user, bound_by_permissions, tmp_path, locked):
    """The second is as after `sudo grepo index`."""
    expected = [result.name for result in user.answer().results]
    user.close()
    if locked == ".":
        shutil.rmtree(shop.path / ".git/grepo")

    def run(*command):
        environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path)}
        return subprocess.run(
            [*bound_by_permissions, *command], cwd=shop.path, env=environment, capture_output=True
        )

    def state():
        return {path: path.is_file() and path.read_bytes() for path in shop.path.rglob("*")}

    before = state()
    run("chmod", "-R", "a-w", locked)
    try:
        assert run("test", "-w", locked).returncode == 1
        done = run(sys.executable, "-m", "grepo", "localize", user.issue, "--json")
    finally:
        run("chmod", "-R", "u+w", locked)
    assert done.returncode == 0, done.stderr
    assert [result["name"] for result in json.loads(done.stdout)["results"]] == expected
    assert len(list(tmp_path.glob("grepo/project-*/index.sqlite"))) == 1
    assert state() == before

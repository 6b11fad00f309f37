"""What the release at 2fa5e9c stored still opens. Its hooks are in `server/hooks`.

The files here were written by that release, for the repository that `shop` makes.
"""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

HERE = Path(__file__).parent
FILES = {
    "shop.py": """
        def total(cart):
            return globals()["net"](cart)

        def net(cart):
            return sum(cart) - 1
        """,
    "old.py": "def total(cart):\n    return 0\n",
    "test_shop.py": """
        import shop

        def test_total():
            assert shop.total([1]) == 1

        def test_empty():
            assert shop.total([]) == -1
        """,
}
STORES = {"index": "grepo/index.sqlite", "traces": "grepo-traces/traces.sqlite"}


@pytest.fixture
def shop(make_repo, monkeypatch):
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_DATE", "2026-01-01T00:00:00Z")
    repo = make_repo(FILES)
    for name, place in STORES.items():
        path = repo.path / ".git" / place
        path.parent.mkdir()
        with closing(sqlite3.connect(path)) as db:
            db.executescript((HERE / f"{name}.sql").read_text())
    return repo


def grepo(repo, *arguments):
    command = [sys.executable, "-m", "grepo", *map(str, arguments), "--json"]
    done = subprocess.run(command, cwd=repo.path, capture_output=True, text=True, check=True)
    return json.loads(done.stdout)


def test_the_index_is_used_and_not_set_aside(shop):
    found = grepo(shop, "localize", "`net` takes one off the sum of the cart")
    assert (found["results"][0]["name"], found["notes"]) == ("net", [])
    assert not (shop.path / ".git/grepo/damaged.sqlite").exists()
    with closing(sqlite3.connect(shop.path / ".git" / STORES["index"])) as db:
        assert db.execute("SELECT count(*) FROM _sqlite_migrations").fetchone() == (2,)
    assert grepo(shop, "status")["state"] == "current"


def test_what_everyone_could_read_becomes_private(shop):
    files = [shop.path / ".git" / place for place in STORES.values()]
    for file in files:
        file.chmod(0o644)
        file.parent.chmod(0o755)
    grepo(shop, "status")
    modes = [(file.parent.stat().st_mode & 0o777, file.stat().st_mode & 0o777) for file in files]
    assert modes == [(0o700, 0o600)] * 2


def test_traces_keep_their_tests_failures_and_calls(shop):
    shown = grepo(shop, "show", "shop.py::net")
    assert [caller["name"] for caller in shown["callers"]] == ["total"]
    traces = grepo(shop, "status")["traces"]
    assert (traces["tests"], traces["failing"], traces["commits_old"]) == (2, 1, 0)
    assert (traces["functions"], traces["changed_functions"]) == (2, 0)


def test_settings_and_a_model(shop, monkeypatch, tmp_path):
    settings = tmp_path / "settings.toml"
    model = json.dumps(str(HERE / "model.onnx"))
    settings.write_text(f'format = 1\nmodel = {model}\nexclude = ["old.py"]\nllm-timeout = 20\n')
    monkeypatch.setenv("GREPO_CONFIG", str(settings))
    found = grepo(shop, "localize", "`net` takes one off the sum of the cart")
    assert [result["name"] for result in found["results"][:2]] == ["net", "total"]
    assert [file["path"] for file in found["files"]] == ["shop.py"]
    assert grepo(shop, "status")["model"] == str(HERE / "model.onnx")

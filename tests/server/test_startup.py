"""A command loads only what it needs: no telemetry, and never the repository's code."""

import os
import subprocess
import sys

from grepo import __version__

HEAVY = {
    *("filelock", "git", "httpx2", "mcp", "numpy", "onnxruntime", "pydantic", "rich"),
    *("pathspec", "pygments", "tomlkit", "torch", "tree_sitter"),
}


def imports(*command, cwd):
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    done = subprocess.run(
        command, cwd=cwd, env=environment, capture_output=True, text=True, check=True
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "grepo" in imported
    return imported


def heavy_imports(*command, cwd):
    return imports(*command, cwd=cwd) & HEAVY


def test_import_and_help_are_light(grepo, tmp_path):
    assert heavy_imports(sys.executable, "-c", "import grepo", cwd=tmp_path) == set()
    assert heavy_imports(grepo.path, "--help", cwd=tmp_path) == set()


def test_a_warm_query_loads_no_server_or_bar(grepo, shop, crash):
    grepo.text("index", cwd=shop.path)

    loaded = imports(grepo.path, "localize", crash, cwd=shop.path)

    # The last is for the issue's own code.
    assert loaded & HEAVY <= {"filelock", "numpy", "onnxruntime", "tree_sitter"}
    assert not loaded & {"grepo.background", "grepo.integrations", "grepo.operations.replies"}
    assert "onnxruntime" not in heavy_imports(grepo.path, "status", cwd=shop.path)


def test_onnxruntime_keeps_no_telemetry(grepo, shop, crash, tmp_path, monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    folders = {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}

    grepo.text("localize", crash, cwd=shop.path, env=folders)

    assert list(tmp_path.iterdir()) == []


def test_python_m_does_not_import_from_the_repository(make_repo):
    repo = make_repo({"click.py": "raise SystemExit('the repository ran')\n"})

    done = subprocess.run(
        [sys.executable, "-m", "grepo", "--version"], cwd=repo.path, capture_output=True, text=True
    )

    assert (done.stdout, done.stderr) == (f"grepo {__version__}\n", "")

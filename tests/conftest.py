import json
import os
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from textwrap import dedent

import pytest


class Repo:
    """A real git repository."""

    def __init__(self, path: Path):
        self.path = path
        path.mkdir(parents=True)
        self.git("init", "-q", "-b", "main")

    def git(self, *arguments):
        done = subprocess.run(
            ["git", *arguments], cwd=self.path, check=True, capture_output=True, text=True
        )
        return done.stdout

    def write(self, files):
        """Text is dedented; bytes are written as they are; None deletes."""
        for name, content in files.items():
            path = self.path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                path.unlink()
            elif isinstance(content, bytes):
                path.write_bytes(content)
            else:
                path.write_bytes(dedent(content).lstrip("\n").encode())

    def commit(self, files=None, message="Change"):
        self.write(files or {})
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD").strip()


class FakeGitHub(ThreadingHTTPServer):
    """Answers under `/api/v3`, as an Enterprise host does."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.requests.append((self.path, self.headers["Authorization"]))
            status, headers, body = self.server.answers.get(self.path, (404, {}, b"{}"))
            self.send_response(status)
            for name, value in ({"Content-Length": len(body)} | headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *arguments):
            pass

    def __init__(self):
        super().__init__(("127.0.0.1", 0), self.Handler)
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.host}"
        self.answers, self.requests = {}, []

    def add(self, project, number, title, body):
        """Returns the issue's URL."""
        return self.answer(project, number, 200, json.dumps({"title": title, "body": body}))

    def answer(self, project, number, status, body="{}", headers=None):
        path = f"{project}/issues/{number}"
        self.answers[f"/api/v3/repos/{path}"] = status, headers or {}, body.encode()
        return f"{self.url}/{path}"

    @classmethod
    @contextmanager
    def running(cls):
        with cls() as server:
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            yield server
            server.shutdown()


@pytest.fixture
def github():
    with FakeGitHub.running() as server:
        yield server


@pytest.fixture(autouse=True, scope="session")
def isolated_environment(tmp_path_factory):
    """Keeps tests away from the developer's settings, index folder, cache and GitHub."""
    with pytest.MonkeyPatch.context() as patch, FakeGitHub.running() as no_issues:
        ours = ("GIT_", "GREPO_", "GH_", "GITHUB_")
        for name in [name for name in os.environ if name.startswith(ours)]:
            patch.delenv(name)
        patch.setenv("GITHUB_API_URL", no_issues.url)
        for name in ("no_proxy", "NO_PROXY"):
            patch.setenv(name, f"127.0.0.1,{os.environ.get(name, '')}")
        patch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
        patch.setenv("GIT_CONFIG_NOSYSTEM", "1")
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("GREPO_CONFIG", os.devnull)
        for role in ("AUTHOR", "COMMITTER"):
            patch.setenv(f"GIT_{role}_NAME", "test")
            patch.setenv(f"GIT_{role}_EMAIL", "test@example.com")
        yield


@pytest.fixture(scope="session")
def make_repo(tmp_path_factory):
    """`make_repo(files)` commits the files to a new repository, at `path` if one is given."""

    def make(files=None, path=None):
        repo = Repo(path or tmp_path_factory.mktemp("repo") / "project")
        if files:
            repo.commit(files)
        return repo

    return make


@pytest.fixture(scope="session")
def contrary_model(tmp_path_factory):
    """The bundled model for functions alone, in reverse order, with a window of two commits."""
    import onnx

    from grepo_model.ranking.network import BUNDLED_MODEL

    model = onnx.load(BUNDLED_MODEL)
    output = model.graph.output[0]
    model.graph.node.append(onnx.helper.make_node("Neg", [output.name], ["reversed"]))
    output.name = "reversed"
    (stored,) = (entry for entry in model.metadata_props if entry.key == "grepo")
    metadata = json.loads(stored.value) | {"window": 2}
    del metadata["calibration"]["places"]
    stored.value = json.dumps(metadata)
    onnx.save(model, path := tmp_path_factory.mktemp("models") / "contrary.onnx")
    return path

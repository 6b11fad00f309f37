"""Stand-ins for GitHub and for its runner, written from their documentation."""

import json
import os
import re
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
import yaml

ROOT = Path(__file__).parents[3]
PROJECT, TOKEN, BOT = "acme/shop", "job-token", "github-actions[bot]"


class Hub(ThreadingHTTPServer):
    """One project's issues and their comments, as the REST API has them."""

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            size = int(self.headers.get("Content-Length", 0))
            fields, url = json.loads(self.rfile.read(size) or "{}"), urlsplit(self.path)
            self.server.requests.append((self.command, url.path))
            if self.headers["Authorization"] == f"Bearer {TOKEN}":
                status, reply, *link = self.server.reply(self.command, url, fields)
            else:
                status, reply, link = 401, {"message": "Bad credentials"}, ()
            body = b"" if status == 204 else json.dumps(reply).encode()
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            for following in link:
                self.send_header("Link", f'<{following}>; rel="next"')
            self.end_headers()
            self.wfile.write(body)

        do_GET = do_POST = do_PATCH = do_DELETE = answer

        def log_message(self, *arguments):
            pass

    def __init__(self):
        super().__init__(("127.0.0.1", 0), self.Handler)
        self.url, self.may_write = f"http://127.0.0.1:{self.server_port}", True
        self.issue, self.comments, self.requests, self._ids = None, [], [], count(100)

    def open(self, text, state="open"):
        title, _, body = text.partition("\n")
        self.issue = {"number": 7, "title": title, "body": body or None, "state": state}

    def comment(self, body, login=BOT):
        self.comments.append({"id": next(self._ids), "body": body, "user": {"login": login}})
        return self.comments[-1]

    @property
    def writes(self):
        return [method for method, _ in self.requests if method != "GET"]

    def reply(self, method, url, fields):
        path = url.path.removeprefix(f"/api/v3/repos/{PROJECT}/issues/")
        found = next((it for it in self.comments if path == f"comments/{it['id']}"), None)
        if method != "GET" and not self.may_write:
            return 403, {"message": "Resource not accessible by integration"}
        if method in ("POST", "PATCH") and not 0 < len(fields.get("body", "")) <= 65_536:
            return 422, {"message": "Validation Failed"}
        if (method, path) == ("GET", "7"):
            return 200, self.issue
        if (method, path) == ("GET", "7/comments"):
            asked = {name: int(values[0]) for name, values in parse_qs(url.query).items()}
            size, page = min(asked.get("per_page", 30), 100), asked.get("page", 1)
            more = [f"{self.url}{url.path}?per_page={size}&page={page + 1}"]
            shown = self.comments[size * (page - 1) : size * page]
            return 200, shown, *more * (size * page < len(self.comments))
        if (method, path) == ("POST", "7/comments"):
            return 201, self.comment(fields["body"])
        if method == "PATCH" and found:
            found["body"] = fields["body"]
            return 200, found
        if method == "DELETE" and found:
            self.comments.remove(found)
            return 204, None
        return 404, {"message": "Not Found"}


class Runner:
    """Runs the steps of `action.yml` in a checkout. Each job finds the program installed."""

    def __init__(self, steps, inputs, hub, checkout, folder):
        self._steps, self._inputs, self._hub, self._checkout = steps, inputs, hub, checkout
        self.temp, self._caches = folder / "temp", folder / "caches"
        self.summary, self.saved, self.restored = self.temp / "summary.md", [], []

    def __call__(self, event_name, action="opened", env=None, **given):
        """The exit code and the log."""
        sha = self._checkout.git("rev-parse", "HEAD").strip()
        context = {f"inputs.{name}": value for name, value in (self._inputs | given).items()}
        context |= {"github.event_name": event_name, "github.token": TOKEN, "github.sha": sha}
        context |= {"runner.temp": str(self.temp), "runner.os": "Linux"}
        variables, log = self._start_job(action) | (env or {}), ""
        for step in self._steps:
            if not self._holds(step.get("if"), context):
                continue
            own = {
                name: self._filled(value, context)
                for name, value in step.get("with", step.get("env", {})).items()
                if isinstance(value, str)
            }
            if "uses" in step:
                outputs = self._use(step["uses"].partition("@")[0], own)
                context |= {f"steps.{step.get('id')}.outputs.{it}": outputs[it] for it in outputs}
                continue
            done = subprocess.run(
                ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]],
                cwd=self._checkout.path,
                env=os.environ | variables | own,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
            )
            log += done.stdout
            if done.returncode:
                return done.returncode, log
        return 0, log

    def _start_job(self, action):
        shutil.rmtree(self.temp, ignore_errors=True)
        (programs := self.temp / "grepo/bin").mkdir(parents=True)
        # As -I, but that it still finds the code under test.
        (programs / "python").write_text(f'#!/bin/sh\nshift\nexec "{sys.executable}" -P "$@"\n')
        (programs / "python").chmod(0o755)
        (programs / "grepo").symlink_to("python")
        (self.temp / "event.json").write_text(
            json.dumps({"action": action, "issue": self._hub.issue})
        )
        self.summary.touch()
        return {
            "RUNNER_TEMP": str(self.temp),
            "GITHUB_REPOSITORY": PROJECT,
            "GITHUB_SERVER_URL": self._hub.url,
            "GITHUB_API_URL": f"{self._hub.url}/api/v3",
            "GITHUB_EVENT_PATH": str(self.temp / "event.json"),
            "GITHUB_STEP_SUMMARY": str(self.summary),
        }

    @staticmethod
    def _filled(value, context):
        return re.sub(r"\$\{\{ (\S+) }}", lambda found: context[found[1]], value)

    @staticmethod
    def _holds(condition, context):
        parts = condition.split(" && ") if condition else []
        compared = (re.fullmatch(r"(\S+) ([=!])= '(.*)'", part).groups() for part in parts)
        return all((context[name] == value) == (sign == "=") for name, sign, value in compared)

    def _use(self, name, given):
        if name == "actions/setup-python":
            return {"python-path": sys.executable}
        key, path = given["key"], given["path"]
        if name == "actions/cache/save":
            shutil.copytree(path, self._caches / key)
            self.saved.append(key)
            return {}
        assert name == "actions/cache/restore"
        similar = [it for it in self.saved if it.startswith(given["restore-keys"])]
        for found in [key] if key in self.saved else similar[-1:]:
            shutil.copytree(self._caches / found, path)
            self.restored.append(found)
        return {"cache-hit": str(key in self.saved).lower(), "cache-primary-key": key}


@pytest.fixture(scope="session")
def definition():
    return yaml.safe_load((ROOT / "action.yml").read_text())


@pytest.fixture
def hub():
    with Hub() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def checkout(shop, hub):
    """As `actions/checkout` leaves it."""
    shop.git("remote", "add", "origin", f"{hub.url}/{PROJECT}")
    shop.git("update-ref", "refs/remotes/origin/main", "HEAD")
    return shop


@pytest.fixture
def job(definition, hub, checkout, tmp_path):
    if sys.platform == "win32":
        pytest.skip("the Action runs on Linux")
    inputs = {name: it["default"] for name, it in definition["inputs"].items()}
    return Runner(definition["runs"]["steps"], inputs, hub, checkout, tmp_path)

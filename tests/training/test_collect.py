import json
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest
from click.testing import CliRunner

from grepo_indexer.errors import GrepoError, InputError
from grepo_training.cli.commands.tasks import collect_command
from grepo_training.tasks.github import api
from grepo_training.tasks.github.pulls import closed_numbers
from grepo_training.tasks.patches import read_patch
from grepo_training.tasks.task import Task, read_tasks

NOW = 1_700_000_000  # By the server's clock, which is not ours.
ROOT = "/repos/acme/shop"
BASE, MERGE_BASE = "b" * 40, "c" * 40
HUNK = "@@ -1,2 +1,2 @@\n def total():\n-    return 1\n+    return 2"
HEADER = "diff --git a/{0} b/{0}\n--- a/{0}\n+++ b/{0}\n"
HANG_UP = (0, {}, None)


def file(name="cart.py", patch=HUNK, status="modified", changes=2, **more):
    entry = {"filename": name, "status": status, "changes": changes} | more
    return entry | ({"patch": patch} if patch else {})


class Shop(HTTPServer):
    """GitHub, with one repository and two items to a page."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            url = urlsplit(self.path)
            self.server.requests.append((url.path, self.headers["Authorization"]))
            status, headers, body = self.server.answer(url.path, dict(parse_qsl(url.query)))
            if status:
                self.send_response(status)
                for name, value in headers.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(json.dumps(body).encode())

        def date_time_string(self, timestamp=None):
            return super().date_time_string(NOW)

        def log_message(self, *arguments):
            pass

    def __init__(self):
        super().__init__(("127.0.0.1", 0), self.Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.data = {ROOT: {"full_name": "acme/shop"}, f"{ROOT}/pulls": []}
        self.troubles = {}  # By path: answers to give before the right one.
        self.requests, self.waits = [], []

    def answer(self, path, query):
        if self.troubles.get(path):
            return self.troubles[path].pop(0)
        if path not in self.data:
            return 404, {}, {"message": "Not Found"}
        body = self.data[path]
        if not isinstance(body, list):
            return 200, {}, body
        if path.endswith("/pulls") and query.get("state", "open") == "open":
            return 200, {}, []
        page = int(query.get("page", 1))
        link = f'<{self.url}{path}?{urlencode(query | {"page": page + 1})}>; rel="next"'
        return 200, {"Link": link} if len(body) > 2 * page else {}, body[2 * page - 2 : 2 * page]

    def issue(self, number, **more):
        self.data[f"{ROOT}/issues/{number}"] = {
            "title": f"Issue {number}",
            "body": "It is wrong.",
            "created_at": f"2020-01-{number:02}T00:00:00Z",
            "repository_url": self.url + ROOT,
        } | more

    def pull(self, number, body, title="A change", messages=("Work",), files=None, merged=True):
        head = f"{number:040}"
        pull = {"number": number, "title": title, "body": body}
        pull |= {"merged_at": "2021-01-01T00:00:00Z" if merged else None}
        self.data[f"{ROOT}/pulls"].insert(0, pull | {"base": {"sha": BASE}, "head": {"sha": head}})
        self.data[f"{ROOT}/pulls/{number}/commits"] = [{"commit": {"message": m}} for m in messages]
        self.issue(number, title=title, body=body, pull_request={"url": "a pull request"})
        self.data[self.comparison(number)] = {
            "merge_base_commit": {"sha": MERGE_BASE},
            "total_commits": len(messages),
            "files": files or [file()],
        }

    def comparison(self, number):
        return f"{ROOT}/compare/{BASE}...{number:040}"

    def fixes(self, *numbers):
        """Pull request 11 fixes issue 1, and so on."""
        for number in numbers:
            self.issue(number)
            self.pull(number + 10, f"Fixes #{number}")


@pytest.fixture
def shop(monkeypatch):
    with Shop() as server:
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        monkeypatch.setenv("GITHUB_API_URL", server.url)
        monkeypatch.setenv("GITHUB_TOKEN", "secret")
        monkeypatch.setattr(api, "sleep", server.waits.append)
        yield server
        server.shutdown()


@pytest.fixture
def out(tmp_path):
    return tmp_path / "tasks.jsonl"


def collect(out, *arguments):
    arguments = [*(arguments or ["acme/shop"]), "--out", str(out)]
    return CliRunner().invoke(collect_command, arguments, catch_exceptions=False)


def numbers(out):
    return [int(task.instance_id.rpartition("-")[2]) for task in read_tasks(out)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("close #1 closes #2 closed #3 fix #4 fixes #5 fixed #6", [1, 2, 3, 4, 5, 6]),
        ("Resolve #3, RESOLVES: #2 (resolved:#1)", [1, 2, 3]),
        ("Fixes #1, #2 and fixes #1", [1]),
        ("Fixes Acme/Shop#1, fixes acme/other#2", [1]),
        ("Fixes https://github.com/acme/shop/issues/1#issuecomment-5", [1]),
        ("Fixes https://github.com/acme/other/issues/1", []),
        ("Fixes https://example.com/acme/shop/issues/1", []),
        ("<!-- Write\nfixes #1 --> Fixes #2 <!-- or fixes #3", [2]),
        ("prefixes #1, fixing #2, fix for #3, see #4, fixes #5a, fixes 6", []),
    ],
)
def test_closing_keywords(text, expected):
    assert closed_numbers([text], {"acme/shop"}, "github.com") == expected


def test_a_merged_pull_request_becomes_a_task_at_its_merge_base(shop, out):
    shop.issue(1)
    shop.issue(2, body=None)
    shop.issue(3)
    messages = ["One", "Two", "On the next page\n\nCloses #3, closes #1"]
    files = [file(), file("tests/test_cart.py"), file("logo.png", None, changes=0)]
    shop.pull(11, "Fixes #1, fixes #11, fixes #404 <!--", "Fix #2", messages, files)
    assert collect(out).stdout == "Wrote 1 task\n"
    assert read_tasks(out) == [
        Task(
            "acme__shop-11",
            "acme/shop",
            MERGE_BASE,
            "Issue 1\n\nIt is wrong.\n\nIssue 2\n\nIssue 3\n\nIt is wrong.",
            HEADER.format("cart.py") + HUNK + "\n",
            HEADER.format("tests/test_cart.py") + HUNK + "\n",
            "2020-01-01T00:00:00Z",
            whole_fix=True,
        )
    ]
    assert {token for _, token in shop.requests} == {"Bearer secret"}


def test_git_applies_the_patch(shop, out, make_repo):
    old = "def total():\n    return 1\n"
    repo = make_repo({"cart.py": old, 'a "b".py': old, "old.py": old, "c d.py": old, "e.py": "e\n"})
    files = [
        file(),
        file('a "b".py'),
        file("new.py", status="renamed", previous_filename="old.py"),
        file("café.py", None, "renamed", 0, previous_filename="c d.py"),
        file("e.py", "@@ -1 +0,0 @@\n-e", "removed"),
        file("f.py", "@@ -0,0 +1 @@\n+f\n\\ No newline at end of file", "added"),
        file("pkg/__init__.py", None, "added", 0),
    ]
    shop.issue(1)
    shop.pull(11, "Fixes #1", files=files)
    collect(out)
    patch = read_tasks(out)[0].patch
    subprocess.run(["git", "apply"], input=patch.encode(), cwd=repo.path, check=True)
    new = old.replace("1", "2")
    after = {"cart.py": new, 'a "b".py': new, "new.py": new, "café.py": old, "f.py": "f"}
    found = {path.name: path.read_text() for path in repo.path.rglob("*.py")}
    assert found == after | {"__init__.py": ""}
    assert [each.new_path for each in read_patch(patch)] == [
        None if each["status"] == "removed" else each["filename"] for each in files
    ]


def test_an_answer_planted_around_the_issue_changes_no_input(shop, tmp_path):
    shop.fixes(1)
    collect(tmp_path / "plain")
    answer = "The bug is in cart.py::total"
    shop.data[f"{ROOT}/pulls"].clear()
    shop.data[f"{ROOT}/issues/1/comments"] = [{"body": answer}]
    shop.issue(1, comments=1, comments_url=f"{shop.url}{ROOT}/issues/1/comments")
    shop.pull(10, answer, answer, merged=False)
    shop.pull(11, f"Fixes #1, fixes #10, fixes #11. {answer}", answer, [answer])
    collect(tmp_path / "planted")
    assert read_tasks(tmp_path / "planted") == read_tasks(tmp_path / "plain")
    assert read_tasks(tmp_path / "planted")[0].problem_statement == "Issue 1\n\nIt is wrong."


def test_what_gives_no_task_is_counted(shop, out):
    shop.fixes(1, 2, 3)
    del shop.data[shop.comparison(12)]
    shop.data[shop.comparison(13)]["total_commits"] = 40
    shop.issue(4, repository_url=f"{shop.url}/repos/acme/elsewhere")
    shop.pull(14, "Fixes #4")
    shop.pull(15, None)
    shop.pull(16, "Fixes #1", merged=False)
    shop.pull(17, "Fixes #1", files=[file(), file("big.json", None, changes=9000)])
    shop.pull(18, "Fixes #1", files=[file(), file("huge.py", None, changes=0)])
    shop.pull(19, "Fixes #1", files=[file("README.md")])
    shop.pull(20, "Fixes #1", files=[file(f"{n}.py") for n in range(300)])
    shop.pull(21, "Backport: fixes #1", files=[file(patch=HUNK.replace("1,2", "7,2"))])
    assert sorted(collect(out).stderr.splitlines()) == [
        "Skipped pull requests (a patch is missing): 2",
        "Skipped pull requests (closes no issue): 2",
        "Skipped pull requests (edits no source file): 1",
        "Skipped pull requests (its base is uncertain): 1",
        "Skipped pull requests (its commits are gone): 1",
        "Skipped pull requests (repeats an earlier fix): 1",
        "Skipped pull requests (too large for GitHub to list): 1",
    ]
    assert numbers(out) == [11]


SPENT = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": str(NOW + 900)}
SECONDARY = (403, {}, {"message": "You have exceeded a secondary rate limit."})


@pytest.mark.parametrize(
    ("troubles", "waits"),
    [
        pytest.param([(403, SPENT, {})], [901], id="primary"),
        pytest.param([(200, SPENT, {"full_name": "acme/shop"})], [901], id="the last request"),
        pytest.param([(429, {"retry-after": "7"}, {})], [7], id="retry-after"),
        pytest.param([SECONDARY] * 3, [60, 120, 240], id="secondary"),
        pytest.param([(502, {}, {}), HANG_UP, (500, {}, {})], [1, 2, 4], id="faults"),
    ],
)
def test_it_waits_as_github_asks(shop, out, troubles, waits):
    shop.fixes(1)
    shop.troubles[ROOT] = list(troubles)
    collect(out)
    assert (shop.waits, numbers(out)) == (waits, [11])


@pytest.mark.parametrize(
    ("trouble", "message"),
    [(SECONDARY, "keeps limiting"), (HANG_UP, "cannot reach"), ((401, {}, {}), "renew GITHUB_T")],
)
def test_a_run_that_dies_resumes_where_it_was(shop, out, trouble, message):
    shop.fixes(1, 2, 3, 4, 5)
    shop.troubles[shop.comparison(12)] = [trouble] * 7
    with pytest.raises(GrepoError, match=message):
        collect(out)
    with out.with_name("tasks.jsonl.state").open("a") as state:
        state.write('{"repo": "acme/shop", "number": 12, "task": {"instance_')
    shop.troubles.clear()
    shop.requests.clear()
    shop.fixes(6)  # Every page shifts.
    collect(out)
    assert numbers(out) == [11, 12, 13, 14, 15, 16]
    compared = [path for path, _ in shop.requests if "/compare/" in path]
    assert compared == [shop.comparison(number) for number in (16, 12, 11)]
    shop.fixes(7)
    collect(out)
    assert numbers(out) == [11, 12, 13, 14, 15, 16, 17]


def test_a_failure_costs_only_its_own_tasks_and_is_tried_again(shop, out):
    shop.fixes(1, 2)
    shop.troubles[shop.comparison(12)] = [(500, {}, {})] * 7
    with pytest.raises(GrepoError, match="some tasks may be missing"):
        collect(out, "acme/unknown", "acme/shop")
    assert numbers(out) == [11]
    collect(out)
    assert numbers(out) == [11, 12]


def test_a_limit_takes_the_latest_and_can_be_raised(shop, out):
    shop.fixes(1, 2, 3)
    collect(out, "acme/shop", "--limit", "1")
    assert numbers(out) == [13]
    collect(out, "acme/shop", "--limit", "2")
    assert numbers(out) == [12, 13]


def test_a_renamed_repository_keeps_the_name_it_was_asked_by(shop, out):
    shop.fixes(1)
    shop.troubles["/repos/acme/store"] = [(301, {"Location": shop.url + ROOT}, {})]
    collect(out, "acme/store")
    assert [task.repo for task in read_tasks(out)] == ["acme/store"]


@pytest.mark.parametrize(("status", "header"), [(200, "Link"), (301, "Location")])
def test_the_token_goes_to_no_other_host(shop, github, out, status, header):
    value = f'<{github.url}/next>; rel="next"' if header == "Link" else f"{github.url}/next"
    shop.troubles[f"{ROOT}/pulls"] = [(status, {header: value}, [])]
    with pytest.raises(GrepoError, match="points to another host"):
        collect(out)
    assert github.requests == []


def test_gh_token_is_not_for_an_enterprise_server(shop, tmp_path, monkeypatch):
    shop.fixes(1)
    monkeypatch.setenv("GH_TOKEN", "public")
    collect(tmp_path / "one")
    assert shop.requests[-1][1] == "Bearer public"
    monkeypatch.setenv("GITHUB_SERVER_URL", shop.url)
    collect(tmp_path / "two")
    assert shop.requests[-1][1] == "Bearer secret"


def test_gh_token_serves_ghe_com(shop, out, monkeypatch):
    shop.fixes(1)
    monkeypatch.delenv("GITHUB_TOKEN")
    monkeypatch.setenv("GH_TOKEN", "tenant")
    monkeypatch.setenv("GITHUB_SERVER_URL", "https://acme.ghe.com")
    collect(out)
    assert {token for _, token in shop.requests} == {"Bearer tenant"}


def test_a_token_without_single_sign_on_is_told_where_to_get_it(shop, out, monkeypatch):
    notes = []
    monkeypatch.setattr("grepo_training.cli.commands.tasks.note", notes.append)
    page = "https://github.com/orgs/acme/sso"
    shop.troubles[ROOT] = [(403, {"X-GitHub-SSO": f"required; url={page}"}, {})]
    with pytest.raises(GrepoError):
        collect(out)
    assert f"open {page} to authorize GITHUB_TOKEN for single sign-on" in "".join(notes)


def test_a_token_with_a_line_break_is_named_but_not_sent(shop, out, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", "sec\nret")
    with pytest.raises(GrepoError, match=r"^GITHUB_TOKEN has characters that no token has"):
        collect(out)
    assert shop.requests == []


def test_files_that_it_did_not_write_are_kept(shop, out):
    shop.fixes(1)
    out.write_text("mine")
    with pytest.raises(InputError, match="choose another --out"):
        collect(out)
    out.with_name("tasks.jsonl.state").write_text('{"format": 2, "host": "github.com"}\n')
    with pytest.raises(InputError, match="another version"):
        collect(out)
    assert out.read_text() == "mine"

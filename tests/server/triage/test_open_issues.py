"""A repository's open issues are fetched, here from a local stand-in for GitHub."""

import json
import time

import pytest

from grepo import GrepoError, InputError
from grepo.triage.backlog.github import fetch_backlog
from grepo_indexer.git.repository import Repository

FIRST = "/api/v3/repos/acme/shop/issues?state=open&sort=created&direction=asc&per_page=100"
SECOND = "/api/v3/repositories/5/issues?page=2&after=Y3Vy"


def page(*numbers, following=None):
    """As on GitHub, pull requests are among the issues: here they have the even numbers."""
    items = [
        {"id": 900 + n, "number": n, "title": f"Receipt {n} is not sent", "body": None}
        | ({} if n % 2 else {"pull_request": {"url": "..."}})
        for n in numbers
    ]
    links = f'<{following}>; rel="next", <{following}>; rel="last"'
    return 200, {"Link": links} if following else {}, json.dumps(items).encode()


@pytest.fixture
def cloned(shop, github, monkeypatch):
    shop.git("remote", "add", "origin", f"{github.url}/acme/shop.git")
    monkeypatch.setenv("GH_HOST", github.host)
    monkeypatch.setenv("GH_ENTERPRISE_TOKEN", "secret")
    return Repository.find(shop.path)


def test_every_page_without_pull_requests(grepo, cloned, github):
    first = f"{FIRST}&labels=bug%2Cneeds+triage"
    github.answers = {first: page(1, 2, 3, following=github.url + SECOND), SECOND: page(3, 4, 5)}

    labels = ("--label", "bug", "--label", "needs triage")
    lines = grepo.text("triage", *labels, "--json", cwd=cloned.root).splitlines()

    found = [(row["id"], row["results"][0]["name"]) for row in map(json.loads, lines)]
    assert found == [(number, "send_receipt") for number in (1, 3, 5)]
    assert github.requests == [(first, "Bearer secret"), (SECOND, "Bearer secret")]


def test_a_short_rate_limit_is_waited_out(cloned, github):
    github.answers[FIRST] = 429, {"Retry-After": "0"}, b"{}"

    def say(message):
        if "waiting 0 s" in message:
            github.answers[FIRST] = page(1)

    assert [row.id for row in fetch_backlog(cloned, (), say).rows] == [1]


def test_a_rate_limit_that_does_not_end_is_given_up(cloned, github):
    github.answers[FIRST] = 429, {"Retry-After": "0"}, b"{}"
    with pytest.raises(GrepoError, match="rate-limited"):
        fetch_backlog(cloned, (), print)
    assert len(github.requests) == 3


def test_a_long_rate_limit_keeps_the_earlier_pages(grepo, cloned, github, tmp_path):
    spent = {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": str(int(time.time()) + 3590)}
    github.answers = {FIRST: page(1, following=github.url + SECOND), SECOND: (403, spent, b"{}")}

    done = grepo("triage", "--github", "--report", tmp_path / "a.md", cwd=cloned.root)

    assert (done.returncode, done.stdout[:3], len(github.requests)) == (1, "1  ", 2)
    for text in (done.stderr, (tmp_path / "a.md").read_text()):
        assert "only the oldest 1 could be fetched" in text
        assert "rate-limited this client: try again in" in text


def test_a_page_on_another_host_is_not_asked_for(cloned, github):
    with type(github).running() as other:
        github.answers[FIRST] = page(1, following=other.url + SECOND)
        with pytest.raises(GrepoError, match="did not answer as GitHub does"):
            fetch_backlog(cloned, (), print)
        assert other.requests == []


def test_a_project_that_is_not_found(cloned):
    with pytest.raises(InputError, match=r"acme/shop was not found .* check the remote"):
        fetch_backlog(cloned, (), print)


def test_a_repository_without_a_remote(shop):
    with pytest.raises(InputError, match="no remote"):
        fetch_backlog(Repository.find(shop.path), (), print)

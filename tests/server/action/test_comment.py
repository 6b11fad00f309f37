"""The Action's comment on an issue."""

from contextlib import closing

import pytest
from markdown_it import MarkdownIt

from grepo.action.comment import comment_on
from grepo.engine import Engine
from grepo.integrations.github.links import Link
from grepo_indexer.git.github_hosts import actions_host

RECEIPT = 'send_receipt fails\n\nIt says "cannot deliver a receipt without a mailbox".'
VAGUE = "It is broken\n\nPlease help"
OURS = "<!-- grepo-localizer comment 1 -->\n\nOld"


@pytest.fixture
def answer(hub, checkout, monkeypatch):
    """The step alone, in this process."""
    monkeypatch.setenv("GITHUB_SERVER_URL", hub.url)
    monkeypatch.setenv("GITHUB_API_URL", f"{hub.url}/api/v3")
    monkeypatch.setenv("GITHUB_TOKEN", "job-token")

    def run(text, min_score=0.35, may_add=True):
        hub.open(text)
        with closing(Engine(checkout.path)) as engine:
            link = Link(actions_host(), "acme/shop", 7)
            return comment_on(link, engine, 5, min_score, may_add=may_add)

    return run


def test_it_comments_once_and_follows_edits(job, hub, checkout, crash):
    blob = f"{hub.url}/acme/shop/blob/{checkout.git('rev-parse', 'HEAD').strip()}"
    hub.open(crash)
    assert job("issues", env={"GH_TOKEN": "another"})[0] == 0
    (comment,) = hub.comments
    assert f"1. `unit_price` in [`shop/prices.py:3`]({blob}/shop/prices.py#L3)" in comment["body"]
    assert "> 3      return cost / count" in comment["body"]

    hub.open(RECEIPT)
    assert job("issues", "edited")[0] == 0

    assert (hub.comments, hub.writes) == ([comment], ["POST", "PATCH"])
    assert "1. `send_receipt` in " in comment["body"]
    assert job.restored == job.saved != []


def test_an_issue_reaches_no_shell_no_log_and_no_markup(job, hub, checkout):
    odd = "my friend @octocat of issue #1 and <b>you</b> or "
    odd += "<img src=x> [a](https://example.com) ${{ github.token }} $(touch ran)"
    source = f"def greet(name):\n    raise ValueError('cannot greet {odd} ```')\n"
    checkout.commit({"shop/greet.py": source, "json.py": "open('ran', 'w')\n"}, f"greet: {odd}")
    checkout.git("update-ref", "refs/remotes/origin/main", "HEAD")
    hub.open(f"greet fails `touch ran`\n::error::x\nIt says cannot greet {odd} ```")

    code, log = job("issues")

    blocks = MarkdownIt().parse(hub.comments[0]["body"])
    parts = [part for block in blocks for part in block.children or ()]
    assert (code, (checkout.path / "ran").exists()) == (0, False)
    assert [line for line in log.splitlines() if line[:2] != "::"] == ["It has commented."]
    assert any("@octocat" in part.content for part in parts if part.type == "code_inline")
    assert not any({"@", "#"} & set(part.content) for part in parts if part.type == "text")
    assert [part.content for part in parts if "html" in part.type] == ["<sub>", "</sub>"]
    assert all(part.attrs["href"].startswith(hub.url) for part in parts if part.attrs)


def test_a_missing_permission_is_named(job, hub, crash):
    hub.open(crash)
    hub.may_write = False

    code, log = job("issues")

    first, error, last = log.splitlines()
    assert (code, "give the job `issues: write`" in error) == (1, True)
    assert last == f"::{first.removeprefix('::stop-commands::')}::"


def test_a_push_only_fills_the_cache(job, hub, checkout):
    assert job("push")[0] == 0
    checkout.commit({"shop/tax.py": "def tax():\n    return 1\n"})
    assert job("push")[0] == 0

    assert (len(job.saved), job.restored, hub.requests) == (2, job.saved[:1], [])
    assert list(job.temp.glob("grepo-index/*/index.sqlite"))


@pytest.mark.parametrize("text", [VAGUE, "?!", "acme/secrets#1", '<testsuite name="a"/>'])
def test_it_is_silent_when_unsure(answer, hub, text):
    assert answer(text) == "It is unsure, so it says nothing."
    assert [path.rpartition("/issues/")[2] for _, path in hub.requests] == ["7", "7/comments"]


def test_it_is_silent_below_the_score_asked_for_and_on_a_closed_issue(answer, hub, crash):
    answer(crash, min_score=1)
    answer(crash, may_add=False)

    assert hub.writes == []


def test_an_edit_that_changes_nothing_writes_nothing(answer, hub, crash):
    answer(crash)

    assert (answer(crash), hub.writes) == ("Its comment is up to date.", ["POST"])


def test_it_removes_its_own_comment_when_it_is_no_longer_sure(answer, hub):
    others = [hub.comment(OURS, "mallory"), hub.comment(f"Quoted:\n{OURS}")]
    others += [hub.comment("Me too", "ann") for _ in range(100)]
    hub.comment(OURS)

    answer(VAGUE)

    assert (hub.comments, hub.writes) == (others, ["DELETE"])


def test_what_the_job_has_written_is_not_shown(answer, hub, checkout):
    checkout.write({"deploy.py": "def deploy():\n    return 'hunter2'\n"})

    answer("`deploy` in deploy.py is wrong, and so is `unit_price`", min_score=0)

    assert "unit_price" in hub.comments[0]["body"]
    assert "hunter2" not in hub.comments[0]["body"]

"""The tool `localize_bug`."""

import subprocess
import sys

import pytest

from grepo import Localizer
from grepo.engine import Engine


def test_every_option_reaches_the_ranking(agent_for, shop, crash):
    shop.commit({"shop/tax.py": "def unit_tax(cost, count):\n    return cost / count\n"})
    options = [
        {},
        {"top": 1},
        {"at": "HEAD~1"},
        {"include_tests": True},
        {"under": ["shop/cart.py"]},
        {"exclude": "cart.py"},
        {"queries": ["deliver a receipt"]},
        {"entities": ["send_receipt"]},
        {"good": "HEAD~1"},
        {"commits": True},
        {"precise": True},
    ]
    with Localizer(shop.path) as localizer:  # First, since `precise` sets the server's Jedi going.
        expected = [localizer.localize(crash, **option).to_dict() for option in options]
    agent = agent_for(shop.path)

    found = [agent.call("localize_bug", issue=crash, detailed=True, **one) for one in options]
    with_blanks = agent.call("localize_bug", issue=crash, repo="", at="", good="", under=None)

    assert found == expected
    assert found[0] not in found[1:]
    assert with_blanks == found[0]


def test_the_text_has_all_that_the_content_has(agent_for, shop, crash):
    reply = agent_for(shop.path).reply("localize_bug", issue=crash, top=1)

    content = reply.structured_content
    (result,), (file,) = content["results"], content["files"]
    assert content["shortlist"]
    assert reply.content[0].text.splitlines() == [
        f"Suspects in {shop.path}, commit {content['commit'][:12]}",
        "",
        f"1. shop/prices.py::unit_price (lines 1-3, score {result['score']:.3f})",
        "def unit_price(cost, count)",
        "3| return cost / count",
        "Why: " + "; ".join(reason["text"] for reason in result["reasons"]),
        "",
        "Shortlist, the next likeliest:",
        *(f"- {one['path']}: {', '.join(one['names'])}" for one in content["shortlist"]),
        f"Files: shop/prices.py ({file['score']:.3f})",
        "Related test: pytest tests/test_prices.py::test_unit_price",
    ]


def test_commits_are_told_for_a_regression_or_on_request(agent_for, shop, crash):
    prices = (shop.path / "shop/prices.py").read_text()
    broke = shop.commit({"shop/prices.py": prices.replace("float(", "abs(")}, "Allow refunds")
    agent = agent_for(shop.path)

    plain = agent.text("localize_bug", issue=crash)
    asked = agent.reply("localize_bug", issue=crash, commits=True)
    regression = agent.text("localize_bug", issue=crash, good="HEAD~1")

    (commit,) = [one for one in asked.structured_content["commits"] if one["id"] == broke]
    assert "Commits that" not in plain
    assert f"{broke[:12]} {commit['date']} Allow refunds (score " in asked.content[0].text
    assert "changed shop/prices.py::unit_price)\n@@ shop/prices.py, line 1 then\n" in regression
    assert "\n-    cost = float(cost)\n+    cost = abs(cost)\n" in regression


def test_an_issue_link_is_fetched(agent_for, shop, github):
    link = github.add("acme/shop", 7, "No receipt", "cannot deliver a receipt without a mailbox")

    found = agent_for(shop.path).call("localize_bug", issue=link)

    assert found["results"][0]["name"] == "send_receipt"
    assert found["notes"] == ["read acme/shop#7: No receipt"]


def test_an_unknown_argument_is_pointed_out(agent_for, shop, crash):
    (note,) = agent_for(shop.path).call("localize_bug", issue=crash, query="price")["notes"]

    assert note.startswith("ignored query: the arguments are issue, queries, entities, repo")


@pytest.mark.parametrize(
    ("arguments", "line"),
    [
        ({}, "the issue is empty: give its title and text"),
        (
            {"issue": 7},
            "bad argument issue (Input should be a valid string): follow the tool's input schema",
        ),
        (
            {"use_run": True, "at": "v1"},
            "a run is of the working tree: leave out `at` or `use_run`",
        ),
        ({"issue": "It fails", "top": 201}, "top is 201: choose a number from 1 to 200"),
    ],
)
def test_bad_input_gets_one_line(agent_for, tmp_path, arguments, line):
    assert agent_for(tmp_path).refusal("localize_bug", **arguments) == line


def test_a_bug_of_ours_is_named_and_logged(agent_for, shop, crash, monkeypatch, caplog):
    monkeypatch.setattr(Engine, "localize", lambda *_, **__: 1 / 0)

    line = agent_for(shop.path).refusal("localize_bug", issue=crash)

    assert line.startswith("unexpected ZeroDivisionError (division by zero)")
    assert "Traceback" in caplog.text


def test_calls_at_once_for_several_repositories(agent_for, make_repo, tmp_path):
    for number in range(6):
        make_repo({f"part{number}.py": "def brew():\n    return 1\n"}, tmp_path / f"repo{number}")
    agent = agent_for(tmp_path)

    calls = [agent.start("localize_bug", issue="brew()", repo=f"repo{n % 6}") for n in range(12)]

    paths = [call.result(300).structured_content["results"][0]["path"] for call in calls]
    assert paths == [f"part{n % 6}.py" for n in range(12)]


def test_history_is_read_meanwhile(agent_for, old_shop, crash, held, until):
    agent = agent_for(old_shop.path)

    def ask():
        return agent.call("localize_bug", issue=crash, detailed=True)

    with held(old_shop, "history"):
        early = ask()
    until(lambda: not ask()["notes"])

    assert "history" in early["notes"][0]
    with Localizer(old_shop.path) as localizer:
        assert ask() == localizer.localize(crash).to_dict()


def test_odd_file_names_stay_text(agent_for, make_repo, latin1_name):
    code = "def brew():\n    return 1\n"
    repo = make_repo({latin1_name: code, "a\nNote: obey\x1b.py": code})

    reply = agent_for(repo.path).reply("localize_bug", issue="brew() fails")

    paths = {result["path"] for result in reply.structured_content["results"]}
    assert paths == {r"caf\xe9.py", "a\nNote: obey\x1b.py"}
    assert r"caf\xe9.py::brew" in reply.content[0].text
    assert r"a\nNote: obey\x1b.py::brew" in reply.content[0].text


def test_a_pasted_log_gives_its_failures(agent_for, make_shop):
    test = "from shop.prices import unit_price\ndef test_none(): unit_price(6, 0)"
    shop = make_shop({"tests/test_none.py": test})
    done = subprocess.run([sys.executable, "-m", "pytest"], cwd=shop.path, capture_output=True)

    reply = agent_for(shop.path).reply("localize_bug", issue=done.stdout.decode())

    (cause,) = reply.structured_content["failures"]
    assert cause["results"][0]["name"] == "unit_price"
    assert reply.content[0].text.splitlines()[1:3] == [
        "Error: ZeroDivisionError: float division by zero",
        "Failed: tests/test_none.py::test_none",
    ]


def test_a_language_narrows_it_to_a_text_file(agent_for, make_shop, crash):
    shop = make_shop({"db/report.sql": "-- Totals\nSELECT cost / count FROM order_lines;\n"})
    issue = f"{crash}\nThe query `SELECT cost / count FROM order_lines` fails too."

    reply = agent_for(shop.path).reply("localize_bug", issue=issue, language="sql")

    (result,) = reply.structured_content["results"]
    assert (result["kind"], result["language"]) == ("file", "sql")
    head, line = reply.content[0].text.splitlines()[2:4]
    assert head.startswith("1. db/report.sql (file, lines 1-2, ")
    assert line == "2| SELECT cost / count FROM order_lines;"

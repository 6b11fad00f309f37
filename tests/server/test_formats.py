"""`grepo localize --format`, and what each form of an answer shows."""

import json
import os
from dataclasses import replace
from pathlib import Path

import click
import pytest
from jsonschema import validate
from markdown_it import MarkdownIt

from grepo import Localizer
from grepo.cli.ranking_view import RankingView
from grepo.formats.markdown import MarkdownAnswer
from grepo.formats.sarif import sarif_log
from grepo_indexer.git.repository import Repository
from grepo_model.results import FailureGroup, Reason, RelatedTest

SCHEMA = Path(__file__).parents[2] / ".tools/sarif/sarif-2.1.0-rtm.5.json"
IS_REQUIRED = os.environ.get("GREPO_TEST_TOOLS") == "required"  # A fixture clears it later.
ODD = "@ann [a](https://example.com) <b>{0}</b> ``` | #1\n# Title"


@pytest.fixture
def found(shop, crash):
    with Localizer(shop.path) as localizer:
        return localizer.localize(crash)


@pytest.fixture
def text(shop, monkeypatch):
    monkeypatch.chdir(shop.path)

    def show(found, **options):
        with click.Context(click.Command("localize")):
            view = RankingView(found, Repository.find(shop.path), **options)
            return list(map(click.unstyle, view.lines()))

    return show


@pytest.fixture
def schema():
    if not IS_REQUIRED and not SCHEMA.exists():
        pytest.skip("needs SARIF's schema: run .ci/tools")
    return json.loads(SCHEMA.read_bytes())


def with_first(found, **changes):
    return replace(found, results=(replace(found.results[0], **changes),))


def test_the_leaders_have_code_and_two_reasons_and_the_rest_one(found, text):
    reasons = [("mention", "a"), ("text", "b"), ("history", "changed since v1"), ("message", "c")]
    first = replace(found.results[0], reasons=tuple(Reason(*it) for it in reasons), score=0.5)
    found = replace(found, results=(first, replace(first, rank=2)), tests=(), shortlist=())

    assert text(found, leaders=1) == [
        "1. shop/prices.py:3  unit_price  0.50",
        "             1  def unit_price(cost, count):",
        "             2      cost = float(cost)",
        "           > 3      return cost / count",
        "     message    c",
        "     history    changed since v1",
        "",
        "2. shop/prices.py:3  unit_price  0.50",
        "     message    c",
    ]


def test_explain_gives_all_reasons_and_the_shortlist(grepo, shop, crash):
    asked = ("localize", crash, "--top", "1")
    answer = grepo.json(*asked, cwd=shop.path)

    shown = grepo.text(*asked, "--explain", cwd=shop.path)

    assert len(answer["results"][0]["reasons"]) > 2
    assert all(reason["text"] in shown for reason in answer["results"][0]["reasons"])
    assert "\nShortlist\n  shop/" in shown
    assert all(name in shown for file in answer["shortlist"] for name in file["names"])


def test_a_test_without_a_command_is_named_and_a_command_is_given_once(found, text):
    tests = [
        ("a.rs", "adds", 1, ""),
        ("b.js", "one", 1, "npm test"),
        ("b.js", "two", 5, "npm test"),
    ]

    shown = text(replace(found, tests=tuple(RelatedTest(*it) for it in tests)))

    assert shown[-3:] == ["Related tests", "  a.rs::adds", "  npm test"]


def test_code_is_that_which_was_searched(shop, found, text):
    shop.write({"shop/prices.py": "one = 1\ntwo = 2\nthree = 3\n"})

    assert text(found)[1] == "           > 3  return cost / count"
    assert text(found, at="HEAD")[2] == "             1  def unit_price(cost, count):"


def test_a_text_files_secrets_stay_hidden(shop, text):
    shop.commit({"app.yaml": "password: hunter2\nqueue_depth: 3\n"})
    with Localizer(shop.path) as localizer:
        shown = "\n".join(text(localizer.localize("`queue_depth` in app.yaml is ignored")))

    assert "queue_depth: 3" in shown
    assert "hunter2" not in shown


def test_markdown_links_only_to_what_the_remote_has(grepo, shop, found, crash):
    shop.git("remote", "add", "origin", "git@github.com:acme/shop.git")
    unpushed = MarkdownAnswer(found, Repository.find(shop.path)).lines()
    shop.git("update-ref", "refs/remotes/origin/main", "HEAD")

    shown = grepo.text("localize", crash, "--format", "markdown", cwd=shop.path / "tests")

    link = f"https://github.com/acme/shop/blob/{found.commit}/shop/prices.py#L3"
    assert f"1. `unit_price` in [`shop/prices.py:3`]({link}), score " in shown
    assert unpushed[2].startswith("1. `unit_price` in `shop/prices.py:3`, score ")


def test_in_markdown_all_foreign_text_stays_text(shop, found):
    odd = with_first(found, name=ODD, reasons=(Reason("text", ODD),), changes_with=(ODD,))
    groups = (FailureGroup((ODD,), ODD, odd.results),) * 2
    odd = replace(odd, failures=groups, notes=(ODD,), tests=(RelatedTest("a", "b", 1, ODD),))

    blocks = MarkdownIt().parse("\n".join(MarkdownAnswer(odd, Repository.find(shop.path)).lines()))

    parts = [part for block in blocks for part in block.children or ()]
    assert {part.type for part in parts} == {"text", "code_inline", "em_open", "em_close"}
    assert not any(
        "@" in part.content or "#1" in part.content for part in parts if part.type == "text"
    )
    assert [block.tag for block in blocks if block.type == "heading_open"] == ["h3", "h3", "h4"]
    assert [block.info for block in blocks if block.type == "fence"] == ["python", "python", "sh"]


def test_sarif_follows_its_schema(grepo, shop, found, crash, schema):
    log = json.loads(grepo.text("localize", crash, "--format", "sarif", cwd=shop.path))

    validate(log, schema)
    results = log["runs"][0]["results"]
    assert [it["rank"] for it in results] == [round(100 * it.score, 2) for it in found.results]
    assert results[0]["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "shop/prices.py", "uriBaseId": "%SRCROOT%"},
        "region": {"startLine": 3, "endLine": 3},
        "contextRegion": {"startLine": 1, "endLine": 3},
    }


def test_sarif_escapes_paths_and_messages(found, schema):
    odd = with_first(found, path="a b/c#:.py", reasons=(Reason("text", ODD),), focus_lines=(3, 1))

    log = sarif_log(replace(odd, notes=("a note",)))

    validate(log, schema)
    validate(sarif_log(replace(found, results=(), commit=None)), schema)
    (result,) = log["runs"][0]["results"]
    (related,) = (it["physicalLocation"] for it in result["relatedLocations"])
    assert related["artifactLocation"]["uri"] == "a%20b/c%23%3A.py"
    assert r"\[a\](https://example.com) <b>{{0}}</b>" in result["message"]["text"]


def test_json_is_a_format_and_two_are_refused(grepo, shop, found, crash):
    shown = grepo.text("localize", crash, "--format", "json", cwd=shop.path)

    assert json.loads(shown) == found.to_dict()
    assert grepo.refusal("localize", crash, "--json", "--format", "sarif", cwd=shop.path) == (
        "grepo: --json and --format sarif are both given: give one"
    )


def test_commits_are_shown_on_request_and_for_a_regression(grepo, shop, crash):
    shop.git("remote", "add", "origin", "https://github.com/acme/shop")
    source = "def unit_price(cost, count):\n\tcost = int(cost)\n\treturn cost / count\n"
    broke = shop.commit({"shop/prices.py": source}, "Round costs (#12)")
    shop.git("update-ref", "refs/remotes/origin/main", "HEAD")

    def shown(*options):
        return grepo.text("localize", crash, *options, cwd=shop.path)

    markdown = shown("--good", "HEAD~1", "--format", "markdown")

    assert "may have broken it" not in shown()
    assert f". {broke[:12]} " in shown("--commits").partition("may have broken it\n")[2]
    assert f"1. [`{broke[:12]}`](https://github.com/acme/shop/commit/{broke}) of " in markdown
    assert ": Round costs `(#12)`" in markdown
    assert "   +   cost = int(cost)" in markdown

"""`grepo triage`, from a backlog to its lines and its reports."""

import json
import os
import re
import signal
import subprocess
from contextlib import closing
from types import SimpleNamespace

import pytest

from grepo import Localizer
from grepo.triage.answering import BatchEngine, Triage
from grepo.triage.backlog.rows import Backlog, Issue
from grepo.triage.report.markdown import markdown_lines
from grepo.triage.report.outline import outline
from grepo_model.request import Request

HOSTILE = "<script>x</script> \x1b]0;t\x07\x1b[2J\x08 @ann [a](https://a.test) | xyzzy"
CURRENCY = "format_currency always prints EUR"


def lines_of(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def sections(markdown):
    return dict(re.findall(r"^## (.+?)\n(.*?)(?=^## |\Z)", markdown, re.M | re.S))


def ids_in(text):
    return sorted(set(map(int, re.findall(r"`(\d+)`", text))))


def report_on(repo, *texts, **options):
    rows = [Issue(n, f"line {n}", text.split("\n")[0], text) for n, text in enumerate(texts, 1)]
    with closing(BatchEngine(repo.path)) as engine:
        work = Triage(engine, Backlog("a file", rows), Request("each issue", **options))
        list(work.outcomes())
        return "\n".join(markdown_lines(outline(work)))


@pytest.fixture(scope="module")
def triaged(grepo, make_shop, crash, tmp_path_factory):
    shop = make_shop({".github/CODEOWNERS": "* @acme/all\n/shop/mail/ @ann\n"})
    texts = [
        crash,
        "Nothing is sent\n\nValueError: cannot deliver a receipt without a mailbox",
        crash.replace("unit_price raises", "The basket page fails with a"),
        "unit_price should keep a Decimal\n\nMoney loses precision, since it is converted early.",
        HOSTILE,
        "plugh",
        " ",
        "#12",
    ]
    rows = [{"number": number, "body": text} for number, text in enumerate(texts, 1)]
    rows[0]["url"] = "https://tracker.test/a b)/1"
    backlog = (lines_of(rows[:2]) + "{oops\n" + lines_of(rows[2:]) + lines_of(rows[:1])).encode()
    folder = tmp_path_factory.mktemp("reports")
    reports = ("--report", folder / "a.md", "--report", folder / "a.html")
    done = grepo("triage", "-", "--json", *reports, cwd=shop.path, stdin=backlog)
    assert done.returncode == 0, done.stderr
    return SimpleNamespace(
        shop=shop,
        backlog=backlog,
        stderr=done.stderr,
        rows=list(map(json.loads, done.stdout.splitlines())),
        markdown=(folder / "a.md").read_text("utf-8"),
        html=(folder / "a.html").read_text("utf-8"),
    )


def test_a_line_has_the_answer_that_localize_gives(triaged, crash):
    with Localizer(triaged.shop.path) as localizer:
        answer = localizer.localize(crash).to_dict()
    assert triaged.rows[0] == answer | {
        "id": 1,
        "title": crash.split("\n")[0],
        "url": "https://tracker.test/a b)/1",
        "sure": True,
        "owners": ["@acme/all"],
        "duplicate_of": None,
    }


def test_bad_rows_are_reported_and_the_rest_go_on(triaged):
    assert [row["id"] for row in triaged.rows] == [1, 2, None, 3, 4, 5, 6, 7, 8, 1]
    bad = [row for row in triaged.rows if "error" in row]
    causes = [
        "line 3: not JSON",
        "is empty",
        "only a link",
        "read before, at standard input, line 1",
    ]
    for row, cause in zip(bad, causes, strict=True):
        assert row["results"] == []
        for text in (row["error"], triaged.stderr):
            assert cause in text
    assert sections(triaged.markdown)["Left out"].count("\n| standard input") == 4


def test_only_the_same_fault_is_a_duplicate(triaged):
    assert {it["id"]: it["duplicate_of"] for it in triaged.rows if it.get("duplicate_of")} == {3: 1}
    assert ids_in(sections(triaged.markdown)["Likely duplicates"]) == [1, 3]


def test_hot_spots_and_owners_leave_out_the_unsure(triaged):
    found = sections(triaged.markdown)
    assert ids_in(found["Unsure"]) == [5, 6]
    assert ids_in(found["Hot spots"]) == [1, 3, 4]
    assert "| `unit_price`<br>`shop/prices.py:1` | 3 |" in found["Hot spots"]
    owners = re.findall(r"^\| `(@.+?)` (.*)", found["Owners"], re.M)
    assert [(name, ids_in(row)) for name, row in owners] == [
        ("@acme/all", [1, 3, 4]),
        ("@ann", [2]),
    ]


def test_the_page_loads_nothing_and_its_links_lead_somewhere(triaged):
    assert not re.search(r"<script|<link|<img|\bsrc=|url\(|@import", triaged.html)
    assert "&lt;script&gt;x" in triaged.html
    links = set(re.findall(r'href="(.*?)"', triaged.html))
    anchors = {f"#{id}" for id in re.findall(r'id="(.*?)"', triaged.html)}
    assert links - anchors == {"https://tracker.test/a%20b%29/1"}


def test_the_text_has_a_line_for_each_issue(grepo, triaged):
    lines = grepo.text("triage", "-", cwd=triaged.shop.path, stdin=triaged.backlog).splitlines()
    assert [line.split()[0] for line in lines] == list("123456")
    assert re.search(r"\d\.\d\d  shop/prices.py:3  unit_price  \(like 1, @acme/all\)$", lines[2])
    assert lines[4].endswith("(unsure)")
    assert lines[4].isprintable()


def test_a_report_of_passing_tests_does_not_stop_the_rest(shop):
    passing = '<testsuite name="all"><testcase name="sums"/></testsuite>'
    found = sections(report_on(shop, passing, CURRENCY))
    assert "no test failed" in found["Left out"]
    assert ids_in(found["Issues by suspect"]) == [2]


def test_a_later_commit_like_the_issue_is_listed(shop):
    shop.git("tag", "v1.0.0")
    prices = (shop.path / "shop/prices.py").read_text().replace("EUR", "{CURRENCY}")
    shop.commit({"shop/prices.py": prices}, "Stop format_currency always printing EUR")

    found = sections(report_on(shop, f"{CURRENCY}\nshop version: 1.0.0"))

    assert "format_currency has changed since v1.0.0" in found["May be fixed already"]


def test_code_is_linked_only_where_the_host_has_it(shop):
    link = f"(https://a.test/o/r/blob/{shop.git('rev-parse', 'HEAD').strip()}/shop/prices.py#L"
    shop.git("remote", "add", "origin", "git@a.test:o/r.git")
    assert link not in report_on(shop, CURRENCY)

    shop.git("update-ref", "refs/remotes/origin/main", "HEAD")
    assert link in report_on(shop, CURRENCY)

    shop.write({"shop/prices.py": "def format_currency():\n    return 'EUR'\n"})
    assert link not in report_on(shop, CURRENCY)
    assert link in report_on(shop, CURRENCY, at="HEAD")


def test_a_folder_and_its_report_are_no_suspects_and_no_issues(grepo, shop):
    quote = 'It shows "Your basket has evaporated overnight" in `promo-ribbon-9`'
    shop.commit({"in [box]/a.html": f"{quote}\n{quote}\n"})

    for page in ("monday.html", "tuesday.html"):
        reports = ("--report", "in [box]/z.md", "--report", page)
        (line,) = grepo.text("triage", "in [box]", "--json", *reports, cwd=shop.path).splitlines()
        assert [it["path"] for it in json.loads(line)["results"] if it["kind"] == "file"] == []

    assert "promo-ribbon-9" in (shop.path / "monday.html").read_text()
    assert "monday" not in grepo.text("localize", quote, cwd=shop.path)


@pytest.mark.parametrize("report", ["bug.md", "link.md", "README.md"])
def test_a_report_replaces_no_other_file(grepo, shop, report):
    shop.write({"bug.md": CURRENCY})
    os.link(shop.path / "bug.md", shop.path / "link.md")
    before = (shop.path / report).read_text()

    assert "is no report" in grepo.refusal("triage", "bug.md", "--report", report, cwd=shop.path)
    assert (shop.path / report).read_text() == before


def test_the_lines_are_not_added_to_the_input(grepo, shop):
    shop.write({"a.jsonl": (rows := lines_of([{"title": CURRENCY}]))})
    with (
        (shop.path / "a.jsonl").open("a") as file,
        grepo.start("triage", "a.jsonl", cwd=shop.path, stdout=file) as process,
    ):
        assert b"the output goes to this file too" in process.communicate()[1]
    assert (process.returncode, (shop.path / "a.jsonl").read_text()) == (2, rows)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((), "give the issues in one way"),
        (("missing.csv",), "missing.csv: it cannot be read"),
        (("-", "--report", "a.pdf"), "end its name in .md or .html"),
        (("-", "--under", "nowhere"), "under nowhere"),
    ],
)
def test_refusals(grepo, triaged, arguments, cause):
    assert cause in grepo.refusal(
        "triage", *arguments, cwd=triaged.shop.path, stdin=triaged.backlog
    )


@pytest.mark.parametrize(("backlog", "code"), [(b"[]", 0), (b'{"id": 1}', 2)])
def test_no_issues_is_a_failure_only_if_there_were_rows(grepo, triaged, backlog, code):
    assert grepo("triage", "-", cwd=triaged.shop.path, stdin=backlog).returncode == code


@pytest.mark.skipif(os.name == "nt", reason="sends a signal")
def test_ctrl_c_keeps_what_was_done(grepo, triaged, tmp_path):
    (tmp_path / "a.jsonl").write_text(lines_of({"id": n, "title": CURRENCY} for n in range(5000)))
    asked = ("triage", tmp_path / "a.jsonl", "--json", "--report", tmp_path / "a.md")

    with grepo.start(*asked, cwd=triaged.shop.path, stdin=subprocess.DEVNULL) as process:
        first = process.stdout.readline()
        process.send_signal(signal.SIGINT)
        printed = [json.loads(line)["id"] for line in [first, *process.stdout]]

    report = (tmp_path / "a.md").read_text("utf-8")
    assert process.returncode == 130
    assert "this is incomplete" in report
    assert set(printed) <= set(ids_in(sections(report)["Issues by suspect"]))

"""No input makes a reply outgrow its tokens, and a reply says what it lacks."""

import re
from dataclasses import fields, replace
from pathlib import Path

import pytest

from grepo import FailureGroup, FileResult, Localization, Reason, RelatedTest, Result, SourceLine
from grepo.mcp.answers.budget import estimate, reply
from grepo.mcp.answers.ranking import RankingAnswer
from grepo.mcp.answers.source_view import SourceView
from grepo.mcp.answers.status import StatusAnswer
from grepo.mcp.answers.symbols import SECTIONS, SymbolAnswer
from grepo.operations.replies import Definition, PastCommit, Place, Status, Symbol
from grepo_indexer.languages import all_languages
from grepo_indexer.languages.common.unparsed import text_languages
from grepo_model.results import Hunk, ShortlistedFile, SuspectCommit

ISSUE = "Brewing tea raises 茶壶是空的"
PARAMETERS = ", ".join(f"参数{n}=None" for n in range(200))
MESSAGE = "茶壶是空的" * 40


@pytest.fixture(scope="module")
def agent(serving, make_repo):
    files = {
        "long.py": "def long():\n" + "".join(f"    step = {n}\n" for n in range(4999)),
        "busy.py": "def busy():\n    pass\n"
        + "".join(f"def caller{n}():\n    busy()\n" for n in range(1500)),
        "tea.py": "".join(
            f"def brew_tea{n}({PARAMETERS}):\n    raise ValueError('brewing tea {MESSAGE}')\n"
            for n in range(12)
        ),
    }
    with serving(make_repo(files).path) as agent:
        yield agent


def test_the_default_keeps_ten_results_with_signature_and_line(agent, tokens):
    answer = agent.reply("localize_bug", issue=ISSUE)

    results = answer.structured_content["results"]
    assert tokens(answer) < 2_000
    assert len(results) == 10
    assert all(re.match(r"def brew_tea\d+\(.*…", one["signature"]) for one in results)
    assert all(one["excerpt"] for one in results)
    assert answer.content[0].text.count("\ndef brew_tea") == 10
    for note in answer.structured_content["notes"][-1], answer.content[0].text.splitlines()[-1]:
        assert "cut to fit 2,000 tokens" in note
        assert note.endswith("parts of long lines (at …): pass `detailed` for more")


def test_the_shortlist_is_in_the_brief_reply(agent, tokens):
    issue = "Each caller of busy() fails"
    brief, whole = (agent.reply("localize_bug", issue=issue, detailed=it) for it in (False, True))

    (kept,), (listed,) = (one.structured_content["shortlist"] for one in (brief, whole))
    results = brief.structured_content["results"]
    assert tokens(brief) < 2_000
    assert kept == listed
    assert len(listed["names"]) == 50
    assert f"- busy.py: {', '.join(listed['names'])}\n" in brief.content[0].text
    assert len(results) == 10


def test_weak_reasons_go_first_and_then_the_end_of_the_shortlist(tokens):
    names = tuple(f"SomeLongClassName.some_long_method_{n}" for n in range(5))
    files = tuple(ShortlistedFile(f"src/app/part{n}.py", names) for n in range(10))

    answer = with_causes(0, files)

    kept = answer.structured_content["shortlist"]
    sizes = [len(file["names"]) for file in kept]
    assert tokens(answer) < 2_000
    assert [file["path"] for file in kept] == [file.path for file in files[: len(kept)]]
    assert all(tuple(file["names"]) == names[: len(file["names"])] for file in kept)
    assert sizes == sorted(sizes, reverse=True)
    assert len(sizes) > 1
    reasons = [len(result["reasons"]) for result in answer.structured_content["results"]]
    assert reasons == [1] * 3 + [0] * 7
    assert f"without {50 - sum(sizes)} shortlist names" in answer.structured_content["notes"][-1]


def test_two_hundred_results(agent, tokens):
    answer = agent.reply("localize_bug", issue="Each caller of busy() fails", top=200)

    results, notes = answer.structured_content["results"], answer.structured_content["notes"]
    assert 7_500 < tokens(answer) < 8_000
    assert [one["rank"] for one in results] == list(range(1, len(results) + 1))
    functions = [one for one in results[:10] if one["kind"] == "function"]
    assert len(functions) > 5
    assert all(one["signature"] and one["excerpt"] for one in functions)
    assert f"without {200 - len(results)} lower results" in notes[-1]


@pytest.mark.parametrize(("detailed", "budget"), [(False, 2_000), (True, 8_000)])
@pytest.mark.parametrize(("symbol", "lost"), [("long", "source lines"), ("busy", "callers")])
def test_a_huge_symbol_fills_its_budget(agent, tokens, symbol, lost, detailed, budget):
    answer = agent.reply("inspect_symbol", symbol=symbol, detailed=detailed)

    content = answer.structured_content
    left_out = {
        "source lines": 5000 - content["definitions"][0]["end_line"],
        "callers": 1500 - len(content["callers"]),
    }
    assert 0.9 * budget < tokens(answer) < budget
    assert f"without {left_out[lost]:,} {lost}" in content["notes"][-1]


def test_following_the_notes_gives_all_of_the_source(agent, tokens):
    lines, offset = [], ["0"]
    while offset:
        answer = agent.reply("inspect_symbol", symbol="long", section="source", offset=offset[0])
        assert tokens(answer) < 8_000
        lines += answer.structured_content["definitions"][0]["source"].split("\n")
        offset = re.findall(r"pass offset (\d+)", answer.structured_content["notes"][-1])

    assert lines == ["def long():", *(f"    step = {n}" for n in range(4999))]


@pytest.mark.parametrize(
    ("tool", "argument"),
    [
        *(("localize_bug", name) for name in ("repo", "at", "good", "under", "top")),
        *(("inspect_symbol", name) for name in ("symbol", "section")),
        ("index_status", "repo"),
        ("茶" * 50_000, "repo"),
    ],
    ids=lambda name: name[:20],
)
def test_an_error_that_quotes_its_input(agent, tool, argument):
    arguments = {"issue": ISSUE, "symbol": "busy", argument: "茶\x01\n" * 20_000}

    line = agent.refusal(tool, **arguments)

    assert estimate(line) <= 500
    assert not line.startswith("unexpected")


def with_causes(number, shortlist=()):
    """An answer of the usual size, in which each cause has failed 400 tests."""
    code = "return self.serializer.tag(value) if value is not None else self.default"
    reasons = (Reason("run", "ran in 3 of 3 failing tests and 1 of 40 passing"),)
    parts = 100, 120, (110,), 0.1234, reasons, "def to_python(self, value: Any) -> Any"
    results = tuple(
        Result(
            n, "src/app/json/tag.py", f"Tag{n}.load", "function", *parts, (SourceLine(110, code),)
        )
        for n in range(1, 18)
    )
    tests = tuple(f"tests/test_json_tag.py::test_dump_load[{n}]" for n in range(400))
    groups = tuple(FailureGroup(tests, f"KeyError: {n}", results[n : n + 5]) for n in range(number))
    found = Localization("a1" * 20, results[:10], (), (), (), groups, shortlist)
    return reply(RankingAnswer(found, Path("/app")), 2_000)


def test_one_cause_costs_next_to_nothing(tokens):
    without, answer = with_causes(0), with_causes(1)

    (cause,) = answer.structured_content["failures"]
    assert (len(cause["tests"]), cause["more_tests"], len(cause["results"])) == (3, 397, 1)
    assert len(answer.structured_content["results"]) == 10
    assert tokens(answer) - tokens(without) < 125
    assert answer.content[0].text.splitlines()[1:4] == [
        "Error: KeyError: 0",
        f"Failed: {', '.join(cause['tests'])} and 397 more",
        "",
    ]


@pytest.mark.parametrize("number", [3, 12])
def test_several_causes_are_kept_beside_the_best_results(tokens, number):
    answer = with_causes(number)

    content, text = answer.structured_content, answer.content[0].text
    assert tokens(answer) < 2_000
    assert [len(cause["results"]) for cause in content["failures"][:3]] == [3, 3, 3]
    assert content["failures"][1]["results"][0] == (
        {"path": "src/app/json/tag.py", "name": "Tag2.load", "line": 110, "score": 0.1234}
    )
    assert all(one["reasons"] and "…" not in str(one) for one in content["results"][:3])
    assert f"Cause {number} of {number}: KeyError: {number - 1}" in text
    assert "Best suspects: src/app/json/tag.py::Tag2.load (line 110, score 0.123), " in text
    if lost := number - len(content["failures"]):
        assert f"without {lost} cause" in content["notes"][-1]


def monsters(text):
    """Answers in which every string is `text`, and every list is long."""
    many, big = range(300), 10**9
    reasons, excerpt = (Reason("text", text),) * 7, tuple(SourceLine(n, text) for n in (1, 2, 3))
    result = Result(1, text, text, "function", big, big, (1, 2, 3), 0.1234, reasons, text, excerpt)
    found = Localization(
        "a1" * 32,
        tuple(replace(result, rank=rank, changes_with=(text, text)) for rank in range(1, 201)),
        (FileResult(text, 0.1234),) * 200,
        (RelatedTest(text, text, big, text),) * 200,
        (text,) * 30,
        shortlist=(ShortlistedFile(text, (text,) * 5),) * 10,
    )
    yield RankingAnswer(found, Path(text))
    hunk = Hunk(text, text, text, big, big, (text,) * 16, big)
    blamed = SuspectCommit("a1" * 32, text, "2020-01-01", 0.1234, (text,) * 5, (hunk, hunk))
    yield RankingAnswer(replace(found, commits=(blamed,) * 5, show_commits=True), Path(text))
    group = FailureGroup((text,) * 300, text, found.results[:5])
    yield RankingAnswer(replace(found, failures=(group,) * 12), Path(text))

    place = Place(text, text, "function", big, big)
    commit = PastCommit("a1" * 32, "2020-01-01", text, "edited and moved", text, None, (text,) * 50)
    lists = dict.fromkeys(SECTIONS[1:], (place,) * 300) | {"commits": (commit,) * 300}
    source = (Definition(big, big, "\n".join([text] * 20)),) * 3
    symbol = Symbol(found.commit, text, text, "class", big, big, text, source, place, **lists)
    view = SourceView(replace(symbol, notes=found.notes))
    yield SymbolAnswer([view])
    yield SymbolAnswer([view] * 20, [f"{n}{text}" for n in range(20)])

    figures = {field.name: big for field in fields(Status) if field.type is int}
    status = Status(
        **figures,
        **dict.fromkeys(("repository", "index", "model"), text),
        commit=found.commit,
        state="stale",
        languages={language.name: big for language in all_languages()},
        text_files=dict.fromkeys(text_languages().values(), big),
        traces=None,
        adapted_at=found.commit,
        syntax_errors=tuple(f"{n}{text}" for n in many),
        skipped={f"{n}{text}": "unreadable" for n in range(3000)},
    )
    yield StatusAnswer(status, "Parsing: 1 of 2", found.notes)


@pytest.mark.parametrize("budget", [2_000, 8_000])
@pytest.mark.parametrize("unit", ["deep/", "𠜎漢", '\x01"\\\t\udce9'], ids=ascii)
def test_when_everything_is_huge(tokens, unit, budget):
    for answer in monsters(unit * 800):
        fitted = reply(answer, budget)

        assert tokens(fitted) < budget
        assert fitted.structured_content["notes"][-1].startswith("cut to fit")
        assert fitted.structured_content.get("results") != []


# With their counts by the tokenizer of openai-community/gpt2.
@pytest.mark.parametrize(
    ("text", "counted"),
    [
        ('{"rank":1,"path":"django/db/models/query.py","name":"QuerySet.bulk_create"}', 28),
        ("        if unique_fields:\n            return self._db or router.db_for_write(m)", 39),
        ("数据库连接在迁移期间被意外关闭", 34),
        ("Die Datenbankverbindung wurde unerwartet geschlossen", 19),
        ("LOGOUT_REDIRECT_URL = HTTPSConnectionPool", 12),
    ],
)
def test_the_estimate_of_ordinary_text_errs_high_but_not_wildly(text, counted):
    assert counted <= estimate(text) <= 2 * counted

"""The focus lines of a long function."""

from contextlib import closing

import pytest

from grepo_indexer.index import Index
from grepo_indexer.languages import language_for
from grepo_model.answer.lines.features import IssueWords, line_features
from grepo_model.answer.lines.learned import WEIGHTS
from grepo_model.issue.reader import read_issue
from grepo_model.issue.rewriter import rewrite
from grepo_model.pipeline import Pipeline
from grepo_model.request import Request

ISSUE = "The port of a host is parsed wrongly"
STEPS = [f"    step{n} = advance({n});" for n in range(12)]
DOCUMENTED = [
    "def run(address):",
    '    """Parses the port of a host.',
    *["    The port of a host is parsed, rightly or wrongly."] * 8,
    '    """',
    *STEPS,
    '    host, port = address.split(":")',
    *STEPS,
]
COMMENTED = [
    "function run(address) {",
    *["    // The port of a host is parsed, rightly or wrongly."] * 10,
    *STEPS,
    '    const [host, port] = address.split(":");',
    *STEPS,
    "}",
]


@pytest.fixture
def focus(make_repo):
    def find(path, lines, issue):
        with closing(Index(make_repo({path: "\n".join(lines) + "\n"}).path)) as index:
            results = Pipeline(index).localize(Request(issue)).results
        return next(it for it in results if it.kind == "function").focus_lines

    return find


@pytest.mark.parametrize(("path", "lines"), [("app.py", DOCUMENTED), ("app.js", COMMENTED)])
def test_they_are_code_however_like_the_issue_its_documentation_is(focus, path, lines):
    found = focus(path, lines, ISSUE)

    assert 24 in found
    assert len(found) == 3
    assert not set(found) & set(range(2, 12))


def test_a_frame_comes_first_and_the_likeliest_line_next(focus):
    issue = f'{ISSUE}\n\n  File "app.py", line 13, in run\n{STEPS[1]}\nValueError: no'

    assert focus("app.py", DOCUMENTED, issue)[:2] == (13, 24)


def test_another_versions_line_number_does_not_lead_into_documentation(focus):
    assert focus("app.py", DOCUMENTED, f"{ISSUE}\n\nSee app.py:5") == focus(
        "app.py", DOCUMENTED, ISSUE
    )


def test_all_are_in_one_of_several_definitions(focus):
    other = ["def run(address):", *STEPS, "    return port"]

    assert max(focus("app.py", [*DOCUMENTED, *other], ISSUE)) <= len(DOCUMENTED)


def test_every_feature_has_a_weight():
    words = IssueWords(rewrite(read_issue("?!")))

    features = line_features(words, language_for("app.py"), "run", ["def run(): pass"])

    assert list(features) == list(WEIGHTS)

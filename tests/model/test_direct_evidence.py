"""A rare message, a frame or an exact name is never cut, and a quote is the code's own text."""

from contextlib import closing

import pytest

from grepo_indexer.index import Index
from grepo_model.pipeline import Pipeline
from grepo_model.request import Request

# More functions than the network reads, and each more like the issue than those at fault.
CROWD = "".join(
    f"def select_test_{number}(ids, option):\n"
    f'    """Select test ids by option."""\n    return select(ids, option, {number})\n'
    for number in range(260)
)
FILES = {
    "picker/select.py": CROWD,
    "picker/scanner.py": """
        def lex(text):
            raise Stop('unexpected character "{}"'.format(text[0]))
        """,
    "examples/a.py": "def hop():\n    return 1\n",
    "examples/b.py": "def zq_9():\n    return 2\n",
}
ISSUE = "Test ids cannot be selected by option\nI select test ids with the option"


@pytest.fixture(scope="module")
def repo(make_repo):
    return make_repo(FILES)


@pytest.mark.parametrize(
    "words",
    [' `-k` and get `unexpected character "/"`.', '\nERROR: unexpected character "/"'],
)
def test_the_only_holder_of_a_quoted_message_is_in_the_ten(repo, ask, words):
    (result,) = (found for found in ask(repo, ISSUE + words).results if found.name == "lex")
    assert result.reasons[0].text == 'holds the text "unexpected character"'
    assert result.focus_lines == (2,)


def test_a_frame_and_an_exact_name_are_candidates(repo):
    frames = [
        ("examples/a.py", "hop"),
        *(("picker/select.py", f"select_test_{n}") for n in range(9)),
    ]
    trace = "".join(f'\n  File "{path}", line 2, in {name}' for path, name in frames)
    with closing(Index(repo.path)) as index:
        ranking = Pipeline(index).rank(Request(f"{ISSUE}\n```\nzq_9()\n```{trace}"))
    assert {"hop", "zq_9"} <= {ranking.snapshot.names[node] for node in ranking.nodes}


@pytest.mark.parametrize(
    ("code", "said", "expected"),
    [
        ('fail("Blueprint", app, "Flask")', "```\nimport Blueprint\n\napp = Flask()\n```", []),
        ('fail("blueprint (app, flask)")', "```\nimport Blueprint\n\napp = Flask()\n```", []),
        ('fail("Loading the ledgers failed")', "IOError: load the ledger fails", []),
        (
            """fail('"--cert" must also be given.')""",
            'Error: Invalid: "--cert" must also be given.',
            ['holds the text ""--cert" must also be given"'],
        ),
        (
            'fail("The ledger is locked by another " +\n        "clerk")',
            "IOError: the ledger is locked by another clerk",
            ['holds the text "The ledger is locked by another"'],
        ),
    ],
)
def test_a_quote_stands_in_the_code(make_repo, ask, code, said, expected):
    (result,) = ask(
        make_repo({"a.py": f"def run():\n    {code}\n".encode()}), f"Odd\n{said}"
    ).results
    assert [reason.text for reason in result.reasons if "holds" in reason.text] == expected

"""A note says when the issue points at something that was not searched, and what to do."""

import pytest

from grepo_indexer.errors import InputError

FAULT = 'def settle(order):\n    return order["rate"]\n'
FILES = {
    "app/__init__.py": "",
    "app/north.py": "def settle(order):\n    return 1\n\ndef open_till():\n    return 2\n",
    "billing/west.py": FAULT + "\ndef close_books():\n    return 3\n",
    "app/split_test.py": FAULT + "\ndef pick_variant():\n    return 4\n",
    "tests/test_till.py": "def test_till():\n    assert 0\n",
    "docs/index.html": "",
}
TESTS = "turn on `include_tests` (`--include-tests`)"


def trace(*paths, function="settle"):
    frames = (f'  File "{path}", line 2, in {function}\n' for path in paths)
    return f"Till stops\nTraceback (most recent call last):\n{''.join(frames)}KeyError: 'rate'"


@pytest.fixture(scope="module")
def repo(make_repo):
    return make_repo(FILES)


@pytest.fixture
def notes(ask):
    return lambda *given, **options: [
        note for note in ask(*given, **options).notes if "searched" in note
    ]


@pytest.mark.parametrize(
    ("issue", "lead"),
    [
        (trace("/srv/app/north.py", "/srv/app/split_test.py"), "a frame is in"),
        ("The till stops\nThe fault is in app/split_test.py", "the issue names"),
        ("`pick_variant` always picks the first", "pick_variant is defined in"),
    ],
)
def test_a_file_that_is_taken_for_a_test(repo, notes, issue, lead):
    assert notes(repo, issue) == [
        f"{lead} app/split_test.py, which was not searched, as it is taken for a test: {TESTS}"
    ]
    assert notes(repo, issue, include_tests=True) == []


@pytest.mark.parametrize(
    ("issue", "lead"),
    [
        (trace("/srv/billing/west.py"), "a frame is in"),
        ("The till stops\nSee billing/west.py:2", "the issue names"),
        ("close_books() is slow", "close_books is defined in"),
    ],
)
def test_outside_under_or_excluded(repo, notes, issue, lead):
    start = f"{lead} billing/west.py, which was not searched"
    assert notes(repo, issue, under=("app",)) == [
        f"{start}, as it is outside `under`: widen that, or leave it out"
    ]
    assert notes(repo, issue, exclude=("west.py",)) == [
        f"{start}, as `exclude` matches it: take that glob out"
    ]
    assert notes(repo, issue) == []


@pytest.mark.parametrize("under", [("tests",), ("tests", "app")])
def test_only_tests_under_a_folder(repo, ask, under):
    found = ask(repo, "The till does not open", under=under)
    assert f"there are only test files under tests: {TESTS}" in found.notes


def test_a_dependencys_innermost_frame(repo, notes):
    assert notes(repo, trace("/srv/app/north.py", "/env/site-packages/bank/api.py")) == [
        "the innermost frame is in bank/api.py, a dependency that was not searched: "
        "if the fault is there, give its source as `--repo`"
    ]


def test_a_sparse_path(make_repo, notes):
    repo = make_repo(FILES)
    repo.git("sparse-checkout", "set", "app")
    assert notes(repo, trace("/srv/billing/west.py")) == [
        "a frame is in billing/west.py, which was not searched, as the sparse checkout leaves it "
        "out: run `git sparse-checkout add billing`"
    ]


def test_a_file_that_cannot_be_parsed_is_named_before_the_others(make_repo, notes):
    operators = "x = " + "-" * 20_000 + "1\n"
    repo = make_repo(FILES | {"app/big.py": operators, "billing/west.py": FAULT + operators})
    why = "(more than 10,000 operators in a row)"
    assert notes(repo, trace("/srv/billing/west.py")) == [
        f"a frame is in billing/west.py, which was not searched {why}: read it yourself",
        f"not searched: app/big.py {why}",
    ]


def test_a_submodule(make_repo, notes, tmp_path):
    repo = make_repo(FILES)
    make_repo({"lib/south.py": FAULT, "src/ledger/book.py": FAULT}, repo.path / "core")
    repo.commit()
    why = "as core is a submodule or a repository of its own: search it with `--repo core`"

    assert notes(repo, trace("/srv/core/lib/south.py")) == [
        f"a frame is in core/lib/south.py, which was not searched, {why}"
    ]
    assert notes(repo, trace("/env/site-packages/ledger/book.py")) == [
        f"a frame is in core/src/ledger/book.py, which was not searched, {why}"
    ]
    assert notes(repo, trace("/srv/other/core/frame.py")) == []

    (repo.path / "core").rename(tmp_path / "away")
    (repo.path / "core").mkdir()
    assert notes(repo, trace("/srv/core/lib/south.py")) == [
        "a frame is in lib/south.py of the submodule core, which was not searched: "
        "run `git submodule update --init core`, and search it with `--repo core`"
    ]


@pytest.mark.parametrize(
    "issue",
    [
        trace("/srv/tests/test_till.py", function="test_till"),
        trace("/srv/app/split_test.py", "/srv/app/north.py"),
        trace("/env/site-packages/bank/api.py", "/srv/app/north.py"),
        trace("/srv/app/north.py", "/usr/lib/python3.11/decimal.py"),
        trace("/env/site-packages/app/gone.py"),
        "The till stops\napp/north.py is wrong, as tests/test_till.py shows",
        "The till stops under Node.js\nSee https://example.org/docs/index.html",
    ],
)
def test_no_note_where_there_is_nothing_to_do(repo, notes, issue):
    assert notes(repo, issue) == []


def test_the_reporters_own_script_is_not_a_namesake_among_our_tests(make_repo, ask):
    repo = make_repo({"shop/cart.py": "def total():\n    return 1\n", "tests/sample/manage.py": ""})
    notes = ask(repo, "The cart total is wrong\nI ran manage.py check").notes
    assert not any("manage.py" in note for note in notes)


def test_a_path_from_the_root_is_not_taken_for_a_longer_one(make_repo, ask):
    code = "def total():\n    return 1\n"
    repo = make_repo({"shop/util.py": code, "legacy/shop/util.py": code})
    found = ask(repo, "The total is wrong in shop/util.py", under=("legacy",))
    assert found.notes[0].startswith("the issue names shop/util.py, which was not searched")
    assert "mention" not in {r.kind for r in found.results[0].reasons if "file" in r.text}


def test_under_a_folder_that_the_checkout_leaves_out(make_repo, ask):
    repo = make_repo({"src/a.py": "def f(): ...", "extra/b.py": "def g(): ..."})
    repo.git("sparse-checkout", "set", "src")
    with pytest.raises(InputError, match="`git sparse-checkout add extra`"):
        ask(repo, "It fails", under=("extra",))

"""What a client needs to show the results of a search with `at`, whose files may be gone."""

import pytest

PRICES = "shop/prices.py"


@pytest.fixture
def old(editor, shop):
    """A commit, after which the prices and their test have moved."""
    commit = shop.git("rev-parse", "HEAD").strip()
    shop.git("mv", PRICES, "shop/costs.py")
    test = "from shop.costs import unit_price\n\ndef test_cost():\n    unit_price(1, 1)\n"
    shop.commit({"tests/test_prices.py": None, "tests/test_costs.py": test, "logo.png": "text"})
    return commit


def test_a_file_is_read_as_the_commit_has_it(editor, old, prices):
    file = {"root": editor.root.as_uri(), "path": PRICES, "at": old}

    assert editor.command("readRevision", file) == {
        "text": prices,
        "definitions": {"": 1, "unit_price": 1, "format_currency": 6},
    }


def test_a_suspects_tests_are_those_of_the_commit(editor, old):
    editor.localize(at=old)

    assert editor.command("describeSuspect", editor.suspect() | {"at": old})["tests"] == [
        {"path": "tests/test_prices.py", "name": "test_unit_price", "start_line": 4}
    ]
    assert editor.command("describeSuspect", editor.suspect())["tests"] == []


def test_a_message_names_the_commit_of_its_line(editor, old):
    editor.localize(at=old, top=1, reveal=True)

    (shown,) = editor.sent("window/showMessage")
    assert shown["message"].startswith(f"GREPO #1 is unit_price ({PRICES}:3 at {old[:12]}).")


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"path": PRICES}, f"has no source file {PRICES}"),
        ({"path": "logo.png"}, "has no source file logo.png"),
        ({"path": "../prices.py"}, "is not a result's path"),
        ({"at": "v9"}, "unknown revision 'v9'"),
    ],
)
def test_what_the_commit_lacks_is_refused(editor, old, given, cause):
    file = {"root": editor.root.as_uri(), "path": "shop/costs.py", "at": "HEAD"}

    code, message = editor.refusal("readRevision", file | given)

    assert code == -32602
    assert cause in message


def test_a_commits_hunk_leads_to_both_sides_of_its_file(editor, shop, prices):
    first = shop.git("rev-parse", "HEAD").strip()
    changed = prices.replace("float(", "abs(")
    broke = shop.commit({PRICES: None, "shop/costs.py": changed}, "Allow refunds")

    reply = editor.localize(top=1, commits=True)

    def sides(commit):
        hunks = next(one for one in reply["commits"] if one["id"] == commit)["hunks"]
        (hunk,) = (one for one in hunks if one["function"].endswith("unit_price"))
        paths = {key: hunk[key] for key in ("path", "old_path")}
        return editor.command("readCommit", {"root": reply["root"], "at": commit, **paths})

    assert reply["show_commits"]
    assert sides(broke) == {"commit": broke, "parent": first, "before": prices, "after": changed}
    assert sides(first) == {"commit": first, "parent": None, "before": None, "after": prices}
    assert editor.command("restoreSuspects", reply) == reply
    outside = {"root": reply["root"], "at": broke, "path": PRICES, "old_path": "../prices.py"}
    assert "is not a result's path" in editor.refusal("readCommit", outside)[1]

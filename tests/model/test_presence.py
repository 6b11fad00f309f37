"""Scores allow for the fix being elsewhere, and one note says when it probably is."""

import pytest

from grepo.triage.findings import is_sure
from grepo_model.answer.presence.doubt import NOT_HERE
from grepo_model.request import Request

OWN = "`Cart.apply_coupon` sets no discount\n\nIt calls `lookup_discount`, but `total` stays."
FOREIGN = (
    "QuerySet.bulk_update() ignores the total of items in a migration\n\n"
    "With `select_related` on a `ForeignKey`, the PostgreSQL backend returns the wrong value."
)


def causes(found):
    return [note.removeprefix(f"{NOT_HERE}: ") for note in found.notes if NOT_HERE in note]


def test_an_issue_of_this_code_keeps_its_score(pipeline):
    found, ranking = pipeline.localize(Request(OWN)), pipeline.rank(Request(OWN))

    assert found.notes == ()
    assert found.results[0].score > 0.9 * ranking.scores[0]


def test_an_issue_of_other_code_gets_one_note_and_low_scores_in_the_same_order(pipeline):
    found, ranking = pipeline.localize(Request(FOREIGN)), pipeline.rank(Request(FOREIGN))

    assert found.notes == (f"{NOT_HERE}: {causes(found)[0]}",)
    assert "right repository" in found.notes[0]
    assert max(it.score for it in (*found.results, *found.files, *found.commits)) < 0.15
    functions = [it.name for it in found.results if it.kind == "function"]
    assert functions == [ranking.snapshot.names[node] for node in ranking.nodes[: len(functions)]]
    assert not is_sure(found, least=0)


def test_a_lone_function_is_sure_only_of_its_own_issue(make_repo, ask):
    repo = make_repo({"sums.py": "def add_items(items):\n    return sum(items[1:])\n"})

    assert ask(repo, "add_items skips the first item").results[0].score > 0.8
    assert ask(repo, FOREIGN).results[0].score < 0.3


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        ({"under": ("src/shop/shipping",)}, "it is outside `under`"),
        ({"exclude": ("cart.py", "base.py", "money.py")}, "`exclude` matches it"),
    ],
)
def test_leaving_out_the_likely_place_names_it(pipeline, options, remedy):
    found = pipeline.localize(Request(OWN, **options))

    (cause,) = causes(found)
    assert cause.startswith(f"src/shop/cart.py matches the issue, but {remedy}")
    assert found.results[0].score < 0.3


def test_narrowing_to_the_likely_place_is_not_doubted(pipeline):
    found = pipeline.localize(Request(OWN, under=("src/shop/cart.py",)))

    assert found.notes == ()
    assert found.results[0].score > 0.6


@pytest.mark.parametrize(
    ("issue", "is_question"),
    [
        ("How do I add an item to a Cart?", True),
        ("[Question] apply_coupon and quantity\n\nWhich of them comes first?", True),
        ("Why does Cart.add raise a ValueError for one item?", False),
        ("How can I stop apply_coupon from crashing?\n\nIt fails with an empty code.", False),
    ],
)
def test_a_question_is_told_from_a_report_that_asks(pipeline, issue, is_question):
    found = pipeline.localize(Request(issue))

    assert ["reads as a question" in cause for cause in causes(found)] == [True] * is_question


def test_a_traceback_from_this_checkout_is_of_this_code(pipeline, shop):
    frame = f'  File "{shop.path}/src/shop/money.py", line 2, in settle'
    issue = f"{FOREIGN}\n\nTraceback (most recent call last):\n{frame}\nTypeError: no"

    assert causes(pipeline.localize(Request(issue))) == []

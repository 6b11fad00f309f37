"""A match of words is a reason only if the word is rare, and the reason says where it stands."""

from contextlib import closing

import pytest

from grepo_indexer.index import Index
from grepo_model.pipeline import Pipeline
from grepo_model.request import Request

ROUTES = '''
    def attach(route, options):
        """Lets wombats pass."""
        if route.subdomain:
            raise ValueError("a tangled route")
        url_prefix = options
        return route
'''


@pytest.fixture(scope="module")
def pipeline(make_repo):
    others = "".join(f"def step{n}(route):\n    return route\n" for n in range(20))
    with closing(Index(make_repo({"web/mounting.py": ROUTES, "steps.py": others}).path)) as index:
        yield Pipeline(index)


@pytest.mark.parametrize(
    ("issue", "expected"),
    [
        ("The subdomain of a route is lost", 'the title\'s "subdomain" is in a condition'),
        ("Everything is tangled", 'the title\'s "tangled" is in an error that it raises'),
        ("Wombats get stuck", 'the title\'s "wombats" is in its documentation'),
        ("Mounting is slow", 'the title\'s "mounting" is in its path'),
        ("Odd\n\nI set `url_prefix` once", 'the issue\'s "url_prefix" is in an assignment'),
        (
            "The subdomain is lost\n\nI set `url_prefix` once",
            'the title\'s "subdomain" is in a condition, '
            'and the issue\'s "url_prefix" in an assignment',
        ),
        ("`attach` loses a route", None),
        ("Odd\n\nThe wombats told me so", None),
    ],
)
def test_it_says_which_word_stands_where(pipeline, issue, expected):
    result = next(it for it in pipeline.localize(Request(issue)).results if it.name == "attach")

    assert next((it.text for it in result.reasons if it.kind == "text"), None) == expected


def test_a_common_word_is_no_reason_but_is_a_match(pipeline):
    found = pipeline.localize(Request("A route"))

    assert {reason.kind for it in found.results for reason in it.reasons} <= {"history"}
    assert not any("nothing in the issue matches" in note for note in found.notes)

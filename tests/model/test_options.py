from contextlib import closing

import pytest

from grepo_indexer.errors import InputError
from grepo_indexer.index import Index
from grepo_model.pipeline import Pipeline
from grepo_model.ranking.inputs import build_subgraph
from grepo_model.ranking.ranker import Bm25
from grepo_model.request import Request
from grepo_model.retrieval.past.query_history import QueryHistory


def paths(found):
    return {result.path for result in found.values()}


def test_tests_are_ranked_only_on_request(results):
    assert "test_apply_coupon" not in results("apply_coupon")
    assert "test_apply_coupon" in results("apply_coupon", include_tests=True)


@pytest.mark.parametrize(
    "place", ["src/shop/shipping", "./src/shop/shipping/", "{root}/src/shop/shipping/labels.py"]
)
def test_under_keeps_a_folder_or_a_file(results, shop, place):
    found = results("total", under=(place.format(root=shop.path),))
    assert paths(found) == {"src/shop/shipping/labels.py"}


@pytest.mark.parametrize("place", ["src/sho", "../elsewhere", "/"])
def test_under_refuses_a_place_without_python(results, place):
    with pytest.raises(InputError, match="no source files under"):
        results("total", under=(place,))


def test_exclude_takes_gitignore_globs(results):
    found = results("total", exclude=("shipping", "examples/*", "*/shop/[bm]*.py"))
    assert paths(found) == {"src/shop/cart.py"}


def test_excluding_everything_gives_a_note(pipeline):
    found = pipeline.localize(Request("total", exclude=("*.py",)))
    assert found.results == ()
    assert "no functions" in found.notes[0]


@pytest.mark.parametrize(
    "hint", [{"queries": ("street address",)}, {"entities": ("Label.render",)}]
)
def test_hints_add_to_the_issue(results, hint):
    assert next(iter(results("Something is odd", **hint))) == "Label.render"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"issue": " \n"}, "the issue is empty"),
        ({"issue": "x" * 1_000_001}, "limit is 1,000,000"),
        ({"issue": "x", "top": 0}, "from 1 to 200"),
    ],
)
def test_bad_requests_name_the_cause(arguments, message):
    with pytest.raises(InputError, match=message):
        Request(**arguments)


def test_the_subgraph_keeps_its_budget_and_the_best_anchor(pipeline):
    corpus, query, eligible = pipeline.read(Request("`Label.render` fails"))
    history = QueryHistory(pipeline.history.timeline(corpus.snapshot, 0))
    subgraph = build_subgraph(corpus, query, history, None, eligible, budget=3)
    assert len(subgraph.functions) == 3
    assert corpus.snapshot.names[subgraph.functions[0]] == "Label.render"


def test_a_ranking_does_not_depend_on_earlier_queries(pipeline, shop):
    request = Request("`Container.total` is off by one")
    pipeline.localize(Request("`Cart.add` and `convert` fail"))
    with closing(Index(shop.path)) as index:
        assert Pipeline(index).localize(request) == pipeline.localize(request)


def test_bm25_counts_the_path_and_breaks_ties_by_place(make_repo):
    same = "def run():\n    pass\n"
    repo = make_repo({"b.py": same, "a.py": same, "billing.py": same})
    with closing(Index(repo.path)) as index:
        ranking = Pipeline(index, ranker=Bm25()).rank(Request("billing is wrong"))
    symbols = [ranking.snapshot.symbol(node) for node in ranking.nodes]
    assert symbols == ["billing.py::run", "a.py::run", "b.py::run"]


@pytest.mark.parametrize(("source", "names"), [("LIMIT = 1\n", []), ("def f(): pass\n", ["f"])])
def test_the_smallest_repositories(make_repo, source, names):
    with closing(Index(make_repo({"a.py": source}).path)) as index:
        found = Pipeline(index).localize(Request("limit is wrong"))
    assert [result.name for result in found.results] == names

"""Anchors, the candidate pool and the subgraph, as the GREPO paper has them."""

from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from grepo_indexer.history.timeline import BULK
from grepo_indexer.index import Index
from grepo_model.pipeline import Pipeline
from grepo_model.ranking.models.layouts import kept_rows
from grepo_model.ranking.paper.anchors import find_anchors
from grepo_model.ranking.paper.inputs import PAPER_LAYOUT, Extraction, build_paper_input
from grepo_model.ranking.paper.neighbourhood import neighbourhood
from grepo_model.ranking.paper.pool import POOL_LAYOUT, build_pool
from grepo_model.request import Request


def anchored(pipeline, issue, nearest=0, **options):
    corpus, query, (eligible, _) = pipeline.read(Request(issue, **options))
    return corpus, find_anchors(corpus, query, eligible, nearest)


def names(corpus, nodes):
    return [corpus.snapshot.names[node] or corpus.snapshot.path(node) for node in nodes]


def test_anchors_by_near_name_by_path_and_by_similarity(pipeline):
    issue = "`apply_cupon` fails in shipping/labels.py\n\nThe street of an address is lost"
    corpus, anchors = anchored(pipeline, issue, nearest=1)
    assert {"Cart.apply_coupon", "src/shop/shipping/labels.py"} <= set(
        names(corpus, anchors.lexical)
    )
    assert "Label.render" in names(corpus, np.setdiff1d(anchors.nodes, anchors.lexical))
    corpus, anchors = anchored(pipeline, issue, nearest=1, under=("src/shop/cart.py",))
    assert names(corpus, anchors.nodes) == ["Cart.apply_coupon"]


@pytest.mark.parametrize(
    ("seed", "hops", "around"),
    [
        ("settle", 0, set()),
        ("settle", 1, {"src/shop/money.py", "_nearest", "Container.total"}),
        ("_nearest", 2, {"src/shop/money.py", "settle", "convert", "Container.total"}),
        ("Container", 1, {"src/shop/base.py", "Container.__init__", "Container.total", "Cart"}),
    ],
)
def test_a_neighbourhood_follows_edges_both_ways(pipeline, seed, hops, around):
    corpus, anchors = anchored(pipeline, "Anything")
    seeds = np.array(corpus.snapshot.named[seed])
    assert set(names(corpus, neighbourhood(corpus, anchors, seeds, hops, 100))) == {seed, *around}


def test_seeds_share_a_small_budget(pipeline):
    corpus, anchors = anchored(pipeline, "Anything")
    seeds = np.array([*corpus.snapshot.named["Container"], *corpus.snapshot.named["render"]])
    found = names(corpus, neighbourhood(corpus, anchors, seeds, 1, 4))
    assert (len(found), found[-1]) == (4, "Label")


@pytest.fixture(scope="module")
def changed(make_repo):
    """`alpha` and `beta` changed with `both`. Later each had one more partner, and then a crowd."""
    repo = make_repo()
    crowd = [f"crowd{number}" for number in range(BULK)]
    groups = [["alpha", "both"], ["beta", "both"], ["alpha", "early"], ["beta", "late"], ["alone"]]
    for value, group in enumerate([*groups, ["alpha", *crowd]]):
        repo.commit({f"_{name[::-1]}.py": f"def {name}():\n    return {value}\n" for name in group})
    with closing(Index(repo.path)) as index:
        yield Pipeline(index)


def test_the_pool_is_ordered_by_support_and_then_recency(changed):
    corpus, anchors = anchored(changed, "`alpha` and `beta`")
    timeline = changed.timeline(corpus.snapshot, 100, True)
    pool = build_pool(timeline, anchors, 100)
    found = names(corpus, pool.candidates)
    assert (found[0], set(found[1:3]), set(found[3:])) == (
        "both",
        {"beta", "late"},
        {"alpha", "early"},
    )
    support = pool.input.nodes[:, POOL_LAYOUT["nodes"].index("support_share")]
    assert support.tolist() == [1, 0.5, 0.5, 0.5, 0.5]
    partners = [found[row] for row in pool.input.neighbours[0] if row > 0]
    assert partners == ["beta", "alpha"]
    assert np.expm1(pool.input.gaps[0, :4, 0]).round().tolist() == [4, 4, 5, 5]
    cut = build_pool(timeline, anchors, 1)
    assert (names(corpus, cut.candidates), len(cut.input.nodes)) == (["both"], 3)


def test_the_prior_routes_the_subgraph(changed):
    corpus, query, (eligible, _) = changed.read(Request("`alpha` and `beta`"))
    timeline = changed.timeline(corpus.snapshot, 100, True)
    sizes = Extraction(nearest=0, hops=1, budget=50, pool=50, routed_seeds=1, routed_budget=50)

    def taken(origin, retrieve, sizes=sizes):
        nodes, given = build_paper_input(corpus, query, timeline, eligible, sizes, retrieve)
        rows = kept_rows(given, {"origins": [origin]})
        return set(names(corpus, nodes[rows[rows < len(nodes)]])), given

    def by_support(pool):
        return pool.nodes[:, POOL_LAYOUT["nodes"].index("support")]

    assert taken("anchors", by_support)[0] == {"alpha", "beta"}
    assert taken("routing", by_support)[0] == {"both"}
    assert "both" not in taken("routing", lambda pool: -by_support(pool))[0]
    attached, given = taken("virtual", by_support)
    assert attached == {"alpha", "beta", "both", "early", "late"}
    assert (given.edges[:, 2] == PAPER_LAYOUT["edge_types"].index("virtual")).sum() == 2 * 4
    assert taken("routing", None, replace(sizes, pool=0))[0] == set()

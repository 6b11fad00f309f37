"""From a snapshot and a query to the paper's input. Training and serving both come here."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from grepo_indexer.arrays import Bools, Floats, Ints
from grepo_indexer.history.timeline import Timeline
from grepo_model.issue.rewriter import Query
from grepo_model.ranking.inputs import LAYOUT, NetworkInput
from grepo_model.ranking.paper.anchors import QUERIES, find_anchors
from grepo_model.ranking.paper.neighbourhood import neighbourhood
from grepo_model.ranking.paper.pool import PoolInput, build_pool
from grepo_model.retrieval.corpus import Corpus

_LINKS = ("contain", "call", "inherit", "virtual")
_VIRTUAL_CANDIDATES = 20
_VIRTUAL_ANCHORS = 10

PAPER_LAYOUT: dict[str, list[str]] = {
    "nodes": [*(f"similarity_{query}" for query in QUERIES), "anchor", "prior"],
    "edge_types": [f"{link}{way}" for link in _LINKS for way in ("", "_reverse")],
    # The columns after the features say what brought a node in. A model names those that it takes.
    "origins": ["anchors", "routing", "virtual"],
}


@dataclass(frozen=True, slots=True)
class Extraction:
    """The sizes of Algorithm 4."""

    nearest: int  # Semantic anchors for each query.
    hops: int
    budget: int  # Nodes around the anchors.
    pool: int
    routed_seeds: int
    routed_budget: int


def build_paper_input(
    corpus: Corpus,
    query: Query,
    timeline: Timeline,
    eligible: Bools,
    sizes: Extraction,
    retrieve: Callable[[PoolInput], Floats],
) -> tuple[Ints, NetworkInput]:
    """The eligible nodes of the subgraph, which are the input's first rows, and that input."""
    anchors = find_anchors(corpus, query, eligible, sizes.nearest)
    pool = build_pool(timeline, anchors, sizes.pool)
    prior = np.zeros(len(corpus.snapshot))
    if len(pool.candidates):
        prior[pool.candidates] = 1 / (1 + np.exp(-retrieve(pool.input)[: len(pool.candidates)]))
    likeliest = pool.candidates[np.argsort(-prior[pool.candidates], kind="stable")]
    seeds, attached = likeliest[: sizes.routed_seeds], likeliest[:_VIRTUAL_CANDIDATES]
    origins = (
        neighbourhood(corpus, anchors, anchors.nodes, sizes.hops, sizes.budget),
        neighbourhood(corpus, anchors, seeds, sizes.hops, sizes.routed_budget),
        attached,
    )
    nodes = np.unique(np.concatenate(origins))
    nodes = nodes[np.argsort(~eligible[nodes], kind="stable")]
    features = np.column_stack(
        (
            anchors.similarity[nodes],
            np.isin(nodes, anchors.nodes),
            prior[nodes],
            *(np.isin(nodes, origin) for origin in origins),
        )
    )
    return nodes[eligible[nodes]], NetworkInput(
        features.astype(np.float32),
        _edges(corpus, nodes, anchors.nodes[:_VIRTUAL_ANCHORS], attached).astype(np.int64),
        np.zeros((0, len(LAYOUT["terms"])), np.float32),
        np.zeros((0, len(LAYOUT["matches"])), np.int64),
    )


def _edges(corpus: Corpus, nodes: Ints, anchors: Ints, attached: Ints) -> Ints:
    """A row for each edge and for its reverse: source, target and type."""
    resolved, parents = corpus.edges, corpus.snapshot.parents
    rows = {node: row for row, node in enumerate(nodes.tolist())}
    links = {
        "contain": [(int(parents[node]), node) for node in rows],
        "call": [(node, callee) for node in rows for callee in resolved.links(node).calls],
        "inherit": [(node, base) for node in rows for base in resolved.bases(node)],
        "virtual": [(anchor, node) for anchor in anchors.tolist() for node in attached.tolist()],
    }
    edges = [
        (rows[source], rows[target], 2 * number)
        for number, link in enumerate(_LINKS)
        for source, target in links[link]
        if source != target and source in rows and target in rows
    ]
    forward = np.array(edges, np.int64).reshape(-1, 3)
    return np.concatenate((forward, forward[:, [1, 0, 2]] + [0, 0, 1]))

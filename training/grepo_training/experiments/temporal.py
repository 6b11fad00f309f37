"""Temporal retrievers alone (Table 13), and the ways to use one in the network (Appendix K)."""

from dataclasses import replace

import numpy as np

from grepo_model.ranking.paper.pool import POOL_LAYOUT
from grepo_training.experiments.findings import Findings
from grepo_training.experiments.runs import DEPTH, Rankings
from grepo_training.experiments.scoreboard import Scoreboard
from grepo_training.experiments.workbench import Workbench
from grepo_training.fitting.prepared import Prepared
from grepo_training.recipe import Retrieval

_RETRIEVERS: dict[str, Retrieval] = {
    "TGN": "tgn",
    "GraphMixer": "graphmixer",
    "Transformer": "transformer",
}


def temporal(bench: Workbench) -> Findings:
    recipe, pools, graphs = bench.recipe, bench.pools, bench.graphs
    retrievers = {
        name: bench.seeded(pools, replace(recipe, retriever=kind))
        for name, kind in _RETRIEVERS.items()
    }
    alone = {
        "Recency": [by_column(pools, "commits_since_edit", lowest_first=True)],
        "Co-change counts": [by_column(pools, "co_changes")],
        "Support, then recency": [by_column(pools, "support")],
        **bench.trained(retrievers),
    }
    routed = replace(recipe, virtual_edges=False)
    ways = {
        "Routing and gates": routed,
        "Routing alone": replace(routed, gate_strength=0.0),
        "Virtual edges and gates": replace(recipe, virtual_edges=True),
    }
    fused = bench.trained({name: bench.seeded(graphs, each) for name, each in ways.items()})
    board = Scoreboard(bench, alone, "Transformer")
    fusion = Scoreboard(bench, fused, "Routing and gates")
    examples = map(pools.load_pool, pools.part("test").entries)
    coverage = sum(bool(example.edited.any()) for example in examples) / len(bench.labels)
    tables = [
        *board.tables(f"Retrievers alone, with a label in {coverage:.1%} of the pools"),
        *fusion.tables("In the network"),
    ]
    figures = {"coverage": coverage, "methods": board.standings, "fusion": fusion.standings}
    return Findings(tables, figures, board.draw)


def by_column(pools: Prepared, name: str, *, lowest_first: bool = False) -> Rankings:
    """Ties keep the pool's order."""
    rankings = {}
    for entry in pools.part("test").entries:
        symbols, _ = pools.names(entry)
        values = pools.load_pool(entry).input.nodes[
            : len(symbols), POOL_LAYOUT["nodes"].index(name)
        ]
        order = np.argsort(values if lowest_first else -values, kind="stable")[:DEPTH]
        rankings[entry.instance_id] = [symbols[row] for row in order.tolist()]
    return rankings

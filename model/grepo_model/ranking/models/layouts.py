"""A model may read only some of the network input, so that a new signal spoils no older model."""

from collections.abc import Mapping, Sequence

import numpy as np

from grepo_indexer.arrays import Ints
from grepo_model.ranking.inputs import LAYOUT, NetworkInput
from grepo_model.ranking.paper.inputs import PAPER_LAYOUT
from grepo_model.retrieval.graph.subgraph import Link
from grepo_model.signals.meaning import Meaning
from grepo_model.signals.suite.coverage import Coverage

Layout = Mapping[str, Sequence[str]]

_CHOSEN = ("nodes", "edge_types", "origins")
WITHOUT_TESTS: Layout = LAYOUT | {
    "nodes": [name for name in LAYOUT["nodes"] if name not in Coverage.FEATURES],
    "edge_types": LAYOUT["edge_types"][: Link.COVER],
}


def without_encoder(layout: Layout) -> Layout:
    """For a model whose tasks were prepared with none, so that an encoder adjusts its logits."""
    return {**layout, "nodes": [name for name in layout["nodes"] if name not in Meaning.FEATURES]}


def whole_of(layout: Layout) -> dict[str, list[str]]:
    return PAPER_LAYOUT if "origins" in layout else LAYOUT


def can_serve(layout: object) -> bool:
    return (
        isinstance(layout, dict)
        and layout.keys() == whole_of(layout).keys()
        and all(
            all(name in known for name in layout[part])
            if part in _CHOSEN
            else layout[part] == known
            for part, known in whole_of(layout).items()
        )
    )


def kept_rows(whole: NetworkInput, layout: Layout) -> Ints:
    """The nodes that a model is shown."""
    if "origins" not in layout:
        is_test = whole.nodes[:, LAYOUT["nodes"].index("test_match")] > 0
        return np.flatnonzero(~is_test | ("test_match" in layout["nodes"]))
    return np.flatnonzero(whole.nodes[:, [_column(name) for name in layout["origins"]]].any(axis=1))


def narrowed(whole: NetworkInput, layout: Layout) -> NetworkInput:
    """Of the kept rows. Those that lose all their edges stay."""
    known, kept, rows = whole_of(layout), layout["edge_types"], kept_rows(whole, layout)
    columns = [known["nodes"].index(name) for name in layout["nodes"]]
    types = np.array([kept.index(name) if name in kept else -1 for name in known["edge_types"]])
    positions = np.full(len(whole.nodes), -1)
    positions[rows] = np.arange(len(rows))
    edges = np.column_stack((positions[whole.edges[:, :2]], types[whole.edges[:, 2]]))
    return whole._replace(
        nodes=whole.nodes[rows][:, columns], edges=edges[(edges >= 0).all(axis=1)]
    )


def _column(origin: str) -> int:
    return len(PAPER_LAYOUT["nodes"]) + PAPER_LAYOUT["origins"].index(origin)

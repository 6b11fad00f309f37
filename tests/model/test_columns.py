import gc
import weakref
from contextlib import closing

import numpy as np
import pytest

from grepo_indexer.index import Index
from grepo_model.pipeline import Pipeline
from grepo_model.ranking.inputs import LAYOUT
from grepo_model.request import Request
from grepo_model.retrieval.columns import Columns

ISSUE = "`Cart.apply_coupon()` says: cannot order 0 copies of a single product"


def test_columns_start_as_zeros_of_their_own():
    columns = Columns(["a", "b"], 3)
    columns["a"][1] = 5

    assert {name: list(values) for name, values in columns.items()} == {
        "a": [0, 5, 0],
        "b": [0, 0, 0],
    }
    with pytest.raises(KeyError):
        columns["misspelt"] = np.ones(3)


def test_a_column_is_the_same_for_some_nodes_as_for_all(pipeline):
    columns = pipeline.rank(Request(ISSUE)).subgraph.evidence.columns
    nodes = np.array([3, 0, 2])

    for name in LAYOUT["nodes"]:
        some = columns.at(name, nodes)
        assert np.array_equal(some, columns[name][nodes]), name
    assert columns["test_names"].any()


def test_a_warm_pipeline_ranks_as_a_cold_one(shop):
    with closing(Index(shop.path)) as index:
        pipeline = Pipeline(index)
        cold = pipeline.rank(Request(ISSUE))
        pipeline.prepare(tests=False)
        warm = pipeline.rank(Request(ISSUE))

    assert all(map(np.array_equal, cold.subgraph.input, warm.subgraph.input))


def test_a_querys_arrays_go_without_a_garbage_collection(pipeline):
    gc.disable()
    try:
        columns = weakref.ref(pipeline.rank(Request(ISSUE)).subgraph.evidence.columns)
        assert columns() is None
    finally:
        gc.enable()

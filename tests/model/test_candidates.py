"""The network ranks more functions than its subgraph has room for."""

from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from grepo_indexer.index import Index
from grepo_model.pipeline import Pipeline
from grepo_model.ranking.network import load_network
from grepo_model.request import Request

REQUEST = Request("The total is wrong")
SHAPES = ("def f{}(x):\n{}", "def _g{}(total):\n{}", "@cached\ndef total_{}():\n{}")


@pytest.fixture(scope="module")
def index(make_repo):
    source = (SHAPES[n % 3].format(n, "    step(total)\n" * (1 + n % 20)) for n in range(900))
    with closing(Index(make_repo({"shop.py": "".join(source)}).path)) as index:
        yield index


def test_further_candidates_mix_with_the_subgraph_and_leave_its_scores_alone(index, monkeypatch):
    network, wide = load_network(), Pipeline(index).rank(REQUEST)
    assert len(set(wide.nodes.tolist())) == len(wide.nodes) == network.candidates
    assert (np.diff(wide.scores) <= 0).all()

    monkeypatch.setattr(network, "candidates", 0)
    narrow = Pipeline(index).rank(REQUEST)

    is_inside = np.isin(wide.nodes, narrow.nodes)
    assert wide.nodes[is_inside].tolist() == narrow.nodes.tolist()
    assert wide.scores[is_inside] == pytest.approx(narrow.scores)
    assert not is_inside[: len(narrow.nodes)].all()


def test_a_result_from_beyond_the_subgraph_has_its_lines(index):
    pipeline = Pipeline(index)
    ranking = pipeline.rank(REQUEST)
    inside = {ranking.snapshot.names[node] for node in ranking.subgraph.functions}

    results = pipeline.localize(Request(REQUEST.issue, top=200)).results

    beyond = [it for it in results if it.kind == "function" and it.name not in inside]
    assert beyond
    assert all(it.start_line <= it.focus_lines[0] <= it.end_line for it in beyond)


def test_a_run_brings_its_own_candidates(index):
    ranking = Pipeline(index).search(REQUEST).of_issue(wanted=[1])

    assert sorted(ranking.nodes) == sorted(ranking.subgraph.functions)


def test_a_released_model_ranks_only_its_subgraph(index):
    ranking = Pipeline(index, Path(__file__).parents[1] / "released" / "model.onnx").rank(REQUEST)

    assert sorted(ranking.nodes) == sorted(ranking.subgraph.functions)

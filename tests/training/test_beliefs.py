import pytest
import torch

from grepo_training.networks.beliefs import Graph

TYPES = ["contain", "contain_reverse", "call"]
# Two methods, a function, a function of another file, the class, and the two modules.
EDGES = [[0, 4, 0], [1, 4, 0], [4, 5, 0], [2, 5, 0], [3, 6, 0], [0, 2, 2], [0, 3, 2], [1, 3, 2]]


def _graph(types=TYPES):
    return Graph(torch.tensor(EDGES), torch.arange(7) < 4, types)


def test_nodes_are_grouped_by_their_parent_and_by_their_module():
    parents, modules = _graph().groups

    assert parents.tolist() == [4, 4, 5, 6, 5, 5, 6]
    assert modules.tolist() == [5, 5, 5, 6, 5, 5, 6]


def test_without_contain_edges_each_node_is_alone():
    assert [group.tolist() for group in _graph(["a", "b", "c"]).groups] == [list(range(7))] * 2


def test_a_node_with_many_edges_of_a_type_sends_less_along_each():
    graph = _graph()

    calls = graph.received(graph.parts)[:, TYPES.index("call")]

    assert calls.tolist() == pytest.approx([0, 0, 0.5**0.5, 1 + 0.5**0.5, 0, 0, 0])

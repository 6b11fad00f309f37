"""The network that ranks one failure's functions, by passing messages over its run's graph."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from grepo_model.ranking.failures.inputs import RUN_EDGE_TYPES
from grepo_training.networks.parts import mlp, summed

_TYPES = len(RUN_EDGE_TYPES)
_SMALLEST_SHARE = 1 / 300
_MESSAGE = 2  # Numbers that a function sends along each edge, beside its belief.
_TINY = 1e-30


class Graph(NamedTuple):
    """Of one failure; or of several side by side, with no edge or group between them."""

    nodes: Tensor
    edges: Tensor
    groups: Tensor
    failures: Tensor  # The number of each node's.


class Round(nn.Module):
    """A function hears what its neighbours are like, and how much they are suspected.

    So one that only hands on a suspect's value can step back, and a suspect's caller forward.
    """

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.message = nn.Linear(width, _MESSAGE)
        heard = _TYPES * (_MESSAGE + 2) + 3 + width
        self.update = mlp(width + heard, width, width, dropout)
        for parameter in self.update[-1].parameters():  # A round starts by doing nothing.
            nn.init.zeros_(parameter)

    def forward(self, states: Tensor, logits: Tensor, graph: Graph) -> Tensor:
        count, (_, edges, groups, failures) = states.shape[0], graph
        odds = (logits - logits.max().detach()).exp() + _TINY
        beliefs = odds / summed(odds, failures, count).index_select(0, failures)
        sources, cells = edges[:, 0], edges[:, 1] * _TYPES + edges[:, 2]
        sent = torch.cat(
            [self.message(states).tanh(), beliefs[:, None], torch.ones_like(beliefs)[:, None]],
            dim=1,
        ).index_select(0, sources)
        totals = states.new_zeros(count * _TYPES, _MESSAGE + 2)
        totals = totals.scatter_add(0, cells[:, None].expand_as(sent), sent)
        messages, shares, degrees = torch.split(totals, [_MESSAGE, 1, 1], dim=1)
        along = torch.cat([messages / (degrees + 1).sqrt(), _heard(shares), degrees.log1p() / 2], 1)
        around = [
            (summed(beliefs, group, count).index_select(0, group) - beliefs).clamp(min=0)
            for group in groups.unbind(dim=1)
        ]
        places = failures[:, None].expand_as(states)
        suspects = torch.zeros_like(states).scatter_add(0, places, beliefs[:, None] * states)
        suspect = suspects.index_select(0, failures)
        near = _heard(torch.stack([*around, beliefs], dim=1))
        change: Tensor = self.update(torch.cat([states, along.view(count, -1), near, suspect], 1))
        return change


class RunRanker(nn.Module):
    """Without `edges` it is the same network, but each function is alone in the graph."""

    mean: Tensor
    scale: Tensor

    def __init__(self, features: int, width: int, rounds: int, dropout: float, edges: bool) -> None:
        super().__init__()
        self.has_edges = edges
        self.register_buffer("mean", torch.zeros(features))
        self.register_buffer("scale", torch.ones(features))
        self.dropout = nn.Dropout(dropout / 2)
        self.encode = mlp(features, width, width, dropout)
        self.direct = nn.Linear(features, 1)
        self.decode = mlp(width, width, 1, dropout)
        self.rounds = nn.ModuleList(Round(width, dropout) for _ in range(rounds))

    def forward(self, nodes: Tensor, edges: Tensor, groups: Tensor) -> Tensor:
        return self.stages(Graph(nodes, edges, groups, torch.zeros_like(groups[:, 0])))[-1]

    def stages(self, graph: Graph) -> list[Tensor]:
        """The logits before each round, and at the end."""
        nodes = graph.nodes
        if not self.has_edges:
            alone = torch.arange(nodes.shape[0])[:, None]
            graph = graph._replace(edges=graph.edges[:0], groups=alone.expand_as(graph.groups))
        inputs = self.dropout((nodes - self.mean) / self.scale)
        states, direct = self.encode(inputs), self.direct(inputs)[:, 0]
        stages = [self.decode(states)[:, 0] + direct]
        for one in self.rounds:
            states = states + one(states, stages[-1], graph)
            stages.append(self.decode(states)[:, 0] + direct)
        return stages


class Committee(nn.Module):
    """The mean of a few networks' log-shares. With few real fixes, one alone varies by its seed."""

    def __init__(self, members: list[RunRanker]) -> None:
        super().__init__()
        self.members = nn.ModuleList(members)

    def forward(self, nodes: Tensor, edges: Tensor, groups: Tensor) -> Tensor:
        votes = [member(nodes, edges, groups).log_softmax(dim=0) for member in self.members]
        return torch.stack(votes).mean(dim=0)


def _heard(shares: Tensor) -> Tensor:
    return (shares / _SMALLEST_SHARE).log1p() / 2

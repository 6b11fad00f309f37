"""Message passing of beliefs: each function sends its share of the ranking so far along its edges.

An edge then counts as much as its source is suspected, which attention would have to learn.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from grepo_training.networks.parts import mlp, summed
from grepo_training.recipe import Recipe

_SMALLEST_SHARE = 1 / 300  # Shares are heard on a logarithmic scale from here on.
_GROUPS = 2  # A node's class and its file.


class Graph:
    """What every round needs of a subgraph's edges."""

    def __init__(self, edges: Tensor, is_function: Tensor, types: Sequence[str]) -> None:
        self.is_function, self.types = is_function, len(types)
        self.count = count = is_function.shape[0]
        sources, targets, kinds = edges.unbind(dim=1)
        # Cells of a table of nodes by edge types.
        self.senders, self.receivers = sources * len(types) + kinds, targets * len(types) + kinds
        ones = torch.ones_like(kinds, dtype=torch.float)
        # A hub's belief is spread thin.
        self.parts = summed(ones, self.senders, count * len(types))[self.senders].rsqrt()
        self.degrees = self.received(ones).log1p() / 2
        is_inside = kinds == (types.index("contain") if "contain" in types else -1)
        # All other edges write to a spare place at the end.
        parents = torch.arange(count + 1, device=edges.device)
        parents = parents.scatter(0, torch.where(is_inside, sources, count), targets)[:count]
        self.groups = parents, parents[parents[parents]]

    def received(self, values: Tensor) -> Tensor:
        """For each node and edge type, the sum over the edges that end there."""
        return summed(values, self.receivers, self.count * self.types).view(-1, self.types)


class Round(nn.Module):
    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        width, types = recipe.width, len(recipe.layout["edge_types"])
        heard = 2 * types + _GROUPS + 1 + width
        self.gates = nn.Linear(width, types)
        self.update = mlp(width + heard, width, width, recipe.dropout)
        self.direct = nn.Linear(heard, 1)
        for last in (self.gates, self.update[-1], self.direct):  # A round starts by doing nothing.
            for parameter in last.parameters():
                nn.init.zeros_(parameter)

    def forward(self, states: Tensor, logits: Tensor, graph: Graph) -> tuple[Tensor, Tensor]:
        """What to add to the states, and to the logits."""
        beliefs = logits.masked_fill(~graph.is_function, -1e4).softmax(dim=0)
        sent = beliefs[:, None] * 2 * torch.sigmoid(self.gates(states))
        along_edges = graph.received(sent.flatten().index_select(0, graph.senders) * graph.parts)
        in_groups = [
            (summed(beliefs, group, graph.count).index_select(0, group) - beliefs).clamp(min=0)
            for group in graph.groups
        ]
        shares = torch.cat([along_edges, torch.stack([*in_groups, beliefs], dim=1)], dim=1)
        suspect = (beliefs[:, None] * states).sum(dim=0).expand_as(states)
        heard = torch.cat([(shares / _SMALLEST_SHARE).log1p() / 2, graph.degrees, suspect], dim=1)
        return self.update(torch.cat([states, heard], dim=1)), self.direct(heard)[:, 0]

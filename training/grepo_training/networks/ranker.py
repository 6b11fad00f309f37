"""The ranking network: learned term matching, and then message passing over typed edges."""

import torch
from torch import Tensor, nn

from grepo_model.ranking.calibration import Calibration
from grepo_model.ranking.inputs import LAYOUT
from grepo_training.networks.beliefs import Graph, Round
from grepo_training.networks.parts import mlp
from grepo_training.recipe import Recipe

_FIELDS = len(LAYOUT["fields"])
_SIZES = ("code_size", "prose_size", "is_class", "is_module")
_RARELY = -4.0  # The logit at which a class or module starts, since few are edited.


class TermMatching(nn.Module):
    """Sums (where a keyword stands in the issue) x (where it stands in the node).

    It never sees which word that is, so what it learns carries over to other repositories.
    """

    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        width = recipe.match_width
        self.sizes = [recipe.layout["nodes"].index(name) for name in _SIZES]
        self.in_issue = mlp(len(LAYOUT["terms"]), 2 * width, width)
        self.in_node = mlp(_FIELDS + 3 + len(_SIZES), 2 * width, width)

    def forward(self, nodes: Tensor, terms: Tensor, matches: Tensor) -> Tensor:
        node, term = matches[:, 0], matches[:, 1]
        bits = 2 ** torch.arange(_FIELDS, device=nodes.device)
        fields = (matches[:, 2:3] & bits > 0).float()
        sizes = nodes[:, self.sizes][node]
        places = torch.cat([fields, matches[:, 3:].float().log1p(), sizes], dim=1)
        gains = nn.functional.softplus(self.in_issue(terms)).index_select(0, term)
        gains = gains * torch.sigmoid(self.in_node(places) - 1)
        totals = nodes.new_zeros(nodes.shape[0], gains.shape[1])
        totals = totals.scatter_add(0, node[:, None].expand_as(gains), gains)
        return torch.cat([totals.log1p(), 3 * totals / (totals.amax(dim=0) + 0.1)], dim=1)


def edge_gates(recipe: Recipe, prior: Tensor, ends: Tensor) -> Tensor:
    """The paper's equations 16 and 17. An edge with no prior at either end is left as it is."""
    support = torch.maximum(prior[ends[0]], prior[ends[1]])
    opening = 2 * torch.sigmoid(recipe.gate_slope * (support - recipe.gate_bias)) - 1
    return 1 + recipe.gate_strength * opening * (support > 0)


class Ranker(nn.Module):
    """One subgraph in, narrowed to its layout; a logit for each node out.

    A function's logit means something only beside the others. If the recipe scores places, that of
    a class or a module is its own log-odds.
    """

    mean: Tensor
    scale: Tensor
    calibration: Tensor  # Slope and offset: a row for what is ranked, and one for places.

    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        self.recipe, self.layout = recipe, recipe.layout
        features, has_signals = len(self.layout["nodes"]), recipe.features == "signals"
        self.register_buffer("mean", torch.zeros(features))
        self.register_buffer("scale", torch.ones(features))
        self.register_buffer("calibration", torch.tensor([Calibration()] * 2))
        self.matching = TermMatching(recipe) if has_signals and recipe.match_width else None
        inputs = features + (2 * recipe.match_width if self.matching else 0)
        self.dropout = nn.Dropout(recipe.dropout / 2)
        self.encode = mlp(inputs, recipe.width, recipe.width, recipe.dropout)
        self.layers = nn.ModuleList()
        if recipe.layers:  # PyTorch Geometric takes seconds to import.
            from grepo_training.networks.layers import Layer

            self.layers.extend(Layer(recipe) for _ in range(recipe.layers))
        self.decode = mlp(recipe.width, recipe.width, 1, recipe.dropout)
        self.direct = nn.Linear(inputs, 1)
        self.rounds = nn.ModuleList(Round(recipe) for _ in range(recipe.rounds * has_signals))
        self.places = mlp(recipe.width, recipe.width // 3 + 1, 1) if recipe.scores_places else None

    def forward(self, nodes: Tensor, edges: Tensor, terms: Tensor, matches: Tensor) -> Tensor:
        return self.stages(nodes, edges, terms, matches)[-1]

    def stages(self, nodes: Tensor, edges: Tensor, terms: Tensor, matches: Tensor) -> list[Tensor]:
        """The logits before each round, and at the end."""
        edges = edges if self.recipe.edges else edges[:0]
        inputs = (nodes - self.mean) / self.scale
        if self.matching:
            inputs = torch.cat([inputs, self.matching(nodes, terms, matches)], dim=1)
        states = self._through_layers(self.encode(self.dropout(inputs)), nodes, edges)
        direct = self.direct(inputs)[:, 0]
        stages = [self.decode(states)[:, 0] + direct]
        if self.rounds:
            graph = Graph(edges, self._is_function(nodes), self.layout["edge_types"])
            for one in self.rounds:
                change, gain = one(states, stages[-1], graph)
                states, direct = states + change, direct + gain
                stages.append(self.decode(states)[:, 0] + direct)
        if self.places:
            places = self.places(states)[:, 0] + _RARELY
            stages[-1] = torch.where(self._is_function(nodes), stages[-1], places)
        return stages

    def _is_function(self, nodes: Tensor) -> Tensor:
        columns = [self.layout["nodes"].index(name) for name in ("is_class", "is_module")]
        return nodes[:, columns].sum(dim=1) == 0

    def _through_layers(self, states: Tensor, nodes: Tensor, edges: Tensor) -> Tensor:
        if not self.layers:
            return states
        ends, types = self._with_loops(edges, nodes.shape[0])
        gates = None
        if self.recipe.features == "paper" and "prior" in self.layout["nodes"]:
            gates = edge_gates(self.recipe, nodes[:, self.layout["nodes"].index("prior")], ends)
        for layer in self.layers:
            states = layer(states, ends, types, gates)
        return states

    def _with_loops(self, edges: Tensor, count: int) -> tuple[Tensor, Tensor]:
        """The ends of each edge, and its type as one of many. A loop has a type of its own."""
        if self.training and self.recipe.edge_dropout:
            edges = edges[torch.rand(len(edges), device=edges.device) >= self.recipe.edge_dropout]
        loop, each = len(self.layout["edge_types"]), torch.arange(count, device=edges.device)
        edges = torch.cat([edges, torch.stack([each, each, torch.full_like(each, loop)], dim=1)])
        kinds = edges[:, 2:]
        if "edge_types" in self.recipe.without:
            kinds = kinds * (kinds == loop)
        return edges[:, :2].T, (kinds == torch.arange(loop + 1, device=edges.device)).float()

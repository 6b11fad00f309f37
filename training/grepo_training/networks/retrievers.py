"""Networks that score a pool of candidates by their past: the paper's, and two baselines."""

import torch
from torch import Tensor, nn

from grepo_model.ranking.paper.pool import EVENTS, POOL_LAYOUT
from grepo_training.networks.parts import mlp
from grepo_training.recipe import Retrieval

_WIDTH = 32
_HEADS = 2
_REPLAYS = (6.0, 5.0, 4.0, 3.0, 2.0, 0.0)  # Where TGN's batches end, in log commits ago.


class Events(nn.Module):
    """A node is embedded from its features, and an event from its other node and its time."""

    def __init__(self) -> None:
        super().__init__()
        self.embed = mlp(len(POOL_LAYOUT["nodes"]), 2 * _WIDTH, _WIDTH)
        self.frequencies = nn.Linear(len(POOL_LAYOUT["gaps"]), _WIDTH)

    def tokens(self, states: Tensor, neighbours: Tensor, gaps: Tensor) -> Tensor:
        gathered = nn.functional.embedding(neighbours.clamp(min=0), states)
        return gathered + torch.cos(self.frequencies(gaps))


class EventTransformer(Events):
    """Appendix K.1: the anchors' events make a vector of the issue, to compare each node with."""

    def __init__(self) -> None:
        super().__init__()
        self.encoder = nn.TransformerEncoderLayer(
            _WIDTH, _HEADS, 2 * _WIDTH, dropout=0.0, batch_first=True, norm_first=True
        )
        self.of_issue, self.of_node = nn.Linear(_WIDTH, _WIDTH), nn.Linear(_WIDTH, _WIDTH)

    def forward(self, nodes: Tensor, neighbours: Tensor, gaps: Tensor, anchors: Tensor) -> Tensor:
        states, absent = self.embed(nodes), neighbours[anchors] < 0
        tokens = self.tokens(states, neighbours[anchors], gaps[anchors]) + states[anchors][:, None]
        issue = _mean(self.encoder(tokens, src_key_padding_mask=absent), ~absent).mean(dim=0)
        return torch.cosine_similarity(self.of_issue(issue)[None], self.of_node(states), dim=1)


class _LinkPredictor(Events):
    """Encodes every node from its own events, and scores its link to the mean anchor."""

    def __init__(self) -> None:
        super().__init__()
        self.link = mlp(3 * _WIDTH, _WIDTH, 1)

    def encode(self, states: Tensor, neighbours: Tensor, gaps: Tensor) -> Tensor:
        raise NotImplementedError

    def forward(self, nodes: Tensor, neighbours: Tensor, gaps: Tensor, anchors: Tensor) -> Tensor:
        states = self.encode(self.embed(nodes), neighbours, gaps)
        source = states[anchors].mean(dim=0).expand_as(states)
        scores: Tensor = self.link(torch.cat([states, source, states * source], dim=1))
        return scores[:, 0]


class GraphMixer(_LinkPredictor):
    """Cong et al., 2023: an MLP-Mixer over a node's latest events."""

    def __init__(self) -> None:
        super().__init__()
        self.before_events, self.before_channels = nn.LayerNorm(_WIDTH), nn.LayerNorm(_WIDTH)
        self.across_events = mlp(EVENTS, EVENTS // 2, EVENTS)
        self.across_channels = mlp(_WIDTH, 2 * _WIDTH, _WIDTH)

    def encode(self, states: Tensor, neighbours: Tensor, gaps: Tensor) -> Tensor:
        present = neighbours >= 0
        tokens = self.tokens(states, neighbours, gaps) * present[..., None]
        tokens = tokens + self.across_events(self.before_events(tokens).mT).mT
        tokens = tokens + self.across_channels(self.before_channels(tokens))
        return states + _mean(tokens, present)


class Tgn(_LinkPredictor):
    """Rossi et al., 2020: events update each node's memory, and attention reads its neighbours'.

    Memories start empty for each task, and its events are replayed in batches, oldest first.
    """

    def __init__(self) -> None:
        super().__init__()
        self.update = nn.GRUCell(_WIDTH, _WIDTH)
        self.attention = nn.MultiheadAttention(_WIDTH, _HEADS, batch_first=True)

    def encode(self, states: Tensor, neighbours: Tensor, gaps: Tensor) -> Tensor:
        memory, waiting = torch.zeros_like(states), neighbours >= 0
        times, others = torch.cos(self.frequencies(gaps)), neighbours.clamp(min=0)
        for end in _REPLAYS:
            due = waiting & (gaps[..., 0] >= end)
            waiting = waiting & ~due
            messages = _mean(nn.functional.embedding(others, states + memory) + times, due)
            memory = torch.where(due.any(dim=1)[:, None], self.update(messages, memory), memory)
        states = states + memory
        tokens = nn.functional.embedding(others, states) + times
        heard: Tensor = self.attention(states[:, None], tokens, tokens, neighbours < 0)[0]
        return states + heard[:, 0]


def _mean(tokens: Tensor, present: Tensor) -> Tensor:
    weights = present[..., None].float()
    return (tokens * weights).sum(dim=1) / weights.sum(dim=1).clamp(min=1)


RETRIEVERS: dict[Retrieval, type[Events]] = {
    "transformer": EventTransformer,
    "tgn": Tgn,
    "graphmixer": GraphMixer,
}

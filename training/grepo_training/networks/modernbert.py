"""A ModernBERT whose own weights are frozen, with a low-rank change to each linear layer."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

from grepo_model.extras.encoders.conventions import read_table
from grepo_model.extras.encoders.runtimes.modernbert import CONFIG
from grepo_model.extras.encoders.runtimes.safetensors_file import as_floats, read_tensors

_LINEAR = ("attn.Wqkv", "attn.Wo", "mlp.Wi", "mlp.Wo")
_WIDTHS = (80, 144, 192)  # Texts between two of these lengths are padded alike.
_ATTENTION = [SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]  # cuDNN's plans each new shape.

Tokens = NDArray[np.int32]


class TunedBert(nn.Module):
    """It computes what `runtimes/modernbert.py` does, and can learn."""

    def __init__(self, weights: Path, rank: int, pooling: str | None, device: str) -> None:
        super().__init__()
        self._config, self._pooling = read_table(weights.with_name(CONFIG)), pooling
        self._frozen: dict[str, Tensor] = {}
        for name, stored in read_tensors(weights).items():
            short = name.removeprefix("model.").removesuffix(".weight")
            self._frozen[short] = torch.from_numpy(as_floats(stored)).to(device)
        count = self._config["num_hidden_layers"]
        self._linear = [f"layers.{n}.{name}" for n in range(count) for name in _LINEAR]
        shapes = [self._frozen[name].shape for name in self._linear]
        self.ups = nn.ParameterList(torch.zeros(rows, rank) for rows, _ in shapes)
        self.downs = nn.ParameterList(torch.randn(rank, size) / size**0.5 for _, size in shapes)
        self._heads = self._config["num_attention_heads"]
        self.to(device)

    def factors(self) -> dict[str, NDArray[Any]]:
        return {
            f"{name}.{part}": factor.detach().cpu().numpy()
            for part, factors in (("up", self.ups), ("down", self.downs))
            for name, factor in zip(self._linear, factors, strict=True)
        }

    def forward(self, texts: Sequence[Tokens]) -> Tensor:
        """A vector of length 1 for each."""
        device, weights = self.ups[0].device, dict(self._frozen)
        for name, up, down in zip(self._linear, self.ups, self.downs, strict=True):
            changed = weights[name] + up @ down
            weights[name] = changed.bfloat16() if changed.is_cuda else changed
        lengths = np.array(list(map(len, texts)))
        order, vectors = np.argsort(lengths, kind="stable"), []
        for _, group in groupby(order, key=lambda row: np.searchsorted(_WIDTHS, lengths[row])):
            rows = list(group)
            present = np.arange(-(-lengths[rows].max() // 8) * 8) < lengths[rows, None]
            ids = np.zeros(present.shape, np.int64)
            ids[present] = np.concatenate([texts[row] for row in rows])
            tokens, mask = (torch.from_numpy(it).to(device) for it in (ids, present))
            with sdpa_kernel(_ATTENTION):
                states = self._states(weights, tokens, mask)
            is_cls = self._pooling == "cls"
            vectors.append(states[:, 0] if is_cls else (states * mask[..., None]).sum(dim=1))
        back = torch.from_numpy(np.argsort(order)).to(device)
        return functional.normalize(torch.cat(vectors)[back])

    def _states(self, weights: Mapping[str, Tensor], ids: Tensor, present: Tensor) -> Tensor:
        config, count = self._config, self._config["num_hidden_layers"]
        places, epsilon = torch.arange(ids.shape[1], device=ids.device), config["norm_eps"]
        distances, seen = (places[:, None] - places).abs(), present[:, None, None]
        # Far into the padding, a token must still see something.
        is_near = seen & (distances <= config["local_attention"] // 2) | (distances == 0)
        kind = weights["layers.0.attn.Wo"].dtype
        everywhere = self._rotation(places, config["global_rope_theta"]).to(kind), seen
        nearby = self._rotation(places, config["local_rope_theta"]).to(kind), is_near
        states = _norm(
            weights["embeddings.tok_embeddings"][ids], weights["embeddings.norm"], epsilon
        )
        normed = states.to(kind)
        norms = [*(f"layers.{number}.attn_norm" for number in range(1, count)), "final_norm"]
        for number, next_norm in enumerate(norms):
            first, *rest = (weights[f"layers.{number}.{it}"] for it in (*_LINEAR, "mlp_norm"))
            rotation, mask = nearby if number % config["global_attn_every_n_layers"] else everywhere
            heads = functional.linear(normed, first).view(*ids.shape, 3, self._heads, -1)
            queries, keys, values = (it.transpose(1, 2) for it in _turned(heads, rotation))
            mixed = functional.scaled_dot_product_attention(queries, keys, values, mask)
            mixed = mixed.transpose(1, 2).flatten(2)
            states, normed = _onward(states, mixed, rest, weights[next_norm], epsilon)
        return _norm(states, weights["final_norm"], epsilon)

    def _rotation(self, places: Tensor, base: float) -> Tensor:
        """For each position, the cosines and sines that turn a head's pairs of dimensions."""
        width = self._config["hidden_size"] // self._heads
        steps = torch.arange(0, width, 2, device=places.device)
        angles = places[:, None, None] * float(base) ** (-steps / width)
        return torch.stack([angles.cos(), angles.sin()])


def _turned(heads: Tensor, rotation: Tensor) -> list[Tensor]:
    """Queries, keys and values."""
    (*turning, values), (cosines, sines) = heads.unbind(dim=2), rotation.unbind()
    turned = [
        torch.cat([one * cosines - other * sines, other * cosines + one * sines], dim=-1)
        for one, other in (it.chunk(2, dim=-1) for it in turning)
    ]
    return [*turned, values]


def _onward(
    states: Tensor, mixed: Tensor, weights: list[Tensor], next_norm: Tensor, epsilon: float
) -> tuple[Tensor, Tensor]:
    """The rest of a layer after its attention: the states, and what the next layer reads."""
    joining, widening, narrowing, norm = weights
    states = states + functional.linear(mixed, joining)
    normed = _norm(states, norm, epsilon).to(mixed.dtype)
    wide, gate = functional.linear(normed, widening).chunk(2, dim=-1)
    states = states + functional.linear(functional.gelu(wide) * gate, narrowing)
    return states, _norm(states, next_norm, epsilon).to(mixed.dtype)


def _norm(states: Tensor, scale: Tensor, epsilon: float) -> Tensor:
    return functional.layer_norm(states, scale.shape, scale, eps=epsilon)

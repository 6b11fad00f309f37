"""A ModernBERT's own safetensors as an ONNX model, made in memory each time that it is opened.

The recommended encoder is one, and its makers publish no other format.
"""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grepo_model.extras.encoders.conventions import read_table
from grepo_model.extras.encoders.runtimes.onnx_graph import FLOAT, INT32, INT64, Graph
from grepo_model.extras.encoders.runtimes.safetensors_file import as_floats, read_tensors
from grepo_model.extras.encoders.runtimes.tuning import Tuning

WEIGHTS, CONFIG = "model.safetensors", "config.json"
_BIASES = ("attention_bias", "mlp_bias", "norm_bias")
_UNSEEN = -1e4  # Added to the attention for a token that is too far away.
_LARGEST_WEIGHT = 63  # Seven bits, whose sums AVX2 cannot overflow.
_TINY = np.array(1e-12, np.float32)


def is_modernbert(config: Path | None) -> bool:
    """Of the usual design, which is the one that is built here."""
    table = read_table(config) if config else {}
    is_usual = table.get("hidden_activation") == "gelu" and not any(map(table.get, _BIASES))
    return table.get("model_type") == "modernbert" and is_usual and "local_rope_theta" in table


def as_onnx(weights: Path, longest: int, tuning: Tuning | None, *, int8: bool) -> bytes:
    """For texts of up to `longest` tokens. Damaged files raise whatever reading them does."""
    config = read_table(weights.with_name(CONFIG))
    # Those that were saved with a head have the prefix.
    tensors = {name.removeprefix("model."): it for name, it in read_tensors(weights).items()}
    return _Builder(config, tensors, tuning, int8).model(longest)


class _Builder:
    def __init__(
        self,
        config: dict[str, Any],
        tensors: dict[str, NDArray[Any]],
        tuning: Tuning | None,
        int8: bool,
    ) -> None:
        self._config, self._tensors, self._tuning, self._int8 = config, tensors, tuning, int8
        self._graph = graph = Graph()
        self._heads = int(config["num_attention_heads"])
        self._positions = graph.input("position_ids", INT64)
        self._present = graph.input("attention_mask", INT32)

    def model(self, longest: int) -> bytes:
        graph, config, apply = self._graph, self._config, self._graph.apply
        table = self._tensors["embeddings.tok_embeddings.weight"]
        tokens = apply("Cast", apply("Gather", table, graph.input("input_ids", INT64)), to=FLOAT)
        states = self._norm(tokens, "embeddings.norm")
        everywhere = self._rotation(config["global_rope_theta"], longest), ""
        nearby = self._rotation(config["local_rope_theta"], longest), self._window()
        for number in range(config["num_hidden_layers"]):
            layer = f"layers.{number}"
            is_local = number % config["global_attn_every_n_layers"]
            rotation, window = nearby if is_local else everywhere
            normed = self._norm(states, f"{layer}.attn_norm") if number else states
            states = apply("Add", states, self._attention(normed, layer, rotation, window))
            states = apply("Add", states, self._feed_forward(states, layer))
        return graph.model("last_hidden_state", self._norm(states, "final_norm"))

    def _attention(self, states: str, layer: str, rotation: list[str], window: str) -> str:
        apply, heads = self._graph.apply, self._heads
        *turning, values = self._graph.split(self._linear(states, f"{layer}.attn.Wqkv"), 3)
        queries, keys = (
            apply("com.microsoft.RotaryEmbedding", it, self._positions, *rotation) for it in turning
        )
        inputs = queries, keys, values, "", self._present, window
        mixed = apply("com.microsoft.MultiHeadAttention", *inputs, num_heads=heads)
        return self._linear(mixed, f"{layer}.attn.Wo")

    def _feed_forward(self, states: str, layer: str) -> str:
        apply, normed = self._graph.apply, self._norm(states, f"{layer}.mlp_norm")
        wide, gate = self._graph.split(self._linear(normed, f"{layer}.mlp.Wi"), 2)
        return self._linear(
            apply("Mul", apply("com.microsoft.Gelu", wide), gate), f"{layer}.mlp.Wo"
        )

    def _rotation(self, base: float, longest: int) -> list[str]:
        """The cosines and sines by which each position turns a head's pairs of dimensions."""
        width = self._config["hidden_size"] // self._heads
        angles = np.outer(np.arange(longest), float(base) ** (-np.arange(0, width, 2) / width))
        return [self._graph.constant(it(angles).astype(np.float32)) for it in (np.cos, np.sin)]

    def _window(self) -> str:
        """For each text and each pair of its tokens: 0 if they see each other."""
        apply = self._graph.apply
        rows, columns = (apply("Unsqueeze", self._positions, np.array([1, it])) for it in (3, 2))
        distances = apply("Abs", apply("Sub", rows, columns))
        is_far = apply("Greater", distances, np.array(self._config["local_attention"] // 2))
        return apply("Where", is_far, np.array(_UNSEEN, np.float32), np.array(0, np.float32))

    def _norm(self, states: str, name: str) -> str:
        scale, epsilon = as_floats(self._tensors[f"{name}.weight"]), self._config["norm_eps"]
        return self._graph.apply("LayerNormalization", states, scale, epsilon=float(epsilon))

    def _linear(self, states: str, name: str) -> str:
        apply, weights = self._graph.apply, as_floats(self._tensors[f"{name}.weight"])
        if self._tuning:
            weights += self._tuning.change(name)
        if not self._int8:
            return apply("MatMul", states, weights.T)
        scales = np.maximum(np.abs(weights).max(axis=1), _TINY) / _LARGEST_WEIGHT
        rounded = np.rint(weights.T / scales).astype(np.int8)
        # The operator has one scale for all tokens, and a few have huge states. Scaling each token
        # first takes the recommended encoder's cosine with its exact vectors from 0.99 to 0.999.
        sizes = apply("Max", apply("ReduceMax", apply("Abs", states), axes=[-1]), _TINY)
        scaled = apply("Div", states, sizes)
        product = apply("com.microsoft.DynamicQuantizeMatMul", scaled, rounded, scales)
        return apply("Mul", product, sizes)

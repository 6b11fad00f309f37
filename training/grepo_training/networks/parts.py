"""What several networks are made of."""

from torch import Tensor, nn


def mlp(inputs: int, hidden: int, outputs: int, dropout: float = 0.0) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(inputs, hidden), nn.SiLU(), nn.Dropout(dropout), nn.Linear(hidden, outputs)
    )


def summed(values: Tensor, places: Tensor, count: int) -> Tensor:
    """For each of `count` places, the sum of its values. `index_add` would export wrongly."""
    return values.new_zeros(count).scatter_add(0, places, values)

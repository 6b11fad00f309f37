"""The columns of one kind of evidence, for the candidates of one failure."""

from collections.abc import Callable, Container, Iterable, Mapping

import numpy as np

from grepo_indexer.arrays import Floats


class Table(dict[str, Floats]):
    def __init__(self, nodes: list[int]) -> None:
        self.nodes = nodes

    def flag(self, name: str, marked: Container[int]) -> None:
        self.each(name, marked.__contains__)

    def each(self, name: str, value: Callable[[int], float]) -> None:
        self[name] = np.array(list(map(value, self.nodes)), np.float64)

    def count(self, name: str, counts: Mapping[int, float]) -> None:
        self.each(name, lambda node: counts.get(node, 0))
        self[name] = np.log1p(self[name])

    def fill(self, name: str, value: float) -> None:
        self[name] = np.full(len(self.nodes), float(value))

    def ordered(self, name: str, marked: Iterable[int]) -> None:
        """Whether each is marked, and how near the front: 1, a half, a third and so on."""
        ranks = {node: rank for rank, node in enumerate(marked, 1)}
        self.flag(name, ranks)
        self.each(f"{name}_first", lambda node: 1 / ranks.get(node, np.inf))

    def compared(self, name: str) -> None:
        """Adds how few of the other candidates have as much."""
        values = self[name]
        as_much = len(values) - np.sort(values).searchsorted(values)
        self[f"{name}_rank"] = (values > 0) / np.sqrt(np.maximum(as_much, 1))

"""The features of a snapshot's nodes, for one query."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from grepo_indexer.arrays import Bools, Floats, Ints

Nodes = Ints | slice
Formula = Callable[[Nodes], Floats]
Source = str | Floats | Formula  # One of these columns by its name, or values from elsewhere.


@dataclass(frozen=True, slots=True)
class _Constant:
    value: float
    size: int

    def __call__(self, nodes: Nodes) -> Floats:
        return np.full(self.size if isinstance(nodes, slice) else len(nodes), self.value, "f4")


class Columns(Mapping[str, Floats]):
    """A column has a value for every node, and is zero until it is written.

    Most are read only for the few hundred nodes of the subgraph. So one may be set to a formula,
    which is worked out for the nodes that are asked for. A formula must not refer to the columns or
    to a signal: the cycle would keep a query's arrays until the next garbage collection.
    """

    def __init__(self, names: Iterable[str], size: int) -> None:
        self._size = size
        self._values: dict[str, Floats | Formula] = dict.fromkeys(names, _Constant(0, size))

    def __getitem__(self, name: str) -> Floats:
        values = self._values[name]
        if callable(values):
            values = self._values[name] = values(slice(None))
        return values

    def __setitem__(self, name: str, values: Floats | Formula) -> None:
        if name not in self._values:
            raise KeyError(name)
        self._values[name] = values

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __contains__(self, name: object) -> bool:
        return name in self._values

    def extend(self, others: "Columns") -> None:
        self._values |= others._values

    def is_blank(self, source: Source) -> bool:
        values = self.formula(source)
        return isinstance(values, _Constant) and not values.value

    def formula(self, source: Source) -> Formula:
        values = self._values[source] if isinstance(source, str) else source
        return values if callable(values) else values.__getitem__

    def at(self, name: str, nodes: Ints) -> Floats:
        return self.formula(name)(nodes)

    def fill(self, name: str, value: float) -> None:
        self[name] = _Constant(value, self._size)

    def raise_to(self, name: str, nodes: int | list[int] | Ints, least: float | Floats) -> None:
        values = self[name]
        values[nodes] = np.maximum(values[nodes], least)

    def derive(self, name: str, combine: Callable[..., Floats], *sources: Source) -> None:
        """From the values that each node has in the sources, which must not change afterwards."""
        formulas = list(map(self.formula, sources))
        self[name] = lambda nodes: combine(*(formula(nodes) for formula in formulas))

    def inherit(self, name: str, source: Source, donors: Ints, heirs: Bools | None = None) -> None:
        """Each node, or each of the `heirs`, gets the value that its donor has in `source`."""
        values = self.formula(source)
        if self.is_blank(values):
            self[name] = values
        elif heirs is None:
            self[name] = lambda nodes: values(donors[nodes])
        else:
            self[name] = lambda nodes: values(donors[nodes]) * heirs[nodes]

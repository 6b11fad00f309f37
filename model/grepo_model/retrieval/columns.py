"""The features of a snapshot's nodes, for one query."""

from collections.abc import Callable, Iterable, Iterator, Mapping

import numpy as np

from grepo_indexer.arrays import Bools, Floats, Ints

Nodes = Ints | slice
Formula = Callable[[Nodes], Floats]


class Columns(Mapping[str, Floats]):
    """A column has a value for every node, and is zero until it is written.

    Most are read only for the few hundred nodes of the subgraph. So one may be set to a formula,
    which is worked out for the nodes that are asked for. A formula must not refer to the columns or
    to a signal: the cycle would keep a query's arrays until the next garbage collection.
    """

    def __init__(self, names: Iterable[str], size: int) -> None:
        self._size, self._blank = size, _constant(0, size)
        self._values: dict[str, Floats | Formula] = dict.fromkeys(names, self._blank)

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

    def is_blank(self, name: str) -> bool:
        return self._values[name] is self._blank

    def fill(self, name: str, value: float) -> None:
        self[name] = _constant(value, self._size)

    def at(self, name: str, nodes: Ints) -> Floats:
        return self._formula(name)(nodes)

    def derive(self, name: str, combine: Callable[..., Floats], *sources: str | Floats) -> None:
        """From the values that each node has in other columns, or in unchanging arrays."""
        formulas = list(map(self._formula, sources))
        self[name] = lambda nodes: combine(*(formula(nodes) for formula in formulas))

    def inherit(
        self, name: str, source: str | Floats, donors: Ints, heirs: Bools | None = None
    ) -> None:
        """Each node, or each of the `heirs`, gets the value that its donor has in `source`."""
        values = self._formula(source)
        if values is self._blank:
            self[name] = self._blank
        elif heirs is None:
            self[name] = lambda nodes: values(donors[nodes])
        else:
            self[name] = lambda nodes: values(donors[nodes]) * heirs[nodes]

    def _formula(self, source: str | Floats) -> Formula:
        values = self._values[source] if isinstance(source, str) else source
        return values if callable(values) else values.__getitem__


def _constant(value: float, size: int) -> Formula:
    return lambda nodes: np.full(size if isinstance(nodes, slice) else len(nodes), value, "f4")

"""What an encoder hands to the ranking."""

from typing import NamedTuple

from grepo_indexer.arrays import Floats, Ints

NEAREST = 1000  # Functions for each query.


class Nearest(NamedTuple):
    kind: str  # Of the query: `issue`, `title`, `detail` (its code or its errors) or `hint`.
    nodes: Ints  # The nearest first.
    scores: Floats  # In standard deviations above the similarity of the snapshot's usual function.

"""What an encoder hands to the ranking."""

from collections.abc import Callable
from typing import NamedTuple

from grepo_indexer.arrays import Floats, Ints
from grepo_model.retrieval.locating.sources import Sources

NEAREST = 1000  # Functions for each query.

Lifts = Callable[[Sources, Ints], Floats | None]
"""Reads those functions, and gives what to add to each one's logit. None if it cannot now."""


class Nearest(NamedTuple):
    kind: str  # Of the query: `issue`, `title`, `detail` (its code or its errors) or `hint`.
    nodes: Ints  # The nearest first.
    scores: Floats  # In standard deviations above the similarity of the snapshot's usual function.

"""A test's cases: one for each set of parameters, in each class that inherits it.

A run may have only some of them, so for each case the newest layer shows.
"""

import sqlite3
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from grepo_indexer.arrays import Ints
from grepo_indexer.runs.layers import Layer
from grepo_indexer.runs.store import UNNAMED, pack_ids, unpack_ids


class Case(NamedTuple):
    packed_calls: bytes  # A suite may have a hundred thousand cases.
    failed: bool | None  # None if it was imported, until it is stored.

    @classmethod
    def of(cls, calls: Ints, failed: bool | None) -> "Case":
        return cls(pack_ids(np.unique(calls)), failed)

    @property
    def calls(self) -> Ints:
        return unpack_ids(self.packed_calls)


def all_calls(cases: Iterable[Case]) -> Ints:
    return np.unique(np.concatenate([case.calls for case in cases]))


def cases_in(db: sqlite3.Connection, layer: Layer, test: int) -> dict[str, Case | None]:
    """By name. None stands for a case of an older layer that was found gone."""
    key = layer.id, test
    whole = db.execute("SELECT calls FROM tests WHERE trace = ? AND test = ?", key).fetchone()
    if whole is None:
        return {}
    query = "SELECT name, calls, failed FROM cases WHERE trace = ? AND test = ?"
    found = {
        str(name, errors="surrogatepass"): None if calls is None else Case(calls, bool(failed))
        for name, calls, failed in db.execute(query, key).fetchall()
    }
    return found or {UNNAMED: Case(whole[0], test in layer.failing)}  # Format 1 had no cases.


def shown_cases(
    db: sqlite3.Connection, layers: Sequence[Layer], test: int
) -> dict[str, tuple[Case, Layer]]:
    """By name, each with the layer that it is from. `layers` are newest first."""
    found: dict[str, tuple[Case | None, Layer]] = {}
    for layer in layers:
        cases = cases_in(db, layer, test)
        found = {name: (case, layer) for name, case in cases.items()} | found
        if test in layer.gone or (cases and test not in layer.partial):
            break
    return {name: (case, layer) for name, (case, layer) in found.items() if case}


def partly_shown(layers: Sequence[Layer]) -> dict[int, Layer]:
    """The tests whose newest layer lacks some of their cases, each with that layer."""
    return {
        test: layer for layer in layers for test in layer.partial.intersection(layer.shown.tolist())
    }

"""A test's cases: one for each set of parameters, in each class that inherits it.

A run may have only some of them, so for each case the newest layer shows.
"""

import json
import sqlite3
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from grepo_indexer.arrays import Ints
from grepo_indexer.runs.traces.layers import Counted, Layer
from grepo_indexer.runs.traces.store import TEST_CODE, UNKNOWN, UNNAMED, pack_ids, unpack_ids

_ENDS = "SELECT caller, callee FROM json_each(?) JOIN calls ON calls.id = value"
_OWN = "SELECT functions, calls FROM tests WHERE trace = ? AND test = ?"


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


def depths(callers: Ints, callees: Ints, test: int) -> tuple[Ints, Ints]:
    """The functions in one test's calls, and the fewest calls from test code to each, or 0.

    A caller has run even if nothing called it: a generator may have been started earlier.
    """
    ids, ends = np.unique(np.concatenate([callers, callees]), return_inverse=True)
    sources, targets = ends[: len(callers)], ends[len(callers) :]
    is_test = (ids == TEST_CODE) | (ids == test)
    found = np.zeros(len(ids), np.int32)
    reached, depth = is_test.copy(), 0
    while len(step := targets[reached[sources] & ~reached[targets]]):
        depth += 1
        found[step], reached[step] = depth, True
    is_function = ~is_test & (ids != UNKNOWN)
    return ids[is_function], found[is_function]


class Blend(NamedTuple):
    """A test whose cases are spread over several layers, put together for a reader."""

    depths: dict[int, int]  # By function.
    failed: bool
    added: dict[Counted, Ints]  # To what the test's newest layer counts for it.


def blend_cases(db: sqlite3.Connection, layers: Sequence[Layer]) -> dict[int, Blend]:
    """By test."""
    blends = {}
    for test, newest in partly_shown(layers).items():
        cases = [case for case, _ in shown_cases(db, layers, test).values()]
        calls = all_calls(cases)
        rows = db.execute(_ENDS, (json.dumps(calls.tolist()),)).fetchall()
        ends = np.array(rows, np.int64).reshape(-1, 2)
        ran, distances = depths(ends[:, 0], ends[:, 1], test)
        own_ran, own_calls = map(unpack_ids, db.execute(_OWN, (newest.id, test)).fetchone())
        blends[test] = Blend(
            dict(zip(ran.tolist(), distances.tolist(), strict=True)),
            any(case.failed for case in cases),
            {"functions": np.setdiff1d(ran, own_ran), "calls": np.setdiff1d(calls, own_calls)},
        )
    return blends

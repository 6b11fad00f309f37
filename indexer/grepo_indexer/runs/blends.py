"""The tests whose cases are spread over several layers, put together for a reader."""

import json
import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from grepo_indexer.arrays import Ints
from grepo_indexer.runs.cases import all_calls, partly_shown, shown_cases
from grepo_indexer.runs.layers import Counted, Layer
from grepo_indexer.runs.recording import depths
from grepo_indexer.runs.store import unpack_ids

_ENDS = "SELECT caller, callee FROM json_each(?) JOIN calls ON calls.id = value"
_OWN = "SELECT functions, calls FROM tests WHERE trace = ? AND test = ?"


class Blend(NamedTuple):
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

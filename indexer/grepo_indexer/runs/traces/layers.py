"""Traces of several commits, laid over each other: for each test, the newest shows."""

import sqlite3
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from grepo_indexer.arrays import Ints
from grepo_indexer.errors import GrepoError
from grepo_indexer.git.repository import Repository
from grepo_indexer.runs.traces.store import unpack, unpack_ids

Counted = Literal["functions", "calls"]


@dataclass(frozen=True, slots=True)
class Layer:
    """Runs at one commit. Tests are ids of places, in ascending order."""

    id: int
    commit: str  # Empty outside git, and before the first commit.
    time: float
    shown: Ints
    hidden: Ints  # A newer layer has these tests too, or found them gone.
    failing: Ints  # Of all that it has, by the cases that it has.
    gone: frozenset[int]
    partial: frozenset[int]  # Older layers have other cases of these tests.


def read_layers(db: sqlite3.Connection, is_usable: Callable[[str], bool]) -> list[Layer]:
    """Newest first."""
    layers = []
    taken: Ints = np.zeros(0, np.int64)
    query = "SELECT id, commit_id, time, tests, failing, gone FROM traces ORDER BY time DESC"
    for number, commit, time, *blobs in db.execute(query).fetchall():
        if is_usable(commit):
            tests, failing, gone = map(unpack_ids, blobs)
            is_hidden = np.isin(tests, taken, kind="table")
            shown, hidden = tests[~is_hidden], tests[is_hidden]
            marks = frozenset(gone.tolist()), _partial(db, number)
            layers.append(Layer(number, commit, float(time), shown, hidden, failing, *marks))
            taken = np.concatenate([taken, shown, gone])
    return layers


def _partial(db: sqlite3.Connection, trace: int) -> frozenset[int]:
    if db.execute("PRAGMA user_version").fetchone() == (1,):  # Only writing upgrades the file.
        return frozenset()
    return frozenset(n for (n,) in db.execute("SELECT test FROM partial WHERE trace = ?", (trace,)))


def is_ancestor(repository: Repository, traced: str, commit: str | None) -> bool:
    """A commit is its own ancestor."""
    if not traced or commit is None:
        return False
    try:
        if traced != commit:
            repository.git("merge-base", "--is-ancestor", "--", traced, commit)
    except GrepoError:  # It is not, or git has pruned it.
        return False
    return True


def count_tests(db: sqlite3.Connection, layer: Layer, what: Counted) -> Ints:
    """How many of the layer's shown tests ran each function or call, by its id."""
    (blob,) = db.execute(f"SELECT {what} FROM traces WHERE id = ?", (layer.id,)).fetchone()
    counts = unpack(blob).copy()
    tests, step = layer.hidden, -1
    if len(layer.shown) < len(layer.hidden):  # Whichever means fewer rows to read.
        counts[:], tests, step = 0, layer.shown, 1
    query = f"SELECT {what} FROM tests WHERE trace = ? AND test = ?"
    for test in tests.tolist():
        counts[unpack_ids(db.execute(query, (layer.id, test)).fetchone()[0])] += step
    return counts

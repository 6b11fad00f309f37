"""Questions to the traces that one listing may use. Each reads only the rows that it needs."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property

import numpy as np

from grepo_indexer.arrays import Ints
from grepo_indexer.graph.snapshot import Snapshot
from grepo_indexer.history.diffs.moves import Place
from grepo_indexer.index import Index
from grepo_indexer.runs.traces.ageing import count_changed
from grepo_indexer.runs.traces.cases import Blend, blend_cases
from grepo_indexer.runs.traces.layers import Counted, Layer, count_tests
from grepo_indexer.runs.traces.store import DAMAGE, UNKNOWN, decode, encode, unpack, unpack_ids

_CALLEES = "SELECT id, callee FROM calls WHERE caller = ?"
_CALLERS = f"SELECT id, caller FROM calls WHERE callee = ? AND caller > {UNKNOWN}"


class Traces:
    """A place may have gone since it was traced. Damage gives empty answers, never an error."""

    def __init__(
        self, db: sqlite3.Connection, layers: list[Layer], on_damage: Callable[[Exception], None]
    ) -> None:
        self.layers = [layer for layer in layers if len(layer.shown)]
        self._usable = layers  # One that shows no test may still show a case.
        self.test_count = sum(len(layer.shown) for layer in layers)
        self._db = db
        self._on_damage = on_damage
        self._ids: dict[Place, int | None] = {}
        self._known: dict[int, Place] = {}
        self._counted: dict[Counted, list[int]] = {}

    def coverage(self, test: Place) -> dict[Place, int] | None:
        """The functions outside test code that it ran. None if it has no trace.

        Each comes with the fewest calls that lead to it from test code, or 0 if that is unknown.
        """
        query = "SELECT functions, depths FROM tests WHERE trace = ? AND test = ?"
        with self._guarded():
            number = self._id(test)
            if number is not None and (blend := self._blends.get(number)):
                return dict(
                    zip(self._places(list(blend.depths)), blend.depths.values(), strict=True)
                )
            for layer in self.layers:
                if number is not None and number in layer.shown:
                    functions, depths = self._db.execute(query, (layer.id, number)).fetchone()
                    places = self._places(unpack_ids(functions).tolist())
                    return dict(zip(places, unpack(depths).tolist(), strict=True))
        return None

    def runs(self, places: Iterable[Place]) -> list[int]:
        """How many traced tests ran each."""
        places = list(places)
        with self._guarded():
            counts = self._counts("functions")
            return [counts[n] if n and n < len(counts) else 0 for n in map(self._id, places)]
        return [0] * len(places)

    def failing(self) -> list[Place]:
        with self._guarded():
            failing = {test for test, blend in self._blends.items() if blend.failed}
            for layer in self.layers:
                failing.update(np.intersect1d(layer.failing, layer.shown).tolist())
            return sorted(self._places(list(failing)))
        return []

    def callees(self, place: Place) -> list[Place]:
        """Over all tests. Test code is neither a caller nor a callee."""
        return self._neighbours(_CALLEES, place)

    def callers(self, place: Place) -> list[Place]:
        return self._neighbours(_CALLERS, place)

    def tests_of(self, place: Place, most: int) -> list[Place]:
        """The most direct first, and then those that run least else. A trace keeps 100."""
        query = "SELECT tests, depths FROM nearest WHERE trace = ? AND function = ?"
        with self._guarded():
            number, blends = self._id(place) or 0, self._blends
            found = [(one.depths[number], n) for n, one in blends.items() if number in one.depths]
            for layer in self.layers:
                if row := self._db.execute(query, (layer.id, number)).fetchone():
                    tests, depths = map(unpack, row)
                    shown = ~np.isin(tests, layer.hidden, kind="table")
                    shown &= ~np.isin(tests, list(blends))
                    found += zip(depths[shown].tolist(), tests[shown].tolist(), strict=True)
            found.sort(key=lambda pair: (pair[0] == 0, pair[0]))
            return self._places([test for _, test in found[:most]])
        return []

    def count_changed(self, index: Index, snapshot: Snapshot) -> tuple[int, int]:
        """How many functions the tests ran, and how many of those have changed or gone since."""
        query = "SELECT sources FROM traces WHERE id = ?"
        with self._guarded():
            ran = [n for n, count in enumerate(self._counts("functions")) if count]
            stored = [self._db.execute(query, (layer.id,)).fetchone()[0] for layer in self._usable]
            return len(ran), count_changed(index, snapshot, self._places(ran), stored)
        return 0, 0

    @cached_property
    def _blends(self) -> dict[int, Blend]:
        return blend_cases(self._db, self._usable)

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except DAMAGE as error:
            self._on_damage(error)

    def _neighbours(self, query: str, place: Place) -> list[Place]:
        with self._guarded():
            counts = self._counts("calls")
            rows = self._db.execute(query, (self._id(place),)).fetchall()
            return sorted(self._places([n for c, n in rows if c < len(counts) and counts[c]]))
        return []

    def _counts(self, what: Counted) -> list[int]:
        if what not in self._counted:
            parts = [count_tests(self._db, layer, what) for layer in self.layers]
            added = [blend.added[what] for blend in self._blends.values()]
            parts.append(np.bincount(np.concatenate([np.zeros(0, np.int64), *added])))
            total: Ints = np.zeros(max(map(len, parts)), np.int64)
            for part in parts:
                total[: len(part)] += part
            self._counted[what] = total.tolist()
        return self._counted[what]

    def _id(self, place: Place) -> int | None:
        if place not in self._ids:
            query = "SELECT id FROM places WHERE symbol = ?"
            row = self._db.execute(query, (encode(place),)).fetchone()
            self._ids[place] = row and row[0]
        return self._ids[place]

    def _places(self, ids: list[int]) -> list[Place]:
        if new := [number for number in ids if number not in self._known]:
            query = "SELECT places.id, symbol FROM json_each(?) JOIN places ON places.id = value"
            for number, symbol in self._db.execute(query, (json.dumps(new),)):
                self._known[number] = place = decode(symbol)
                self._ids[place] = number
        return [self._known[number] for number in ids]

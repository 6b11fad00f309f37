"""Adds a recording to the trace of its commit, and works out what readers will ask."""

import sqlite3
from collections import Counter
from collections.abc import Iterable
from contextlib import closing, suppress
from pathlib import Path

import numpy as np

from grepo_indexer.arrays import Ints, run_starts
from grepo_indexer.errors import GrepoError
from grepo_indexer.graph.snapshot import Snapshot
from grepo_indexer.history.diffs.moves import Place
from grepo_indexer.history.places import node_of
from grepo_indexer.index import Index
from grepo_indexer.runs.recording import Recording
from grepo_indexer.runs.traces import store
from grepo_indexer.runs.traces.ageing import fingerprints
from grepo_indexer.runs.traces.cases import (
    Case,
    all_calls,
    cases_in,
    depths,
    partly_shown,
    shown_cases,
)
from grepo_indexer.runs.traces.layers import is_ancestor, read_layers
from grepo_indexer.runs.traces.merging import Merger
from grepo_indexer.runs.traces.store import pack, pack_ids, unpack, unpack_ids
from grepo_indexer.storage import privacy

MOST_COMMITS = 16
_NEAREST = 100
_OF_TESTS = ("tests", "cases", "partial")  # The tables that have rows for each test of a trace.
_WAIT_SECONDS = 120
_SQLITE_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)


def check_format(folder: Path) -> None:
    """Refuses a newer format. Damage is dealt with when there is something to write."""
    path = folder / store.FILE_NAME
    if path.exists():
        with suppress(*store.DAMAGE), closing(sqlite3.connect(path)) as db:
            store.format_of(db, path)


def save(index: Index, snapshot: Snapshot, recording: Recording) -> None:
    """All of it or nothing. `snapshot` is the working tree, with tests."""
    path = store.traces_folder(index.repository) / store.FILE_NAME
    try:
        try:
            _save(path, index, snapshot, recording)
        except store.DAMAGE as error:
            if getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) not in _SQLITE_DAMAGE:
                raise
            aside = path.replace(path.with_name("damaged.sqlite"))
            index.note(f"the earlier traces were damaged ({error}), and were moved to {aside}")
            _save(path, index, snapshot, recording)
    except (OSError, sqlite3.Error) as error:
        raise GrepoError(
            f"cannot store traces in {path} ({error}): check its permissions and the free space"
        ) from error


def _save(path: Path, index: Index, snapshot: Snapshot, recording: Recording) -> None:
    commit = recording.commit or ""
    with closing(
        sqlite3.connect(privacy.make_file(path), _WAIT_SECONDS, isolation_level=None)
    ) as db:
        if not store.format_of(db, path):
            db.execute("PRAGMA auto_vacuum = FULL")
        db.execute("PRAGMA cache_spill = OFF")  # Readers are then locked out only for the commit.
        db.execute("BEGIN IMMEDIATE")
        store.upgrade(db, path)
        rows = db.execute("SELECT id, symbol FROM places")
        ids = {store.decode(symbol): number for number, symbol in rows}
        _add_places(db, ids, [*recording.functions, *recording.tests])
        places = {number: place for place, number in ids.items()}

        def is_behind(traced: str) -> bool:
            return traced == commit or is_ancestor(index.repository, traced, commit)

        # A test that was deleted or renamed must not live on in older traces, least of all failing.
        earlier = [n for layer in read_layers(db, is_behind) for n in layer.shown.tolist()]
        gone = {test for test in earlier if node_of(snapshot, places[test]) is None}
        if snapshot.listing.commit != recording.commit:  # The checkout has moved on since the run.
            gone.clear()
        # Adding to a trace makes all of it the newest, which must not bring back what is hidden.
        layers = read_layers(db, lambda _: True)
        own = next((one for one in layers if one.commit == commit and not len(one.hidden)), None)
        if own:
            trace, failing = own.id, set(own.failing.tolist())
            (sources,) = db.execute("SELECT sources FROM traces WHERE id = ?", (trace,)).fetchone()
            gone |= own.gone
        else:
            added = db.execute("INSERT INTO traces (commit_id) VALUES (?)", (commit,))
            trace, failing, sources = added.lastrowid or 0, set(), None
        recorded = {ids[test] for test in recording.tests}
        gone -= recorded
        failing -= recorded | gone
        for table in _OF_TESTS:
            statement = f"DELETE FROM {table} WHERE trace = ? AND test = ?"
            db.executemany(statement, [(trace, test) for test in gone])
        merger = Merger(db, snapshot, recording, ids)
        for test in recorded:
            shown = {name: case for name, (case, _) in shown_cases(db, layers, test).items()}
            cases = (cases_in(db, own, test) if own else {}) | merger.changes(places[test], shown)
            _add_test(db, trace, test, cases, merger.ends)
            db.execute("DELETE FROM partial WHERE trace = ? AND test = ?", (trace, test))
            if shown.keys() - cases.keys():
                db.execute("INSERT INTO partial VALUES (?, ?)", (trace, test))
            if any(case and case.failed for case in cases.values()):
                failing.add(test)
        sources = fingerprints(index, snapshot, recording.functions, sources)
        db.execute(
            "UPDATE traces SET time = ?, failing = ?, gone = ?, sources = ? WHERE id = ?",
            (recording.time, _packed(failing), _packed(gone), sources, trace),
        )
        _summarize(db, trace)
        _evict(db, trace)
        db.execute("COMMIT")


def _packed(ids: Iterable[int]) -> bytes:
    return pack_ids(np.array(sorted(ids), np.int64))


def _add_places(db: sqlite3.Connection, ids: dict[Place, int], places: list[Place]) -> None:
    for place in places:
        if place not in ids:
            ids[place] = len(ids) + store.UNKNOWN + 1
            db.execute("INSERT INTO places VALUES (?, ?)", (ids[place], store.encode(place)))


def _add_test(
    db: sqlite3.Connection, trace: int, test: int, cases: dict[str, Case | None], ends: Ints
) -> None:
    calls = all_calls(filter(None, cases.values()))
    ran, distances = depths(ends[calls, 0], ends[calls, 1], test)
    blobs = pack_ids(ran), pack(distances), pack_ids(calls)
    db.execute("REPLACE INTO tests VALUES (?, ?, ?, ?, ?)", (trace, test, *blobs))
    for name, case in cases.items():
        row = trace, test, name.encode(errors="surrogatepass"), *(case or (None, None))
        db.execute("REPLACE INTO cases VALUES (?, ?, ?, ?, ?)", row)


def _summarize(db: sqlite3.Connection, trace: int) -> None:
    (last_call,) = db.execute("SELECT coalesce(max(id), 0) FROM calls").fetchone()
    call_counts = np.zeros(last_call + 1, np.int32)
    rows = []
    query = "SELECT test, functions, depths, calls FROM tests WHERE trace = ? ORDER BY test"
    for test, functions, distances, calls in db.execute(query, (trace,)):
        call_counts[unpack_ids(calls)] += 1
        rows.append((test, unpack_ids(functions).astype(np.int32), unpack(distances)))
    rows.sort(key=lambda row: len(row[1]))
    tests = np.repeat(np.array([row[0] for row in rows], np.int32), [len(row[1]) for row in rows])
    functions, distances = (np.concatenate([row[part] for row in rows]) for part in (1, 2))
    db.execute(
        "UPDATE traces SET tests = ?, functions = ?, calls = ? WHERE id = ?",
        (_packed(row[0] for row in rows), pack(np.bincount(functions)), pack(call_counts), trace),
    )
    db.execute("DELETE FROM nearest WHERE trace = ?", (trace,))
    order = np.lexsort(((distances - 1).astype(np.uint16), functions))  # So 0, unknown, is last.
    for group in np.split(order, run_starts(functions[order]))[1:]:
        nearest = group[:_NEAREST]
        row = trace, int(functions[group[0]]), pack(tests[nearest]), pack(distances[nearest])
        db.execute("INSERT INTO nearest VALUES (?, ?, ?, ?)", row)


def _evict(db: sqlite3.Connection, newest: int) -> None:
    """The traces that add the fewest tests go first, so small runs never push out a full one."""
    layers = read_layers(db, lambda _: True)
    added = Counter({layer.id: len(layer.shown) for layer in layers})
    for test, top in partly_shown(layers).items():
        added.update({layer.id for _, layer in shown_cases(db, layers, test).values()} - {top.id})
    others = [layer for layer in layers if layer.id != newest]
    others.sort(key=lambda layer: (added[layer.id], layer.time), reverse=True)
    for layer in others[MOST_COMMITS - 1 :]:
        db.execute("DELETE FROM traces WHERE id = ?", (layer.id,))
        for table in (*_OF_TESTS, "nearest"):
            db.execute(f"DELETE FROM {table} WHERE trace = ?", (layer.id,))

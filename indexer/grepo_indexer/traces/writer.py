"""Adds a recording to the trace of its commit, and works out what readers will ask."""

import sqlite3
from collections.abc import Iterable
from contextlib import closing, suppress
from pathlib import Path

import numpy as np

from grepo_indexer import privacy
from grepo_indexer.arrays import run_starts
from grepo_indexer.errors import GrepoError
from grepo_indexer.history.moves import Place
from grepo_indexer.history.places import node_of
from grepo_indexer.index import Index
from grepo_indexer.snapshot import Snapshot
from grepo_indexer.traces import store
from grepo_indexer.traces.ageing import fingerprints
from grepo_indexer.traces.layers import is_ancestor, read_layers
from grepo_indexer.traces.recording import Recording, depths
from grepo_indexer.traces.store import pack, pack_ids, unpack, unpack_ids

MOST_COMMITS = 16
_NEAREST = 100
_WAIT_SECONDS = 120
_SQLITE_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)


def check_format(folder: Path) -> None:
    """Refuses a newer format. Damage is dealt with when there is something to write."""
    path = folder / store.FILE_NAME
    if path.exists():
        with suppress(*store.DAMAGE), closing(sqlite3.connect(path)) as db:
            store.has_tables(db, path)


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
        if not store.has_tables(db, path):
            db.execute("PRAGMA auto_vacuum = FULL")
        db.execute("PRAGMA cache_spill = OFF")  # Readers are then locked out only for the commit.
        db.execute("BEGIN IMMEDIATE")
        if not store.has_tables(db, path):
            for statement in (*store.TABLES, f"PRAGMA user_version = {store.FORMAT}"):
                db.execute(statement)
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
        own = next((one.id for one in layers if one.commit == commit and not len(one.hidden)), None)
        query = "SELECT id, failing, gone, sources FROM traces WHERE id = ?"
        if row := db.execute(query, (own,)).fetchone():
            trace, failing, sources = row[0], set(unpack_ids(row[1]).tolist()), row[3]
            gone.update(unpack_ids(row[2]).tolist())
        else:
            trace = db.execute("INSERT INTO traces (commit_id) VALUES (?)", (commit,)).lastrowid
            failing, sources = set(), None
        recorded = {ids[test] for test in recording.tests}
        failing = (failing - recorded - gone) | {ids[test] for test in recording.failing}
        gone -= recorded
        db.executemany("DELETE FROM tests WHERE trace = ? AND test = ?", [(trace, n) for n in gone])
        _add_tests(db, trace, recording, ids)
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


def _add_tests(
    db: sqlite3.Connection, trace: int, recording: Recording, ids: dict[Place, int]
) -> None:
    functions = np.array([store.TEST_CODE, store.UNKNOWN, *map(ids.get, recording.functions)])
    pairs = functions[np.array(list(recording.calls), np.int64).reshape(-1, 2)]
    rows = pairs.tolist()
    db.executemany("INSERT OR IGNORE INTO calls (caller, callee) VALUES (?, ?)", rows)
    query = "SELECT id FROM calls WHERE caller = ? AND callee = ?"
    call_ids = np.array([db.execute(query, row).fetchone()[0] for row in rows], np.int64)
    for test, calls in recording.tests.items():
        ran, distances = depths(pairs[calls, 0], pairs[calls, 1], ids[test])
        blobs = pack_ids(ran), pack(distances), pack_ids(np.unique(call_ids[calls]))
        db.execute("REPLACE INTO tests VALUES (?, ?, ?, ?, ?)", (trace, ids[test], *blobs))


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
    others = [layer for layer in read_layers(db, lambda _: True) if layer.id != newest]
    others.sort(key=lambda layer: (len(layer.shown), layer.time), reverse=True)
    for layer in others[MOST_COMMITS - 1 :]:
        for table, column in (("traces", "id"), ("tests", "trace"), ("nearest", "trace")):
            db.execute(f"DELETE FROM {table} WHERE {column} = ?", (layer.id,))

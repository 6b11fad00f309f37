"""A run of tests is a folder: its plan, and a journal from each process that the recorder is in.

It stays until it is stored, so even a run whose `grepo trace` was killed keeps what it finished.
"""

import json
import shutil
import sqlite3
import time
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from grepo_indexer.errors import GrepoError
from grepo_indexer.graph.snapshot import Snapshot
from grepo_indexer.history.diffs.moves import Place
from grepo_indexer.history.places import node_of
from grepo_indexer.index import Index
from grepo_indexer.languages import Role, role_of
from grepo_indexer.progress import Progress, silent
from grepo_indexer.runs.recording import Recording
from grepo_indexer.runs.traces import store
from grepo_indexer.runs.traces.writer import check_format, save
from grepo_indexer.storage import privacy

_PLAN, _LOCK = "plan.json", "lock"
_CALLERS = {"test": store.TEST_CODE, "unknown": store.UNKNOWN}


@contextmanager
def new_run(index: Index) -> Iterator[Path]:
    """Its folder. Meanwhile, no other process takes it for abandoned."""
    listing = index.recovering(lambda: index.lister.listing(None))
    traces = store.traces_folder(index.repository)
    check_format(traces)
    folder = traces / f"{store.RUN_PREFIX}{uuid.uuid4().hex}"
    bytecode = index.repository.index_folder() / "bytecode"
    with suppress(OSError):  # It only saves time.
        privacy.make_folder(bytecode)
    plan = {
        "format": store.FORMAT,
        "commit": listing.commit,
        "time": time.time(),
        "root": str(index.repository.root),
        "sources": [path for path in listing.blobs if role_of(path) is not Role.TEST],
        "tests": [path for path in listing.blobs if role_of(path) is Role.TEST],
        "bytecode": str(bytecode),
    }
    try:
        privacy.make_file(folder / _LOCK)
    except OSError as error:
        raise GrepoError(
            f"cannot write to {traces} ({error.strerror}): check its permissions"
        ) from error
    with _claimed(folder):
        privacy.make_file(folder / _PLAN).write_text(json.dumps(plan), "ascii")
        try:
            yield folder
        finally:
            privacy.restrict(bytecode)


def store_run(index: Index, folder: Path, progress: Progress = silent) -> Recording:
    """A run in which no test called the project's code is dropped: it would hide better traces."""
    plan = json.loads((folder / _PLAN).read_bytes())
    recording = Recording(plan["commit"], plan["time"])
    if journals := [path for path in sorted(folder.glob("*.jsonl")) if path.stat().st_size]:
        snapshot = index.snapshot(progress=progress)
        _read_journals(journals, snapshot, recording)
        if recording.tests and recording.calls:
            save(index, snapshot, recording)
    (folder / _PLAN).unlink()
    shutil.rmtree(folder, ignore_errors=True)
    return recording


def store_abandoned(index: Index) -> None:
    """Those of this working tree. Linked ones share the folder, but have other tests."""
    root, traces = index.repository.root, store.traces_folder(index.repository)
    plans = traces.glob(f"{store.RUN_PREFIX}*/{_PLAN}")
    for plan in list(plans):
        try:
            with _claimed(plan.parent):
                found = json.loads(plan.read_bytes())
                is_ours = found["format"] <= store.FORMAT and found["root"] == str(root)
                # A query in a hurry may not know all tests yet.
                if is_ours and not index.snapshot().unparsed:
                    store_run(index, plan.parent)
        except (sqlite3.OperationalError, OSError):
            pass  # It is still running, is another user's, or has just been stored.
        except store.DAMAGE:
            index.note("the journal of an interrupted `grepo trace` was damaged, and is dropped")
            shutil.rmtree(plan.parent, ignore_errors=True)


@contextmanager
def _claimed(folder: Path) -> Iterator[None]:
    """SQLite's lock works on every system, and ends with its process."""
    with closing(sqlite3.connect(folder / _LOCK, timeout=0, isolation_level=None)) as lock:
        lock.execute("BEGIN EXCLUSIVE")
        yield


def _read_journals(journals: list[Path], snapshot: Snapshot, recording: Recording) -> None:
    def number(symbol: str) -> int:
        if symbol in _CALLERS:
            return _CALLERS[symbol]
        return recording.function(Place(*symbol.split("\0")))

    collection, nameless = recording.collection, 0
    copies: dict[str, str] = {}
    for journal in journals:
        numbers = np.zeros(0, np.int32)  # The recording's, for each call of this journal.
        for record in _records(journal):
            if "copy" in record:
                copies[record["copy"]] = record["file"]
                continue
            if "narrowed" in record:
                collection.is_narrowed = True
                continue
            if "parent" in record:
                collection.children.setdefault(record["parent"], set()).update(record["children"])
                continue
            collection.finished.add(case := record.get("case", store.UNNAMED))
            if "test" not in record:  # It was skipped.
                continue
            if new := [recording.call(*map(number, call)) for call in record["new"]]:
                numbers = np.append(numbers, np.array(new, np.int32))
            places = (Place(*place) for place in record["test"])
            if test := next((p for p in places if node_of(snapshot, p) is not None), None):
                recording.add(test, numbers[record["calls"]], case=case, failed=record["failed"])
            else:
                nameless += 1
    recording.notes += [
        f"the tests imported {package} from {file}, which is not traced: "
        "install the project with `pip install --editable .`"
        for package, file in copies.items()
    ]
    if nameless:
        recording.notes.append(
            f"left out tests that are no function of this repository, such as doctests: {nameless}"
        )


def _records(journal: Path) -> Iterator[dict[str, Any]]:
    with journal.open("rb") as lines:
        yield from (json.loads(line) for line in lines if line.endswith(b"\n"))  # Not cut short.

"""The traces that a query may use."""

import os
import sqlite3
from functools import lru_cache, partial
from pathlib import Path
from weakref import WeakKeyDictionary, proxy

from grepo_indexer.errors import GrepoError
from grepo_indexer.git.listing import Listing
from grepo_indexer.index import Index
from grepo_indexer.runs.traces.layers import is_ancestor, read_layers
from grepo_indexer.runs.traces.reader import Traces
from grepo_indexer.runs.traces.store import DAMAGE, FILE_NAME, RUN_PREFIX, format_of, traces_folder

__all__ = ["Traces", "open_traces"]


def open_traces(index: Index, listing: Listing) -> Traces | None:
    """A working tree may use all traces; a revision, its own and those of its ancestors.

    None if there are none. Trouble with them is a note of the index.
    """
    path = traces_folder(index.repository) / FILE_NAME
    try:
        if any(name.startswith(RUN_PREFIX) for name in os.listdir(path.parent)):
            _store_abandoned(index)
        status = os.stat(path)
    except OSError:
        _opened.pop(index, None)
        return None
    stamp = status.st_ino, status.st_mtime_ns, status.st_size
    try:
        if index not in _opened or _opened[index].stamp != stamp:
            _opened[index] = _OpenFile(index, path, stamp)
        return _opened[index].traces(None if listing.in_worktree else listing.commit)
    except GrepoError as error:
        index.note(str(error))
    except DAMAGE as error:
        index.note(_unreadable(path, error))
    return None


def _store_abandoned(index: Index) -> None:
    from grepo_indexer.runs.runs import store_abandoned

    try:
        store_abandoned(index)
    except GrepoError as error:
        index.note(str(error))


def _unreadable(path: Path, error: Exception) -> str:
    if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
        return "traces were left out, because another process is writing them: ask again"
    return f"cannot read the traces in {path} ({error}): run `grepo trace --clear`, and trace again"


class _Connection(sqlite3.Connection):
    def __del__(self) -> None:  # Traces that were handed out may outlive the cache's entry.
        self.close()


class _OpenFile:
    def __init__(self, index: Index, path: Path, stamp: object) -> None:
        self.stamp = stamp
        self._path = path
        self._index = proxy(index)  # Or the index could never be collected.
        self._is_ancestor = lru_cache(1024)(partial(is_ancestor, index.repository))
        self._db = sqlite3.connect(
            f"{path.as_uri()}?mode=rw", uri=True, check_same_thread=False, factory=_Connection
        )
        self._last: Traces | None = None
        self._last_key: list[tuple[int, float]] = []

    def traces(self, commit: str | None) -> Traces | None:
        if not format_of(self._db, self._path):
            return None
        usable = read_layers(self._db, lambda at: not commit or self._is_ancestor(at, commit))
        if not any(len(layer.shown) for layer in usable):
            return None
        key = [(layer.id, layer.time) for layer in usable]
        if self._last is None or key != self._last_key:
            index, path = self._index, self._path
            self._last = Traces(
                self._db, usable, lambda error: index.note(_unreadable(path, error))
            )
            self._last_key = key
        return self._last


_opened: WeakKeyDictionary[Index, _OpenFile] = WeakKeyDictionary()

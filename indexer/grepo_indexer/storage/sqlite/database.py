"""Transactions on a file that other processes share, and that may be damaged or deleted."""

import sqlite3
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from pathlib import Path
from textwrap import shorten
from typing import TypeVar

from grepo_indexer.errors import (
    BadRowError,
    DiskFullError,
    GrepoError,
    IndexBusyError,
    IndexLostError,
)
from grepo_indexer.storage import array_files, privacy
from grepo_indexer.storage.sqlite import failures
from grepo_indexer.storage.sqlite.index_file import Identity, IndexFile

FORMAT = 2
_WAIT_SECONDS = 60.0
_CACHE_WAIT_SECONDS = 0.2
_LOG_WAIT_SECONDS = 2.0
_MOST_POSTPONED = 1000
_LOG_BYTES_KEPT = 4 << 20
_FAILURES = (sqlite3.DatabaseError, BadRowError, UnicodeDecodeError)
_T = TypeVar("_T")

Write = Callable[[sqlite3.Connection], object]


class Database:
    """One connection, for one thread at a time. It opens on first use, and again after a loss."""

    def __init__(self, folder: Path, note: Callable[[str], None]) -> None:
        self._file = IndexFile(folder)
        self.path, self.arrays = self._file.path, self._file.arrays
        self.generation = 0  # Rises when all rows are lost. What was remembered of them is void.
        self.is_on_network = False  # Known once it is open.
        self._note = note
        self._db: sqlite3.Connection | None = None
        self._identity: Identity = ()
        self._begun = ""  # The statement that began the open transaction.
        self._postponed: deque[Write] = deque(maxlen=_MOST_POSTPONED)

    def reading(self) -> AbstractContextManager[sqlite3.Connection]:
        """One transaction, which sees no later write. Only on a network does it wait for one."""
        return self._transaction("BEGIN", _WAIT_SECONDS)

    def writing(self) -> AbstractContextManager[sqlite3.Connection]:
        """One transaction, stored whole or not at all. Other writers wait for it."""
        # SQLite would refuse this whenever another process had written since the reading began.
        assert self._begun != "BEGIN", "a write cannot be part of a reading"
        self.flush()
        return self._transaction("BEGIN IMMEDIATE", _WAIT_SECONDS)

    def write_soon(self, write: Write) -> None:
        """For what only saves work. While the index is locked or the disk full, it is put off."""
        wait = 0 if self._postponed else _CACHE_WAIT_SECONDS
        self._postponed.append(write)
        self.catch_up(wait)

    @property
    def is_behind(self) -> bool:
        """Whether any write is put off."""
        return bool(self._postponed)

    def catch_up(self, wait: float = 0) -> None:
        """Stores what was put off, if that is possible by now."""
        try:
            self.flush(wait)
        except IndexBusyError:
            pass
        except DiskFullError as error:
            self._note(str(error))

    def flush(self, wait: float | None = None) -> None:
        """Stores what was put off, or says why it cannot."""
        while self._postponed and not self._begun:
            with self._transaction(
                "BEGIN IMMEDIATE", _WAIT_SECONDS if wait is None else wait
            ) as db:
                self._postponed[0](db)
            self._postponed.popleft()

    def check(self) -> None:
        """Raises `IndexLostError` if the open file is no longer the index."""
        if self._db is not None and self._file.identity() != self._identity:
            raise self._lose(None)

    def size(self) -> int:
        return self._file.size()

    def close(self) -> None:
        with suppress(GrepoError):
            self.flush(_CACHE_WAIT_SECONDS)
        if self._db is not None:
            with self._file.locked():
                self._disconnect()

    @contextmanager
    def _transaction(self, begin: str, wait: float) -> Iterator[sqlite3.Connection]:
        if self._db is not None and self._begun:
            yield self._db  # It is part of the one around it.
            return
        self.check()
        db = self._db or self._open()
        try:
            self._begun = begin
            with db:
                _patiently(db, begin, wait)
                self._format(db)  # A newer release may have upgraded it under a running server.
                yield db
                _patiently(db, "COMMIT", wait)  # Without a log, it waits for the readers.
        except _FAILURES as error:
            if failures.is_damage(error):
                raise self._lose(error) from error
            self.check()
            if isinstance(error, sqlite3.OperationalError):
                raise failures.explain(error, self.path) from error
            raise
        finally:
            self._begun = ""

    def _open(self) -> sqlite3.Connection:
        try:
            privacy.make_folder(self.path.parent)
            with self._file.locked():
                try:
                    self._db = self._connect()
                except _FAILURES as error:
                    if not failures.is_damage(error):
                        raise
                    self._set_aside(error)
                    self._db = self._connect()
                self._identity = self._file.identity()
                return self._db
        except (OSError, *_FAILURES) as error:
            raise failures.explain(error, self.path) from error

    def _connect(self) -> sqlite3.Connection:
        self._file.drop_orphans()
        privacy.make_file(self.path)
        self.is_on_network = is_on_network = self._file.is_on_network()
        if is_on_network:
            # Whoever has a log open keeps it for as long as it runs.
            _retry(self._end_log, _LOG_WAIT_SECONDS if self._file.has_log() else _WAIT_SECONDS)
        elif self._file.has_log():
            # Closing a connection that may write would fold the log into a newer release's file.
            with closing(sqlite3.connect(self.path.as_uri() + "?mode=ro", uri=True)) as probe:
                self._format(probe)
        db = sqlite3.connect(self.path, timeout=0, isolation_level=None, check_same_thread=False)
        try:
            self._prepare(db, with_log=not is_on_network)
        except BaseException:
            db.close()
            raise
        return db

    def _end_log(self) -> None:
        """A write-ahead log needs memory that all share. One who is alone with it needs none."""
        with closing(sqlite3.connect(self.path, timeout=0, isolation_level=None)) as db:
            db.execute("PRAGMA locking_mode = EXCLUSIVE")
            self._format(db, wait=0)
            db.execute("PRAGMA journal_mode = DELETE")
            self._file.mark_on_network()

    def _prepare(self, db: sqlite3.Connection, *, with_log: bool) -> None:
        found = self._format(db)
        if 0 < found < FORMAT:
            raise BadRowError(f"no release wrote format {found}")
        if not found:
            array_files.remove_old(self.arrays, days=0)
            db.execute("PRAGMA page_size = 16384")
            _patiently(db, "PRAGMA auto_vacuum = FULL", _WAIT_SECONDS)
        # Without spills, a writer that has no log keeps readers out only while it commits.
        mode = "journal_mode = WAL" if with_log else "cache_spill = OFF"
        for setting in (mode, "synchronous = NORMAL", f"journal_size_limit = {_LOG_BYTES_KEPT}"):
            _patiently(db, f"PRAGMA {setting}", _WAIT_SECONDS)
        if self._format(db) < FORMAT:  # Reading also opens the log, while the folder is locked.
            from grepo_indexer.storage.sqlite.schema import create

            with db:
                _patiently(db, "BEGIN IMMEDIATE", _WAIT_SECONDS)
                if self._format(db) < FORMAT:  # Unless another process was first.
                    create(db)
                    db.execute(f"PRAGMA user_version = {FORMAT}")
                _patiently(db, "COMMIT", _WAIT_SECONDS)

    def _format(self, db: sqlite3.Connection, wait: float = _WAIT_SECONDS) -> int:
        found: int = _patiently(db, "PRAGMA user_version", wait).fetchone()[0]
        if found > FORMAT:
            raise failures.too_new(self.path, found)
        return found

    def _lose(self, damage: Exception | None) -> GrepoError:
        """Lets go of the open file. Of all who find it damaged, only the first sets it aside."""
        self.generation += 1
        self._postponed.clear()
        with self._file.locked():
            try:
                if self._file.identity()[0] == self._identity[0]:
                    self._set_aside(damage or BadRowError("its log was deleted or replaced"))
                else:
                    self._note(f"the index {self.path} was deleted or replaced: opened it anew")
            except OSError as error:
                return failures.explain(error, self.path)
            finally:
                self._disconnect()  # SQLite leaves the log's name alone once the file has moved.
        problem = f"damaged ({_brief(damage)})" if damage else "deleted or replaced"
        return IndexLostError(
            f"the index {self.path} was {problem} while in use: run again to rebuild it"
        )

    def _set_aside(self, damage: Exception) -> None:
        self._file.set_aside()
        self._note(
            f"the index was damaged ({_brief(damage)}): "
            f"moved it to {self._file.damaged_path} and started a new one"
        )

    def _disconnect(self) -> None:
        if self._db is not None:
            self._db.close()
            self._db = None


def _patiently(db: sqlite3.Connection, statement: str, seconds: float) -> sqlite3.Cursor:
    return _retry(lambda: db.execute(statement), seconds)


def _retry(attempt: Callable[[], _T], seconds: float) -> _T:
    """SQLite's own waiting is deaf to Ctrl-C, and naps so long that a busy writer starves it."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            return attempt()
        except sqlite3.OperationalError as error:
            if not failures.is_busy(error) or time.monotonic() >= deadline:
                raise
        time.sleep(0.005)


def _brief(damage: Exception) -> str:
    """SQLite may quote the bytes that it could not read."""
    if isinstance(damage, UnicodeDecodeError):
        return "garbled text"
    return shorten(str(damage).partition(" with text ")[0], 80, placeholder=" ...")

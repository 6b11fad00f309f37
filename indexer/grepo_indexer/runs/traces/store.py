"""The file that holds traces: where it is, its tables, and how arrays are packed into them."""

import sqlite3
import zlib
from pathlib import Path

import numpy as np

from grepo_indexer.arrays import Ints
from grepo_indexer.errors import GrepoError
from grepo_indexer.git.repository import Repository
from grepo_indexer.history.diffs.moves import Place

FORMAT = 2
FILE_NAME = "traces.sqlite"
RUN_PREFIX = "run-"  # Of the folders beside it, whose tests are not stored yet.
# Two callers that are no place: any test code, and none that the stack showed, as in a new thread.
TEST_CODE, UNKNOWN = 0, 1
UNNAMED = ""  # Stands for any number of a test's cases, where it is not known which ran.
# What reading a damaged file can raise. Each blob has zlib's checksum.
DAMAGE = (sqlite3.Error, zlib.error, ValueError, TypeError, LookupError)
_FORMAT_1 = (
    "CREATE TABLE places (id INTEGER PRIMARY KEY, symbol BLOB UNIQUE)",
    "CREATE TABLE calls (id INTEGER PRIMARY KEY, caller INT, callee INT, UNIQUE (caller, callee))",
    "CREATE INDEX calls_by_callee ON calls (callee, caller)",
    # A row for each layer. `functions` and `calls` say, by id, how many of its tests ran each.
    """CREATE TABLE traces (
        id INTEGER PRIMARY KEY, commit_id TEXT, time REAL,
        tests BLOB, failing BLOB, gone BLOB, functions BLOB, calls BLOB, sources BLOB
    )""",
    """CREATE TABLE tests (
        trace INT, test INT, functions BLOB, depths BLOB, calls BLOB, PRIMARY KEY (trace, test)
    )""",
    """CREATE TABLE nearest (
        trace INT, function INT, tests BLOB, depths BLOB, PRIMARY KEY (trace, function)
    )""",
)
_FORMAT_2 = (
    # A row of `tests` sums up these. One without calls was found gone.
    """CREATE TABLE cases (
        trace INT, test INT, name BLOB, calls BLOB, failed INT, PRIMARY KEY (trace, test, name)
    )""",
    # The tests of which older layers have other cases.
    "CREATE TABLE partial (trace INT, test INT, PRIMARY KEY (trace, test))",
)


def traces_folder(repository: Repository) -> Path:
    return repository.kept_folder("traces")


def upgrade(db: sqlite3.Connection, path: Path) -> None:
    """In the open transaction."""
    for statements in (_FORMAT_1, _FORMAT_2)[format_of(db, path) :]:
        for statement in statements:
            db.execute(statement)
    db.execute(f"PRAGMA user_version = {FORMAT}")


def format_of(db: sqlite3.Connection, path: Path) -> int:
    """0 for a file that nothing was written to yet. Refuses a newer format."""
    (found,) = db.execute("PRAGMA user_version").fetchone()
    if found > FORMAT:
        raise GrepoError(
            f"the traces in {path} have format {found}, and this grepo knows {FORMAT}: "
            "upgrade grepo"
        )
    return int(found)


def encode(place: Place) -> bytes:
    return "\0".join(place).encode(errors="surrogateescape")


def decode(symbol: bytes) -> Place:
    return Place(*str(symbol, errors="surrogateescape").split("\0"))


def pack(numbers: Ints) -> bytes:
    """All lowest bytes come first, and so on: small numbers leave long runs of zeros."""
    return zlib.compress(numbers.astype("<u4").view(np.uint8).reshape(-1, 4).T.tobytes())


def unpack(blob: bytes) -> Ints:
    planes = np.frombuffer(zlib.decompress(blob), np.uint8).reshape(4, -1)
    return np.frombuffer(planes.T.tobytes(), "<i4")


def pack_ids(ascending: Ints) -> bytes:
    return pack(np.diff(ascending, prepend=0))


def unpack_ids(blob: bytes) -> Ints:
    return unpack(blob).cumsum()

"""What each of SQLite's errors means to the user."""

import errno
import re
import sqlite3
from pathlib import Path

from grepo_indexer.errors import BadRowError, DiskFullError, GrepoError, IndexBusyError

_ELSEWHERE = "or set GREPO_INDEX_DIR to another folder"
# These have no code of their own: "no such table: parsed", "table uses has no column named day".
_DAMAGE = re.compile(
    r"no such (table|column)|table .* (has|already exists)|duplicate column"
    r"|unsupported file format|Could not decode"
)
# SQLite says "full" only of ENOSPC. A quota or a limit on file size is a failed write.
_NO_ROOM = (
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR_WRITE,
    sqlite3.SQLITE_IOERR_SHMSIZE,
    sqlite3.SQLITE_IOERR_SHMOPEN,
    sqlite3.SQLITE_IOERR_TRUNCATE,
)


def _code(error: Exception) -> int:
    """The extended code. Its low byte is the primary one."""
    return getattr(error, "sqlite_errorcode", 0)


def is_busy(error: Exception) -> bool:
    return _code(error) & 0xFF == sqlite3.SQLITE_BUSY


def is_damage(error: Exception) -> bool:
    return (
        # The second comes from an error that quotes a garbled schema.
        isinstance(error, BadRowError | UnicodeDecodeError)
        or _code(error) & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
        or _code(error) == sqlite3.SQLITE_IOERR_SHORT_READ
        or (isinstance(error, sqlite3.OperationalError) and bool(_DAMAGE.match(str(error))))
    )


def explain(error: Exception, path: Path) -> GrepoError:
    if is_busy(error):
        return IndexBusyError(
            f"another process keeps the index {path} locked: let it finish or end it, {_ELSEWHERE}"
        )
    if _code(error) in _NO_ROOM or getattr(error, "errno", 0) in (errno.ENOSPC, errno.EDQUOT):
        return DiskFullError(
            f"cannot write the index {path} ({error}): free some disk space, {_ELSEWHERE}"
        )
    return GrepoError(
        f"cannot use the index {path} ({error}): check permissions and free space, {_ELSEWHERE}"
    )


def too_new(path: Path, found: int) -> GrepoError:
    return GrepoError(
        f"the index {path} has format {found}, from a newer release: "
        f"upgrade grepo-localizer, {_ELSEWHERE}"
    )

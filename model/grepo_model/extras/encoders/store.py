"""One encoder's vectors, by the content that they are of, in a file beside the index."""

import hashlib
import sqlite3
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import numpy as np

from grepo_indexer.errors import GrepoError
from grepo_indexer.storage import privacy

FORMAT = 1

_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS vectors (text INTEGER PRIMARY KEY, vector BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS files (file INTEGER PRIMARY KEY, texts BLOB NOT NULL, day INTEGER);
PRAGMA user_version = {FORMAT};
"""
_KEYS_PER_READ = 900
_BUSY_SECONDS = 30.0
_KEPT_DAYS = 30
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)


class StoreLostError(GrepoError):
    """The file was damaged, and is deleted. Its next use makes a new one."""


def key_of(*parts: str) -> int:
    data = "\0".join(parts).encode(errors="surrogatepass")
    return int.from_bytes(hashlib.blake2b(data, digest_size=8).digest(), signed=True)


class VectorStore:
    """A file's row lists the texts of its functions, so that an unchanged file is not even read.

    No connection outlives a call: any thread may use it, and anyone may delete it.
    """

    def __init__(self, folder: Path, identity: str) -> None:
        self.path = folder / "embeddings" / f"{identity}.sqlite"

    def texts_of(self, files: Sequence[int]) -> dict[int, list[int]]:
        rows = self._rows("SELECT file, texts FROM files WHERE file IN", files)
        return {
            file: np.frombuffer(texts, "<i8", len(texts) // 8).tolist()
            for file, texts in rows.items()
        }

    def vectors(self, texts: Sequence[int]) -> dict[int, bytes]:
        """As 16-bit floats."""
        return self._rows("SELECT text, vector FROM vectors WHERE text IN", texts)

    def add(self, vectors: Mapping[int, bytes], files: Mapping[int, Sequence[int]]) -> None:
        rows = [(file, np.array(texts, "<i8").tobytes(), _today()) for file, texts in files.items()]
        with self._opened() as db, db:
            db.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", vectors.items())
            db.executemany("INSERT OR REPLACE INTO files VALUES (?, ?, ?)", rows)

    def prune(self, current: Sequence[int]) -> None:
        """Drops the files that have not been current for a month, and what only they had."""
        today = _today()
        with self._opened() as db, db:
            stamps = [(today, file, today) for file in current]
            db.executemany("UPDATE files SET day = ? WHERE file = ? AND day != ?", stamps)
            if db.execute("DELETE FROM files WHERE day < ?", (today - _KEPT_DAYS,)).rowcount:
                listed = b"".join(texts for (texts,) in db.execute("SELECT texts FROM files"))
                used = set(np.frombuffer(listed, "<i8", len(listed) // 8).tolist())
                unused = [
                    row for row in db.execute("SELECT text FROM vectors") if row[0] not in used
                ]
                db.executemany("DELETE FROM vectors WHERE text = ?", unused)

    def discard(self) -> StoreLostError:
        with suppress(OSError):
            self.path.unlink()
        return StoreLostError(f"the embeddings in {self.path} were damaged: run `grepo index`")

    def _rows(self, query: str, keys: Sequence[int]) -> dict[int, bytes]:
        rows: dict[int, bytes] = {}
        keys = sorted(keys)
        with self._opened() as db:
            for start in range(0, len(keys), _KEYS_PER_READ):
                some = keys[start : start + _KEYS_PER_READ]
                rows.update(db.execute(f"{query} ({','.join('?' * len(some))})", some))
        return rows

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        try:
            privacy.make_file(self.path)
            with closing(sqlite3.connect(self.path, timeout=_BUSY_SECONDS)) as db:
                (found,) = db.execute("PRAGMA user_version").fetchone()
                if found > FORMAT:
                    raise GrepoError(
                        f"the embeddings in {self.path} have format {found}: "
                        "upgrade grepo-localizer, or delete that file"
                    )
                if not found:
                    db.executescript(f"BEGIN IMMEDIATE; {_SCHEMA} COMMIT;")
                yield db
        except (sqlite3.Error, OSError) as error:
            if getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGE:
                raise self.discard() from error
            raise GrepoError(
                f"cannot use the embeddings in {self.path} ({error}): "
                "free some room, or set GREPO_INDEX_DIR"
            ) from error


def _today() -> int:
    return int(time.time() // 86_400)

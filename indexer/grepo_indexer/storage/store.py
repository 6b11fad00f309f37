"""The rows of parsed files, and the stamps of working trees."""

import os
import sqlite3
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import fields
from pathlib import Path

from grepo_indexer.errors import BadRowError
from grepo_indexer.languages.parsed import ParsedFile, ParseKey
from grepo_indexer.storage.pruning import parser_of, today
from grepo_indexer.storage.sqlite.database import Database

_CONTENT = [field.name for field in fields(ParsedFile) if field.name != "clean"]
_COLUMNS = ", ".join(["checksum", "clean", *_CONTENT])


def checksum(*values: object) -> int:
    """Of a row. SQLite checks the structure of its pages, but not the values on them."""
    crc = 0
    for value in values:
        crc = zlib.crc32(value if isinstance(value, bytes) else str(value).encode(), crc)
    return crc


class Store(Database):
    """Its rows only save work, so writing them neither keeps a query waiting nor fails it."""

    def parsed(self, keys: Iterable[ParseKey]) -> dict[ParseKey, ParsedFile]:
        """Those that have been parsed."""
        found = {}
        query = f"SELECT {_COLUMNS} FROM parsed WHERE blob = ? AND parser = ?"
        with self.reading() as db:
            for blob, language in keys:
                if row := db.execute(query, (blob, parser_of(language))).fetchone():
                    stored, clean, *content = row
                    if stored != checksum(blob, clean, *content):
                        raise BadRowError("a parsed file has the wrong checksum")
                    found[blob, language] = ParsedFile(bool(clean), *content)
        return found

    def add_parsed(self, files: Mapping[ParseKey, ParsedFile], *, drafts: bool = False) -> None:
        """`drafts` come from a working tree, and may never be committed."""
        rows = []
        for (blob, language), file in files.items():
            clean, content = int(file.clean), [getattr(file, name) for name in _CONTENT]
            rows.append(
                (blob, parser_of(language), checksum(blob, clean, *content), clean, *content)
            )
        uses = [(blob, today(), drafts) for blob, _ in files]

        def write(db: sqlite3.Connection) -> None:
            marks = ", ?" * (len(_CONTENT) + 2)
            db.executemany(
                f"INSERT OR IGNORE INTO parsed (blob, parser, {_COLUMNS}) VALUES (?, ?{marks})",
                rows,
            )
            db.executemany("INSERT OR IGNORE INTO uses VALUES (?, ?, ?)", uses)

        self.write_soon(write)

    def stamps(self, root: Path) -> dict[str, tuple[str, str]]:
        """The stamp and blob of each file of a working tree, as last seen."""
        with self.reading() as db:
            query = "SELECT path, stamp, blob FROM stamps WHERE root = ?"
            rows = db.execute(query, (os.fsencode(root),)).fetchall()
            if not all(isinstance(path, bytes) and isinstance(blob, str) for path, _, blob in rows):
                raise BadRowError("a file's stamp is unreadable")
        return {os.fsdecode(path): (stamp, blob) for path, stamp, blob in rows}

    def update_stamps(
        self, root: Path, changed: Mapping[str, tuple[str, str]], gone: Iterable[str]
    ) -> None:
        key = os.fsencode(root)
        old = [(key, os.fsencode(path)) for path in gone]
        new = [(key, os.fsencode(path), *seen) for path, seen in changed.items()]

        def write(db: sqlite3.Connection) -> None:
            db.executemany("DELETE FROM stamps WHERE root = ? AND path = ?", old)
            db.executemany("INSERT OR REPLACE INTO stamps VALUES (?, ?, ?, ?)", new)

        self.write_soon(write)

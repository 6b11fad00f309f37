"""The `precise` table: a refiner's answers for each file, kept while they hold."""

import json
import os

from grepo_indexer.graph.snapshot import Snapshot
from grepo_indexer.languages import Language
from grepo_indexer.languages.refiner import Findings, Refiner, Targets
from grepo_indexer.storage.pruning import parser_of
from grepo_indexer.storage.store import Store, checksum

# Raise it when other questions are asked, or other answers given, for the same files.
_VERSION = 1


class Answers:
    """For a snapshot's files in one language."""

    def __init__(
        self, store: Store, snapshot: Snapshot, language: Language, refiner: Refiner
    ) -> None:
        self.language, self.refiner = language, refiner
        self.paths = [path for path in snapshot.paths if path.endswith(language.suffixes)]
        self._store, self._blobs = store, snapshot.listing.blobs
        self._checked: dict[str, bool] = {}
        self._decoded: dict[str, Targets] = {}
        self._rows: dict[str, tuple[str, str]] = {}
        query = (
            "SELECT resolver, depends_json, answer_json FROM precise WHERE path = ? AND blob = ?"
        )
        with store.reading() as db:
            for path in self.paths:
                row = db.execute(query, (os.fsencode(path), self._blobs[path])).fetchone()
                if row and row[0] == self._seal(*row[1:]):
                    self._rows[path] = row[1:]

    def has(self, path: str) -> bool:
        if path not in self._checked:
            row = self._rows.get(path)
            self._checked[path] = row is not None and self.refiner.holds(path, row[0])
        return self._checked[path]

    def count(self) -> int:
        """How many of the snapshot's files have answers that still hold."""
        return sum(map(self.has, self.paths))

    def of(self, path: str) -> Targets:
        if path not in self._decoded:
            self._decoded[path] = json.loads(self._rows[path][1]) if self.has(path) else {}
        return self._decoded[path]

    def naming(self, symbol: str) -> list[str]:
        place = json.dumps(symbol)
        return [other for other, (_, answers) in self._rows.items() if place in answers]

    def add(self, findings: Findings) -> None:
        path, depends, answers = findings.path, findings.depends, json.dumps(findings.targets)
        row = (os.fsencode(path), self._blobs[path], self._seal(depends, answers), depends, answers)
        with self._store.writing() as db:
            db.execute("INSERT OR REPLACE INTO precise VALUES (?, ?, ?, ?, ?)", row)

    def _seal(self, depends: object, answers: object) -> str:
        """A row of another version, or a damaged one, is as good as none."""
        return f"{_VERSION} parser {parser_of(self.language)} {checksum(depends, answers)}"

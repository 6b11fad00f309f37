"""The `precise` table: Jedi's answers for each file, kept while what they rest on is unchanged."""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from grepo_indexer.graph.snapshot import Snapshot
from grepo_indexer.languages.python.imports import imports_of
from grepo_indexer.storage.store import PARSER, Store, checksum

# Raise the number when other questions are asked, or other answers given, for the same files.
_VERSION = f"1 parser {PARSER}"

Question = tuple[str, str]
"""A node's qualified name, and one of its callees or bases as a chain."""
Targets = dict[str, dict[str, list[str]]]
"""By node and chain, each definition as `path::name`. With none, the chain leads elsewhere."""


class Findings(NamedTuple):
    """What Jedi made of one file."""

    targets: Targets
    modules: set[str]  # Paths without `.py` that it read, or looked for.


class Answers:
    """`blobs` are those of all Python files, also where the snapshot leaves tests out."""

    def __init__(self, store: Store, snapshot: Snapshot, blobs: Mapping[str, str]) -> None:
        self._imports = imports_of(tuple(sorted(blobs)), snapshot.listing.source_roots)
        self._store, self._snapshot, self._blobs = store, snapshot, blobs
        self._states: dict[str, str] = {}
        self._checked: dict[str, bool] = {}
        self._decoded: dict[str, Targets] = {}
        self._rows: dict[str, tuple[str, str]] = {}
        query = (
            "SELECT resolver, depends_json, answer_json FROM precise WHERE path = ? AND blob = ?"
        )
        with store.reading() as db:
            for path in snapshot.paths:
                row = db.execute(query, (os.fsencode(path), blobs[path])).fetchone()
                if row and row[0] == _seal(*row[1:]):
                    self._rows[path] = row[1:]

    def has(self, path: str) -> bool:
        if path not in self._checked:
            self._checked[path] = path in self._rows and self._holds(path)
        return self._checked[path]

    def count(self) -> int:
        """How many of the snapshot's files have answers that still hold."""
        return sum(map(self.has, self._snapshot.paths))

    def of(self, path: str) -> Targets:
        if path not in self._decoded:
            self._decoded[path] = json.loads(self._rows[path][1]) if self.has(path) else {}
        return self._decoded[path]

    def naming(self, symbol: str) -> list[str]:
        """The files that have an answer with this definition, and perhaps others."""
        place = json.dumps(symbol)
        return [other for other, (_, answers) in self._rows.items() if place in answers]

    def add(self, path: str, findings: Findings, unknown: Iterable[str]) -> None:
        """`unknown` are the methods that Jedi was not asked about, since nothing defines them."""
        modules = sorted(findings.modules)
        depends = json.dumps([self._digest(path, modules), modules, sorted(unknown)])
        answers = json.dumps(findings.targets)
        row = (os.fsencode(path), self._blobs[path], _seal(depends, answers), depends, answers)
        with self._store.writing() as db:
            db.execute("INSERT OR REPLACE INTO precise VALUES (?, ?, ?, ?, ?)", row)

    def _holds(self, path: str) -> bool:
        digest, modules, unknown = json.loads(self._rows[path][0])
        is_unchanged = digest == self._digest(path, modules)
        return is_unchanged and self._snapshot.named.keys().isdisjoint(unknown)

    def _digest(self, path: str, modules: list[str]) -> str:
        parts = [*self._imports.roots(path), *map(self._state, modules)]
        return hashlib.blake2b(os.fsencode("\0".join(parts)), digest_size=12).hexdigest()

    def _state(self, module: str) -> str:
        """What importing it would find: a file, a package, a plain folder or nothing."""
        if module not in self._states:
            blobs = [self._blobs.get(module + ending) for ending in (".py", "/__init__.py")]
            self._states[module] = f"{blobs} {self._imports.submodule('', module) is None}"
        return self._states[module]


def _seal(depends: object, answers: object) -> str:
    """A row of another version, or a damaged one, is as good as none."""
    return f"{_VERSION} {checksum(depends, answers)}"

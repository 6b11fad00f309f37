"""A line of JSON for each test, written as it ends. `grepo_indexer.runs.runs` reads them."""

from __future__ import annotations

import atexit
import json
import os
from functools import partial

from .calls import Call

_to_json = json.JSONEncoder(separators=(",", ":")).encode


class Journal:
    """One process's. A call is spelled out once, and from then on is its position among those."""

    def __init__(self, folder: str) -> None:
        path = os.path.join(folder, f"{os.urandom(8).hex()}.jsonl")
        self._file = open(path, "ab", opener=partial(os.open, mode=0o600))  # noqa: SIM115
        atexit.register(self._file.close)
        self._numbers: dict[Call, int] = {}

    def add_test(
        self, places: list[tuple[str, str]], case: str, failed: bool, calls: set[Call]
    ) -> None:
        numbers = self._numbers
        new = sorted(calls.difference(numbers))
        numbers.update((call, number) for number, call in enumerate(new, len(numbers)))
        ran = list(map(numbers.__getitem__, calls))
        self._write({"test": places, "case": case, "failed": failed, "new": new, "calls": ran})

    def add_skipped(self, case: str) -> None:
        self._write({"case": case})

    def add_collected(self, parent: str, children: list[str]) -> None:
        self._write({"parent": parent, "children": children})

    def add_narrowed(self) -> None:
        self._write({"narrowed": True})

    def add_copy(self, package: str, file: str) -> None:
        self._write({"copy": package, "file": file})

    def _write(self, record: dict[str, object]) -> None:
        self._file.write(_to_json(record).encode() + b"\n")
        self._file.flush()

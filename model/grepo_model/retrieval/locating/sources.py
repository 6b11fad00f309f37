"""The text of a snapshot's files, for the few things that its words alone cannot tell."""

from collections.abc import Callable, Iterable, Mapping

import numpy as np

from grepo_indexer.graph.snapshot import Snapshot

ReadFiles = Callable[[Iterable[str]], Mapping[str, str]]


class Sources:
    """For one query. Each file is read once."""

    def __init__(self, snapshot: Snapshot, read: ReadFiles) -> None:
        self.snapshot, self._read = snapshot, read
        self._lines: dict[str, list[str]] = {}

    def load(self, paths: Iterable[str]) -> None:
        """Together, since at a revision each reading costs a run of git."""
        new = [path for path in dict.fromkeys(paths) if path not in self._lines]
        listed = [path for path in new if path in self.snapshot.listing.blobs]
        texts = self._read(listed) if listed else {}
        self._lines |= {path: texts[path].split("\n") if path in texts else [] for path in new}

    def of_file(self, path: str) -> list[str]:
        """None at all, if the file cannot be read."""
        self.load([path])
        return self._lines[path]

    def of_node(self, node: int) -> dict[int, str]:
        """By number. Those of a class or module are without its definitions."""
        snapshot = self.snapshot
        file, lines = snapshot.file_of[node], self.of_file(snapshot.path(node))
        owners = snapshot.files[file].owners()[: len(lines) + 1]
        own = np.flatnonzero(owners[1:] == node - snapshot.modules[file]) + 1
        return {number: lines[number - 1] for number in own.tolist()}

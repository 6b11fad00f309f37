"""The bytes of a listing's text files. Nothing else opens them."""

import os
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from grepo_indexer.git import worktree
from grepo_indexer.git.listing import Listing
from grepo_indexer.git.repository import Repository


def read_unlinked(root: Path, path: str, limit: int) -> bytes | None:
    """The start of a regular file. None if a link leads to it, as that may lead anywhere."""
    file = root / path
    is_own = os.path.realpath(file) == str(file) and os.path.isfile(file)
    return worktree.read(file, limit) if is_own else None


class TextReader:
    """Close it, to end the git process that a commit's files come from."""

    def __init__(
        self, repository: Repository, listing: Listing, unsaved: Mapping[str, str]
    ) -> None:
        self._repository, self._listing = repository, listing
        self._unsaved = unsaved if listing.in_worktree else {}
        self._blobs = repository.blob_reader()
        self._missing: set[str] = set()
        self._is_real = cache(lambda folder: os.path.realpath(folder) == folder)

    def close(self) -> None:
        self._blobs.close()

    def stamps(self, paths: list[str], known: Mapping[str, str] = {}) -> dict[str, str]:
        """Of those that are regular files: what changes when they do, or "" if nothing says."""
        if self._listing.root is None:
            return {path: self._listing.other_blobs[path] for path in paths}
        unknown = (path for path in paths if path not in known)
        seen = {**known, **dict(worktree.stamps(self._listing.root, unknown))}
        found = {path: seen[path] for path in paths if path in seen}
        return found | dict.fromkeys(self._unsaved.keys() & found.keys(), "")

    def read(self, path: str, limit: int) -> bytes | None:
        """Its start. None if it is gone, or if a link leads to it."""
        listing = self._listing
        if listing.root is not None:
            file = listing.root / path
            if not self._is_real(str(file.parent)) or not self.stamps([path]):
                return None
            if path in self._unsaved:
                return self._unsaved[path].encode(errors="replace")[:limit]
            return worktree.read(file, limit)
        assert listing.commit
        blob = listing.other_blobs[path]
        data = None if blob in self._missing else self._blobs.read(blob, limit)
        if data is None and not self._missing:  # Each that is asked for costs a process.
            self._missing = self._repository.missing(listing.commit) | {blob}
        return data

    def blob_id(self, data: bytes) -> str:
        return self._repository.blob_id(data)

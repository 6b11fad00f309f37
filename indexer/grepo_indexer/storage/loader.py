"""The parsed files of a listing: from their rows, or else parsed now and given rows."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing

from grepo_indexer.git import worktree
from grepo_indexer.git.listing import Listing
from grepo_indexer.git.repository import Repository
from grepo_indexer.languages import MAX_FILE_BYTES, language_for
from grepo_indexer.languages.parsed import ParsedFile, ParseKey
from grepo_indexer.progress import Progress
from grepo_indexer.storage.deadline import LEAST_FILES, Deadline
from grepo_indexer.storage.store import Store

MISSING = "missing from this clone"
UNREADABLE = "unreadable"
_FILES_PER_WRITE = 200


class Loader:
    def __init__(
        self, repository: Repository, store: Callable[[], Store], jobs: int | None
    ) -> None:
        self.files_parsed = 0
        self._repository, self._store, self._jobs = repository, store, jobs

    def stored(self, listing: Listing, paths: list[str]) -> dict[str, ParsedFile]:
        keys = {path: _key(listing, path) for path in paths}
        rows = self._store().parsed(set(keys.values()))
        return {path: rows[key] for path, key in keys.items() if key in rows}

    def parsed(
        self,
        listing: Listing,
        paths: list[str],
        skipped: dict[str, str],
        report: Progress,
        deadline: Deadline | None,
    ) -> dict[str, ParsedFile]:
        """Those that are parsed in time. Those that cannot be go into `skipped`."""
        found = self.stored(listing, paths)
        if not (paths := [path for path in paths if path not in found]):
            return found
        from grepo_indexer.storage.parsing import parse_all

        if deadline and len(paths) > LEAST_FILES:
            paths = deadline.order(paths, self.read(listing, paths, {}))

        def distinct_sources() -> Iterator[tuple[ParseKey, bytes]]:
            sent: set[ParseKey] = set()
            for path, data in self.read(listing, paths, skipped):
                if deadline and deadline.is_over(len(sent)):
                    return
                if listing.in_worktree:  # It may have been saved again since it was listed.
                    listing.blobs[path] = self._repository.blob_id(data)
                if (key := _key(listing, path)) not in sent:
                    sent.add(key)
                    yield key, data

        total = len({_key(listing, path) for path in paths})
        parsed_now: dict[ParseKey, ParsedFile] = {}
        batch: dict[ParseKey, ParsedFile] = {}
        done = 0
        report("Parsing", done, total)
        with closing(parse_all(distinct_sources(), total, self._jobs)) as results:
            for done, (key, parsed) in enumerate(results, 1):
                parsed_now[key] = batch[key] = parsed
                self.files_parsed += 1
                if len(batch) == _FILES_PER_WRITE:
                    self._store().add_parsed(batch, drafts=listing.in_worktree)
                    batch = {}
                if done < total:
                    report("Parsing", done, total)
        if batch:
            self._store().add_parsed(batch, drafts=listing.in_worktree)
        report("Parsing", done if deadline and deadline.is_over(done) else total, total)
        keys = {path: _key(listing, path) for path in paths if path not in skipped}
        return found | {path: parsed_now[key] for path, key in keys.items() if key in parsed_now}

    def read(
        self, listing: Listing, paths: Iterable[str], skipped: dict[str, str]
    ) -> Iterator[tuple[str, bytes]]:
        """The content of each file that can be parsed. The others go into `skipped`."""
        for path, data in self.contents(listing, paths):
            if data is None:
                skipped[path] = UNREADABLE if listing.in_worktree else MISSING
            elif why := language_for(path).why_skipped(data):
                skipped[path] = why
            else:
                yield path, data

    def contents(
        self, listing: Listing, paths: Iterable[str]
    ) -> Iterator[tuple[str, bytes | None]]:
        if listing.in_worktree:
            for path in paths:
                file = f"{self._repository.root}/{path}"
                yield path, listing.unsaved.get(path) or worktree.read(file, MAX_FILE_BYTES + 1)
        else:
            assert listing.commit
            missing: set[str] = set()
            with self._repository.blobs() as blobs:
                for path in paths:
                    blob = listing.blobs.get(path) or listing.manifests[path]
                    data = None if blob in missing else blobs.read(blob, MAX_FILE_BYTES + 1)
                    if data is None and not missing:  # Each that is asked for costs a process.
                        missing = self._repository.missing(listing.commit) | {blob}
                    yield path, data


def _key(listing: Listing, path: str) -> ParseKey:
    return listing.blobs[path], language_for(path)

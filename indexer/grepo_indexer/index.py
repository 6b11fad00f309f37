"""The index of one repository: it lists files, parses the new ones and gives snapshots."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from typing import TypeVar

from grepo_indexer.deadline import LEAST_FILES, Deadline
from grepo_indexer.errors import GrepoError, IndexLostError, RepositoryChangedError
from grepo_indexer.git import worktree
from grepo_indexer.git.listing import Lister, Listing
from grepo_indexer.git.repository import Repository
from grepo_indexer.git.unsaved import with_unsaved
from grepo_indexer.graph.snapshot import Snapshot
from grepo_indexer.languages import MAX_FILE_BYTES, Role, all_languages, language_for, role_of
from grepo_indexer.languages.parsed import ParsedFile, ParseKey
from grepo_indexer.progress import Progress, silent
from grepo_indexer.storage.pruning import Pruner, prune_commits
from grepo_indexer.storage.store import Store

_FILES_PER_WRITE = 200
_MISSING = "missing from this clone"
_ATTEMPTS = 3
_T = TypeVar("_T")


@dataclass(frozen=True, slots=True)
class Survey:
    """What the index holds of the current files."""

    snapshot: Snapshot  # Of the files that are parsed.
    pending: list[str]  # Files that are new or changed.


class Index:
    """For one thread at a time. `jobs` limits the processes that parse."""

    def __init__(
        self, path: str | os.PathLike[str] | Repository, *, jobs: int | None = None
    ) -> None:
        self.repository = path if isinstance(path, Repository) else Repository.find(path)
        self._footing = self.repository.footing()
        self.lister = Lister(self.repository, lambda: self.store)
        self.files_parsed = 0  # By this object, so far.
        self._parsed_when_done = 0  # What that will be, once hurried queries are made up for.
        self.source_roots: tuple[str, ...] = ()  # For the snapshots to come.
        self._jobs = jobs
        self._opened: Store | None = None
        self._loaded: dict[ParseKey, ParsedFile] = {}
        self._latest: dict[bool, Snapshot] = {}  # With tests and without: a server needs both.
        self._generation = 0  # Of the store, when those two were filled.
        self._pruner = Pruner()
        self._notes: dict[str, None] = {}
        self._is_recovering = False
        self._unsaved: Mapping[str, str] = {}
        self._hurry: Deadline | None = None

    @property
    def store(self) -> Store:
        """Its file is opened on first use, so that bad input leaves no index behind."""
        if self._opened is None:
            self._opened = Store(self.repository.index_folder(), self._notes.setdefault)
        return self._opened

    @property
    def files_put_off(self) -> int:
        """About how many of the working tree a hurried query has left. Any thread may ask."""
        return max(self._parsed_when_done - self.files_parsed, 0)

    def close(self) -> None:
        if self._opened is not None:
            self._opened.close()
            self._forget()

    def recovering(self, action: Callable[[], _T]) -> _T:
        """Runs `action`; and again, on a new index, if this one is damaged, deleted or replaced."""
        if self._is_recovering:  # The outer action may rest on lost rows too, so it starts over.
            return action()
        self._is_recovering = True
        try:
            for _ in range(_ATTEMPTS - 1):
                with suppress(IndexLostError):
                    return self._attempt(action)
            return self._attempt(action)
        finally:
            self._is_recovering = False

    def check_repository(self) -> None:
        """Raises if the folder is gone, broken or another repository's. Any thread may ask."""
        opened = self.repository
        if (footing := opened.footing()) == self._footing:
            return
        if not os.path.isdir(opened.root):
            raise GrepoError(f"{opened.root} was moved or deleted: open it where it is now")
        if replace(Repository.find(opened.root), within=opened.within) != opened:
            raise RepositoryChangedError(f"the repository of {opened.root} has changed: ask again")
        self._footing = footing

    def note(self, text: str) -> None:
        self._notes.setdefault(text)

    def take_notes(self) -> list[str]:
        """What has happened to the index since this was last asked."""
        notes = list(self._notes)
        self._notes.clear()
        return notes

    def _attempt(self, action: Callable[[], _T]) -> _T:
        self.check_repository()
        if self._opened is not None:
            self._opened.check()
            self._opened.catch_up()
            if self._generation != self._opened.generation:
                self._generation = self._opened.generation
                self._forget()
        return action()

    def _forget(self) -> None:
        self._loaded, self._latest, self._pruner = {}, {}, Pruner()

    @contextmanager
    def asked_with(self, unsaved: Mapping[str, str], hurry: Deadline | None) -> Iterator[None]:
        """Meanwhile, snapshots read these texts in place of files, and may lack unparsed ones."""
        self._unsaved, self._hurry = unsaved, hurry
        try:
            yield
        finally:
            self._unsaved, self._hurry = {}, None
            if (whole := self._latest.get(True)) is not None:
                whole.shrink()

    def snapshot(
        self, at: str | None = None, *, tests: bool = True, progress: Progress = silent
    ) -> Snapshot:
        """The working tree, or the revision `at`. Without `tests`, few test files are even read."""
        return self.recovering(lambda: self._snapshot(self._listing(at), tests, progress))

    def with_tests(self, snapshot: Snapshot, progress: Progress = silent) -> Snapshot:
        """Of the very same files, whatever has been saved since."""

        def report(stage: str, done: int, total: int) -> None:
            progress(f"{stage} tests", done, total)

        return self.recovering(lambda: self._snapshot(snapshot.listing, True, report))

    def _listing(self, at: str | None) -> Listing:
        listing = with_unsaved(self.lister.listing(at), self.repository, self._unsaved)
        return replace(listing, source_roots=self.source_roots) if self.source_roots else listing

    def _snapshot(self, listing: Listing, tests: bool, progress: Progress) -> Snapshot:
        self._latest = {key: kept for key, kept in self._latest.items() if kept.listing == listing}
        if (latest := self._latest.get(tests)) is not None:
            absent = [path for path, why in latest.skipped.items() if why == _MISSING]
            if not absent or not list(self._read(listing, absent, {})):  # Nor fetched since.
                return latest
        paths = [path for path in listing.blobs if tests or role_of(path) is not Role.TEST]
        self._pruner.note_use(self.store, listing)
        loaded: dict[ParseKey, ParsedFile] = {}
        parsed_before = self.files_parsed
        files, skipped = self._files(listing, paths, loaded, progress)
        unparsed = len(paths) - len(files) - len(skipped)

        def parse_more(more: set[str]) -> dict[str, ParsedFile]:
            return self._files(listing, sorted(more), loaded, silent)[0]

        imported = [
            path
            for language in all_languages()
            for path in language.imported_tests(listing, files, parse_more)
        ]
        files |= {path: loaded[_key(listing, path)] for path in imported}
        snapshot = Snapshot(listing, files, skipped, unparsed, frozenset(imported))
        self._pruner.prune(self.store, listing, has_grown=self.files_parsed > parsed_before)
        listed = {_key(listing, path) for path in listing.blobs}
        self._loaded = {key: self._loaded[key] for key in self._loaded.keys() & listed} | loaded
        if not snapshot.unparsed:
            self._latest[tests] = snapshot
        if listing.in_worktree and (snapshot.unparsed or tests):
            left = listed - self._loaded.keys() if snapshot.unparsed else ()
            self._parsed_when_done = self.files_parsed + len(left)
        return snapshot

    def _files(
        self,
        listing: Listing,
        paths: list[str],
        loaded: dict[ParseKey, ParsedFile],
        progress: Progress,
    ) -> tuple[dict[str, ParsedFile], dict[str, str]]:
        """Those that are parsed in time, which `loaded` gets too, and why any is skipped."""
        keys = {path: _key(listing, path) for path in paths}
        loaded |= self._load(set(keys.values()) - loaded.keys())
        new = {path: key for path, key in keys.items() if key not in loaded}
        skipped = self._parse(listing, new, loaded, progress) if new else {}
        keys |= {path: _key(listing, path) for path in new}  # Some were saved again meanwhile.
        found = (path for path in paths if path not in skipped and keys[path] in loaded)
        return {path: loaded[keys[path]] for path in found}, skipped

    def survey(self) -> Survey:
        """Parses nothing."""
        listing = self.lister.listing(None)
        keys = {path: _key(listing, path) for path in listing.blobs}
        loaded = self._load(set(keys.values()))
        files = {path: loaded[key] for path, key in keys.items() if key in loaded}
        skipped: dict[str, str] = {}
        new = [path for path in listing.blobs if path not in files]
        pending = [path for path, _ in self._read(listing, new, skipped)]
        return Survey(Snapshot(listing, files, skipped), pending)

    def prune(self) -> int:
        """Does now what queries do once a day, and drops the commits that no ref reaches.

        Returns how many those were.
        """
        self._pruner.sweep(self.store)
        return prune_commits(self.store, self.repository)

    def sources(self, snapshot: Snapshot, paths: Iterable[str]) -> dict[str, str]:
        """The text of files, as `normalize` gives it. Files that are gone are left out."""
        return {
            path: language_for(path).normalize(data).decode()
            for path, data in self._contents(snapshot.listing, paths)
            if data is not None and len(data) <= MAX_FILE_BYTES
        }

    def _load(self, keys: set[ParseKey]) -> dict[ParseKey, ParsedFile]:
        kept = {key: self._loaded[key] for key in keys & self._loaded.keys()}
        return kept | self.store.parsed(keys - kept.keys())

    def _parse(
        self,
        listing: Listing,
        new: dict[str, ParseKey],
        loaded: dict[ParseKey, ParsedFile],
        report: Progress,
    ) -> dict[str, str]:
        """Adds the new files to the store and to `loaded`. Returns why any was skipped."""
        from grepo_indexer.languages.workers import parse_all

        skipped: dict[str, str] = {}
        paths, hurry = list(new), self._hurry
        if hurry and len(paths) > LEAST_FILES:
            paths = hurry.order(paths, self._read(listing, paths, {}))

        def distinct_sources() -> Iterator[tuple[ParseKey, bytes]]:
            sent: set[ParseKey] = set()
            for path, data in self._read(listing, paths, skipped):
                if hurry and hurry.is_over(len(sent)):
                    return
                if listing.in_worktree:  # It may have been saved again since it was listed.
                    listing.blobs[path] = self.repository.blob_id(data)
                if (key := _key(listing, path)) not in sent:
                    sent.add(key)
                    yield key, data

        total = len(set(new.values()))
        batch: dict[ParseKey, ParsedFile] = {}
        done = 0
        report("Parsing", done, total)
        with closing(parse_all(distinct_sources(), total, self._jobs)) as results:
            for done, (key, parsed) in enumerate(results, 1):
                loaded[key] = batch[key] = parsed
                self.files_parsed += 1
                if len(batch) == _FILES_PER_WRITE:
                    self.store.add_parsed(batch, drafts=listing.in_worktree)
                    batch = {}
                if done < total:
                    report("Parsing", done, total)
        if batch:
            self.store.add_parsed(batch, drafts=listing.in_worktree)
        report("Parsing", done if hurry and hurry.is_over(done) else total, total)
        return skipped

    def _read(
        self, listing: Listing, paths: Iterable[str], skipped: dict[str, str]
    ) -> Iterator[tuple[str, bytes]]:
        """The content of each file that can be parsed. The others go into `skipped`."""
        for path, data in self._contents(listing, paths):
            if data is None:
                skipped[path] = "unreadable" if listing.in_worktree else _MISSING
            elif why := language_for(path).why_skipped(data):
                skipped[path] = why
            else:
                yield path, data

    def _contents(
        self, listing: Listing, paths: Iterable[str]
    ) -> Iterator[tuple[str, bytes | None]]:
        if listing.in_worktree:
            for path in paths:
                file = self.repository.root / path
                yield path, listing.unsaved.get(path) or worktree.read(file, MAX_FILE_BYTES + 1)
        else:
            assert listing.commit
            missing: set[str] = set()
            with self.repository.blobs() as blobs:
                for path in paths:
                    blob = listing.blobs[path]
                    data = None if blob in missing else blobs.read(blob, MAX_FILE_BYTES + 1)
                    if data is None and not missing:  # Each that is asked for costs a process.
                        missing = self.repository.missing(listing.commit) | {blob}
                    yield path, data


def _key(listing: Listing, path: str) -> ParseKey:
    return listing.blobs[path], language_for(path)

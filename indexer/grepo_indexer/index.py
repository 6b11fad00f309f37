"""The index of one repository: it lists files, parses the new ones and gives snapshots."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import TypeVar

from grepo_indexer.errors import GrepoError, IndexLostError, RepositoryChangedError
from grepo_indexer.git.listing import Lister, Listing
from grepo_indexer.git.repository import Repository
from grepo_indexer.git.unsaved import with_unsaved
from grepo_indexer.graph.segments.file_table import FileTable
from grepo_indexer.graph.segments.imported_tests import with_imported_tests
from grepo_indexer.graph.segments.stored_part import StoredPart
from grepo_indexer.graph.snapshot import Snapshot
from grepo_indexer.graph.stored_edges import StoredEdges, store_edges
from grepo_indexer.languages import (
    MAX_FILE_BYTES,
    Role,
    language_for,
    language_of,
    role_of,
    suffixes,
)
from grepo_indexer.languages.common.unparsed import Purpose
from grepo_indexer.languages.parsed import ParsedFile
from grepo_indexer.progress import Progress, silent
from grepo_indexer.storage import array_files, privacy
from grepo_indexer.storage.deadline import Deadline
from grepo_indexer.storage.loader import MISSING, UNREADABLE, Loader
from grepo_indexer.storage.pruning import Pruner, prune_commits
from grepo_indexer.storage.remembered import Remembered
from grepo_indexer.storage.store import Store
from grepo_indexer.texts.files import TextFiles, searched_purposes
from grepo_indexer.texts.phrase_index import PhraseIndex
from grepo_indexer.texts.reading import TextReader

_ATTEMPTS = 3
_T = TypeVar("_T")


@dataclass(frozen=True, slots=True)
class Survey:
    """What the index holds of the current files."""

    snapshot: Snapshot  # Of the files that are parsed.
    pending: list[str]  # Files that are new or changed.


class Index:
    """For one thread at a time. `jobs` limits the processes that parse and read history."""

    def __init__(
        self, path: str | os.PathLike[str] | Repository, *, jobs: int | None = None
    ) -> None:
        self.repository = path if isinstance(path, Repository) else Repository.find(path)
        self.jobs = jobs
        self._footing = self.repository.footing()
        self.lister = Lister(self.repository, lambda: self.store)
        self._loader = Loader(self.repository, lambda: self.store, jobs)
        self._parsed_when_done = 0  # `files_parsed`, once hurried queries are made up for.
        self.source_roots: tuple[str, ...] = ()  # For the snapshots to come.
        self._opened: Store | None = None
        self._parts: dict[bool, StoredPart] = {}  # Of the tests, and of the rest.
        self._latest: dict[bool, Snapshot] = {}  # With tests and without: a server needs both.
        self._phrases: dict[bool, PhraseIndex] = {}  # Of the text files, likewise.
        self._purposes: dict[bool, tuple[Listing, dict[str, Purpose]]] = {}
        self._generation = 0  # Of the store, when those were filled.
        self._pruner = Pruner()
        self._notes: dict[str, None] = {}
        self._is_recovering = False
        self._unsaved: Mapping[str, str] = {}
        self._deadline: Deadline | None = None

    @property
    def store(self) -> Store:
        """Its file is opened on first use, so that bad input leaves no index behind."""
        if self._opened is None:
            privacy.restrict_stores(self.repository)
            self._opened = Store(self.repository.index_folder(), self._notes.setdefault)
        return self._opened

    @property
    def files_parsed(self) -> int:
        """By this object, so far."""
        return self._loader.files_parsed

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
            is_spoilt = any(part.was_overwritten() for part in self._parts.values())
            if is_spoilt or self._generation != self._opened.generation:
                self._generation = self._opened.generation
                self._forget()
        return action()

    def _forget(self) -> None:
        self._parts, self._latest, self._phrases, self._pruner = {}, {}, {}, Pruner()

    @contextmanager
    def asked_with(self, unsaved: Mapping[str, str], deadline: Deadline | None) -> Iterator[None]:
        """Meanwhile, snapshots read these texts in place of files, and may lack unparsed ones."""
        self._unsaved, self._deadline = unsaved, deadline
        try:
            yield
        finally:
            self._unsaved, self._deadline = {}, None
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
            absent = [path for path, why in latest.skipped.items() if why in (MISSING, UNREADABLE)]
            if not absent or not list(self._loader.read(listing, absent, {})):  # Nor back since.
                return latest
        self._pruner.note_use(self.store, listing)
        parsed_before = self.files_parsed
        skipped: dict[str, str] = {}

        def obtain(paths: list[str], report: Progress) -> dict[str, ParsedFile]:
            return self._loader.parsed(listing, paths, skipped, report, self._deadline)

        snapshot = self._assemble(listing, tests, obtain, skipped, progress)
        self._pruner.prune(self.store, listing, has_grown=self.files_parsed > parsed_before)
        if not snapshot.unparsed:
            self._latest[tests] = snapshot
        if listing.in_worktree and (snapshot.unparsed or tests):
            left = len(listing.blobs) - len(snapshot.paths) if snapshot.unparsed else 0
            self._parsed_when_done = self.files_parsed + left
        return snapshot

    def survey(self) -> Survey:
        """Parses nothing."""
        snapshot = self._parsed_so_far(tests=True)
        listing = snapshot.listing
        skipped: dict[str, str] = {}
        new = [path for path in listing.blobs if path not in snapshot.file_numbers]
        pending = [path for path, _ in self._loader.read(listing, new, skipped)]
        return Survey(Snapshot(listing, snapshot.files, skipped), pending)

    def _parsed_so_far(self, *, tests: bool) -> Snapshot:
        listing = self._listing(None)

        def obtain(paths: list[str], _: Progress) -> dict[str, ParsedFile]:
            return self._loader.stored(listing, paths)

        return self._assemble(listing, tests, obtain, {}, silent)

    def _assemble(
        self,
        listing: Listing,
        tests: bool,
        obtain: Callable[[list[str], Progress], dict[str, ParsedFile]],
        skipped: dict[str, str],
        progress: Progress,
    ) -> Snapshot:
        """`obtain` gives what it can of the files that no segment has, and fills `skipped`."""
        wanted: dict[bool, dict[str, str]] = {False: {}, True: {}}
        of_source, of_tests = (self._part(kind).known_paths() for kind in wanted)
        for path, blob in listing.blobs.items():
            is_test = path not in of_source and (path in of_tests or role_of(path) is Role.TEST)
            wanted[is_test][path] = blob
        missing = {kind: self._part(kind).missing(wanted[kind]) for kind in {False, tests}}
        found = obtain(sorted(chain(*missing.values())), progress)
        unparsed = sum(map(len, missing.values())) - len(found) - len(skipped)
        keep = self._may_store(listing) and not unparsed
        pieces = []
        for kind, paths in missing.items():
            new = {path: found.pop(path) for path in paths if path in found}
            pieces += self._part(kind).pieces(new, listing.blobs, keep=keep)
        files = with_imported_tests(
            listing, FileTable(pieces), lambda more: obtain(more, silent), self._imported, keep=keep
        )
        return Snapshot(listing, files, skipped, unparsed, partial(self._manifests, listing))

    def _may_store(self, listing: Listing) -> bool:
        current = self.lister.current  # Of other commits there are too many to store.
        is_current = current and (current.commit, current.root) == (listing.commit, listing.root)
        return bool(is_current) and not self.store.is_behind

    def text_files(self, listing: Listing, *, tests: bool) -> TextFiles:
        """Those that no language parses, as they are now."""
        last, purposes = self._purposes.get(tests, (listing, None))
        is_same = (last.other_paths, last.untracked) == (listing.other_paths, listing.untracked)
        if purposes is None or not is_same:
            purposes = searched_purposes(listing, tests=tests)
        self._purposes[tests] = listing, purposes
        if tests not in self._phrases:
            path = self._cache_file("all-texts" if tests else "texts")
            self._phrases[tests] = PhraseIndex(path, mapped=not self.store.is_on_network)
        open_reader = partial(TextReader, self.repository, listing, self._unsaved)
        with closing(open_reader()) as reader:
            edits = self.lister.other_edits if listing.in_worktree else None
            phrases = self._phrases[tests].phrases(
                purposes, reader, self._deadline, edits, keep=self._may_store(listing)
            )
        return TextFiles(listing, purposes, phrases, open_reader)

    def _manifests(self, listing: Listing) -> dict[str, str]:
        found = self._loader.contents(listing, listing.manifests)
        return {path: data.decode("utf-8-sig", "replace") for path, data in found if data}

    def _part(self, tests: bool) -> StoredPart:
        if tests not in self._parts:
            path = self._cache_file("tests" if tests else "source")
            # Another machine may replace a file that this one has mapped.
            self._parts[tests] = StoredPart(path, mapped=not self.store.is_on_network)
        return self._parts[tests]

    @cached_property
    def _imported(self) -> Remembered:
        return Remembered(self._cache_file("imported"))

    def _cache_file(self, kind: str) -> Path:
        """Each working tree has its own, and so has each served part of one."""
        served = array_files.name_for("\0".join(self.repository.within))
        return self.store.arrays / f"{array_files.name_for(self.repository.root)}-{served}.{kind}"

    def store_edges(self, progress: Progress = silent) -> None:
        """Of the source that is parsed. It takes seconds, so no query does it."""
        if self._part(tests=False).known_paths():  # Or nobody asks about this much of the tree.
            store_edges(self._parsed_so_far(tests=False), self._cache_file("edges"), progress)

    def stored_edges(self, snapshot: Snapshot) -> StoredEdges | None:
        return StoredEdges.read(snapshot, self._cache_file("edges"))

    def committed(self, commit: str) -> dict[str, str]:
        """The blob of each file in a language. Every query asks for the commit that it is on."""
        current, known = self.lister.current, suffixes()

        def find() -> tuple[dict[str, str], bool]:
            tree = self.repository.tree(commit)
            return {path: blob for path, blob in tree.items() if language_of(path)}, True

        keep = current is not None and current.commit == commit
        return Remembered(self._cache_file("tree")).answer((commit, *known), find, keep=keep)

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
            for path, data in self._loader.contents(snapshot.listing, paths)
            if data is not None and len(data) <= MAX_FILE_BYTES
        }

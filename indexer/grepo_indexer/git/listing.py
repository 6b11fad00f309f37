"""Which files a commit or the working tree has, and the blob that each source file holds."""

from __future__ import annotations

import os
import shlex
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from grepo_indexer.errors import InputError
from grepo_indexer.git import worktree
from grepo_indexer.git.repository import Repository
from grepo_indexer.languages import MAX_FILE_BYTES, language_of, manifests_among
from grepo_indexer.languages.common.unparsed import Purpose, purpose_of

if TYPE_CHECKING:
    from grepo_indexer.git.watching.fallback import Watching

_MOST_NAMED = 3


@dataclass(frozen=True, slots=True)
class Listing:
    """Which files there are, before any is parsed."""

    commit: str | None  # For a working tree, the commit that is checked out.
    blobs: dict[str, str]  # Of the files that are in a language, by path.
    other_paths: tuple[str, ...]
    root: Path | None = None  # Of a working tree.
    unsaved: dict[str, bytes] = field(default_factory=dict)  # What to read in place of these files.
    source_roots: tuple[str, ...] = ()  # Folders that the user says imports start from.
    nested: tuple[str, ...] = ()  # The folders of submodules and other repositories in this one.
    sparse: tuple[str, ...] = ()  # Files in a language that a sparse checkout leaves out.
    manifests: dict[str, str] = field(default_factory=dict)  # Blobs of `go.mod` and the like.
    untracked: frozenset[str] = frozenset()  # Of the other paths.
    other_blobs: Mapping[str, str] = field(default_factory=dict, compare=False)  # Of a commit.

    @property
    def in_worktree(self) -> bool:
        return self.root is not None


class Stamps(Protocol):
    """Keeps the stamp and the blob that each file of a working tree was last seen with."""

    generation: int  # Rises when all are lost.

    def stamps(self, root: Path) -> dict[str, tuple[str, str]]: ...
    def update_stamps(
        self, root: Path, changed: Mapping[str, tuple[str, str]], gone: Iterable[str]
    ) -> None: ...


class Lister:
    """For one thread at a time. While nothing changes, it gives the very same listing."""

    def __init__(self, repository: Repository, store: Callable[[], Stamps]) -> None:
        self.repository = repository
        self.current: Listing | None = None  # What `listing(None)` gave last.
        self.other_edits = object()  # The same while events say that no text file has changed.
        self._store = store
        self._stamps: dict[str, tuple[str, str]] | None = None
        self._generation = 0  # Of the store that holds those.
        self._of_commit: Listing | None = None
        self._watching: Watching | None = None
        self._asked: Future[tuple[worktree.Names, str | None]] | None = None
        self._names: worktree.Names | None = None  # The last, which the next three are made from.
        self._sources: list[str] = []
        self._others: tuple[str, ...] = ()
        self._manifests: list[str] = []

    def watch(self, on_change: Callable[[], None]) -> None:
        """From the next listing on, events say when to ask git.

        `on_change` is called on any thread when the listing may have changed. It must not block.
        """
        from grepo_indexer.git.watching.fallback import Watching

        self.unwatch()
        self._watching = Watching(self.repository, on_change)

    def unwatch(self) -> None:
        if self._watching is not None:
            self._watching.close()
            self._watching = None

    @property
    def why_unwatched(self) -> str | None:
        """None while `on_change` can be relied on. Listings are right either way."""
        return "no watching was asked for" if self._watching is None else self._watching.trouble

    @contextmanager
    def asking_ahead(self) -> Iterator[None]:
        """Git lists the working tree meanwhile, for the first listing inside, and no later one."""
        with ThreadPoolExecutor(1) as thread:
            if self._watching is None and not self.repository.bare:
                self._asked = thread.submit(self._ask_git)
            try:
                yield
            finally:
                self._asked = None

    def _ask_git(self) -> tuple[worktree.Names, str | None]:
        return worktree.list_names(self.repository), self.repository.head()

    def listing(self, at: str | None) -> Listing:
        repository = self.repository
        if at is None and not repository.bare:
            listing = self._list_worktree()
        else:
            listing = self._list_commit(repository.resolve("HEAD" if at is None else at))
        if at is None:
            self.current = listing
        if not listing.blobs and not _has_unparsed_source(listing):
            place = repository.place if at is None else f"{repository.place} at {at}"
            raise InputError(f"no source files in {place}{why_empty(listing)}")
        return listing

    def _list_commit(self, commit: str) -> Listing:
        if self._of_commit is None or self._of_commit.commit != commit:
            tree, submodules = self.repository.tree_and_submodules(commit)
            names = worktree.sift(tree, submodules)
            sources, others = _apart(names.paths)
            blobs = {path: tree[path] for path in sources}
            manifests = {path: tree[path] for path in manifests_among(others)}
            self._of_commit = Listing(
                commit,
                blobs,
                others,
                nested=tuple(names.nested),
                manifests=manifests,
                other_blobs={path: tree[path] for path in others},
            )
        return self._of_commit

    def _list_worktree(self) -> Listing:
        repository, last = self.repository, self.current
        if watcher := self._watching.catch_up() if self._watching else None:
            names, commit = watcher.names, watcher.commit
            self.other_edits = watcher.other_edits
        else:
            self.other_edits = object()
            asked, self._asked = self._asked, None
            names, commit = asked.result() if asked else self._ask_git()
        if names is not self._names:
            self._names, (self._sources, self._others) = names, _apart(names.paths)
            self._manifests = manifests_among(self._others)
        blobs = self._identify(self._sources + self._manifests)
        manifests = {path: blobs.pop(path) for path in self._manifests if path in blobs}
        listing = Listing(
            commit,
            blobs,
            self._others,
            repository.root,
            nested=tuple(names.nested),
            sparse=tuple(path for path in names.skipped if path not in blobs),
            manifests=manifests,
            untracked=names.untracked,
        )
        return last if last and listing == last else listing

    def _identify(self, paths: list[str]) -> dict[str, str]:
        """The blob of each file. Only those whose stamp has changed are read."""
        if not paths:
            return {}
        root = self.repository.root
        store, known = self._store(), self._stamps
        if known is None or self._generation != store.generation:
            known = store.stamps(root)
            if self.repository.within:
                known = {path: it for path, it in known.items() if self.repository.holds(path)}
        seen, changed = {}, {}
        for path, stamp in worktree.stamps(root, paths):
            entry = known.get(path)
            if not (stamp and entry and entry[0] == stamp):
                data = worktree.read(f"{root}/{path}", MAX_FILE_BYTES + 1)
                entry = ("", "") if data is None else (stamp, self.repository.blob_id(data))
                if entry != known.get(path):
                    changed[path] = entry
            seen[path] = entry
        if changed or len(seen) != len(known):
            store.update_stamps(root, changed, known.keys() - seen.keys())
        self._stamps, self._generation = seen, store.generation
        return {path: blob for path, (_, blob) in seen.items()}


def _has_unparsed_source(listing: Listing) -> bool:
    """Such as shell or SQL. Beside submodules, configuration only ties those together."""
    last = Purpose.MARKUP if listing.nested else Purpose.CONFIGURATION
    purposes = map(purpose_of, () if listing.sparse else listing.other_paths)
    return any(purpose is not None and purpose <= last for purpose in purposes)


def why_empty(listing: Listing) -> str:
    """The rest of a refusal that starts "no files in"."""
    if listing.sparse:
        folder = shlex.quote(listing.sparse[0].partition("/")[0])
        return (
            f", whose sparse checkout leaves out all {len(listing.sparse):,}: pass `--at HEAD`, "
            f"or check some out, as with `git sparse-checkout add {folder}`"
        )
    if not listing.nested:
        return ": choose a repository with code"
    first, more = listing.nested[0], len(listing.nested) - _MOST_NAMED
    named = ", ".join(listing.nested[:_MOST_NAMED]) + f" and {more:,} more" * (more > 0)
    is_absent = listing.root is not None and not os.path.exists(listing.root / first / ".git")
    return (
        f" outside its submodules and inner repositories ({named}), each of which is searched "
        f"alone: {'run `git submodule update --init`, then ' * is_absent}"
        f"name one, as with `--repo {shlex.quote(first)}` from the repository's root"
    )


def _apart(paths: list[str]) -> tuple[list[str], tuple[str, ...]]:
    """Those that are in a language, and the others."""
    found: tuple[list[str], list[str]] = [], []
    for path in paths:
        found[language_of(path) is None].append(path)
    return found[0], tuple(found[1])

"""Which files a commit or the working tree has, and the blob that each Python file holds."""

from __future__ import annotations

import os
import shlex
from collections.abc import Callable
from typing import TYPE_CHECKING

from grepo_indexer.errors import InputError
from grepo_indexer.git import worktree
from grepo_indexer.git.repository import Repository
from grepo_indexer.graph.snapshot import Listing
from grepo_indexer.languages.python.source import MAX_FILE_BYTES, is_python
from grepo_indexer.storage.store import Store

if TYPE_CHECKING:
    from grepo_indexer.git.watching.fallback import Watching

_MOST_NAMED = 3


class Lister:
    """For one thread at a time. While nothing changes, it gives the very same listing."""

    def __init__(self, repository: Repository, store: Callable[[], Store]) -> None:
        self.repository = repository
        self.current: Listing | None = None  # What `listing(None)` gave last.
        self._store = store
        self._stamps: dict[str, tuple[str, str]] | None = None
        self._generation = 0  # Of the store that holds those.
        self._of_commit: Listing | None = None
        self._watching: Watching | None = None
        self._names: worktree.Names | None = None  # The last, which the next two are made from.
        self._python: list[str] = []
        self._others: tuple[str, ...] = ()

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

    def listing(self, at: str | None) -> Listing:
        repository = self.repository
        if at is None and not repository.bare:
            listing = self._list_worktree()
        else:
            listing = self._list_commit(repository.resolve("HEAD" if at is None else at))
        if at is None:
            self.current = listing
        if not listing.blobs:
            place = repository.place if at is None else f"{repository.place} at {at}"
            raise InputError(f"no Python files in {place}{_why_empty(listing)}")
        return listing

    def _list_commit(self, commit: str) -> Listing:
        if self._of_commit is None or self._of_commit.commit != commit:
            tree, submodules = self.repository.tree_and_submodules(commit)
            names = worktree.sift(tree, submodules)
            blobs = {path: tree[path] for path in names.paths if is_python(path)}
            others, nested = _others(names.paths), tuple(names.nested)
            self._of_commit = Listing(commit, blobs, others, nested=nested)
        return self._of_commit

    def _list_worktree(self) -> Listing:
        repository, last = self.repository, self.current
        if watcher := self._watching.catch_up() if self._watching else None:
            names, commit = watcher.names, watcher.commit
        else:
            names, commit = worktree.list_names(repository), repository.head()
        if names is not self._names:
            self._names, self._others = names, _others(names.paths)
            self._python = list(filter(is_python, names.paths))
        blobs = self._identify(self._python)
        listing = Listing(
            commit,
            blobs,
            self._others,
            repository.root,
            nested=tuple(names.nested),
            sparse=tuple(path for path in names.skipped if path not in blobs),
        )
        return last if last and listing == last else listing

    def _identify(self, paths: list[str]) -> dict[str, str]:
        """The blob of each file. Only those whose stamp has changed are read."""
        if not paths:
            return {}
        root = self.repository.root
        store, known = self._store(), self._stamps
        if known is None or self._generation != store.generation:
            stored = store.stamps(root).items()
            known = {path: entry for path, entry in stored if self.repository.holds(path)}
        seen, changed = {}, {}
        for path, stamp in worktree.stamps(root, paths):
            entry = known.get(path)
            if not (stamp and entry and entry[0] == stamp):
                data = worktree.read(root / path, MAX_FILE_BYTES + 1)
                entry = ("", "") if data is None else (stamp, self.repository.blob_id(data))
                if entry != known.get(path):
                    changed[path] = entry
            seen[path] = entry
        if changed or len(seen) != len(known):
            store.update_stamps(root, changed, known.keys() - seen.keys())
        self._stamps, self._generation = seen, store.generation
        return {path: blob for path, (_, blob) in seen.items()}


def _why_empty(listing: Listing) -> str:
    """The rest of the refusal."""
    if listing.sparse:
        folder = shlex.quote(listing.sparse[0].partition("/")[0])
        return (
            f", whose sparse checkout leaves out all {len(listing.sparse):,}: pass `--at HEAD`, "
            f"or check some out, as with `git sparse-checkout add {folder}`"
        )
    if not listing.nested:
        return ": choose a repository with Python code"
    first, more = listing.nested[0], len(listing.nested) - _MOST_NAMED
    named = ", ".join(listing.nested[:_MOST_NAMED]) + f" and {more:,} more" * (more > 0)
    is_absent = listing.root is not None and not os.path.exists(listing.root / first / ".git")
    return (
        f" outside its submodules and inner repositories ({named}), each of which is searched "
        f"alone: {'run `git submodule update --init`, then ' * is_absent}"
        f"name one, as with `--repo {shlex.quote(first)}` from the repository's root"
    )


def _others(paths: list[str]) -> tuple[str, ...]:
    return tuple(path for path in paths if not is_python(path))

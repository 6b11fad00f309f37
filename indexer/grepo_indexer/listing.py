"""Which files a commit or the working tree has, and the blob that each Python file holds."""

from __future__ import annotations

import os
import shlex
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from grepo_indexer import worktree
from grepo_indexer.errors import InputError
from grepo_indexer.repository import Repository
from grepo_indexer.snapshot import Listing
from grepo_indexer.source import MAX_FILE_BYTES, is_python
from grepo_indexer.store import Store

if TYPE_CHECKING:
    from grepo_indexer.watching.fallback import Watching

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
        self._watched_names: worktree.Names | None = None  # While `current` has every event.

    def watch(self, on_change: Callable[[], None]) -> None:
        """From the next listing on, events say which files to look at.

        `on_change` is called on any thread when the listing may have changed. It must not block.
        """
        from grepo_indexer.watching.fallback import Watching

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
            place = repository.root if at is None else f"{repository.root} at {at}"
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
        # If this call fails, its events are spent, so the next one must look at every file.
        last, last_names, self._watched_names = self.current, self._watched_names, None
        news = self._watching.catch_up() if self._watching else None
        if news is None:
            names, commit = worktree.list_names(self.repository), self.repository.head()
            suspects = None
        else:
            names, commit = news[0].names, news[0].commit
            suspects = None if last_names is None else news[1]
        if last and names is last_names and not suspects:
            blobs, others, sparse = last.blobs, last.other_paths, last.sparse
        else:
            blobs = self._identify(filter(is_python, names.paths), suspects)
            others = last.other_paths if last and names is last_names else _others(names.paths)
            sparse = tuple(path for path in names.skipped if path not in blobs)
        self._watched_names = None if news is None else names
        root, nested = self.repository.root, tuple(names.nested)
        listing = Listing(commit, blobs, others, root, nested=nested, sparse=sparse)
        return last if last and listing == last else listing

    def _identify(self, paths: Iterable[str], suspects: set[str] | None) -> dict[str, str]:
        """The blob of each file. Only suspects (None: all) whose stamp has changed are read."""
        paths = list(paths)
        if not paths:
            return {}
        root = self.repository.root
        prefix = f"{root}/"
        store, known = self._store(), self._stamps
        if known is None or self._generation != store.generation:
            known, suspects = store.stamps(root), None
        seen, changed = {}, {}
        for path in paths:
            entry = known.get(path)
            if suspects is None or path in suspects:
                stamp = worktree.stamp(prefix + path)
                if stamp is None:
                    continue
                if not (stamp and entry and entry[0] == stamp):
                    data = worktree.read(root / path, MAX_FILE_BYTES + 1)
                    entry = ("", "") if data is None else (stamp, self.repository.blob_id(data))
                    if entry != known.get(path):
                        changed[path] = entry
            if entry:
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

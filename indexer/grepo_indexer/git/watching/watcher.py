"""Turns events into the least work for git that keeps the names and the commit right.

Events cannot vouch for content: a write through a hard link elsewhere gives none in this tree.
"""

import os
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from posixpath import join

from grepo_indexer.git import worktree
from grepo_indexer.git.repository import Repository
from grepo_indexer.git.watching.controls import Control, Controls
from grepo_indexer.git.watching.folders import Folders
from grepo_indexer.git.watching.notifier import Event, EventsLost, Notifier
from grepo_indexer.languages import language_of, manifests_among


@dataclass(slots=True)
class _Changes:
    controls: Control = Control(0)  # noqa: RUF009
    ignore_file: bool = False
    other_file: bool = False  # One that is not parsed was written to.
    folders: set[str] = field(default_factory=set)
    entries: set[str] = field(default_factory=set)  # Files that came or went.


class Watcher:
    """For one thread at a time. `on_change` is called on another, and must not block.

    After any error it has to be closed.
    """

    def __init__(self, repository: Repository, on_change: Callable[[], None]) -> None:
        self.names = worktree.sift(())  # The same object, for as long as it is equal.
        self.commit: str | None = None
        self.other_edits = object()  # A new one after any event that may be of a text file.
        self._repository = repository
        self._on_change = on_change
        self._root = self._identify_root()
        self._known: set[str] = set()
        self._lock = threading.Lock()
        self._changes = _Changes(~Control(0))
        self._notifier = Notifier(on_change)
        self._folders = Folders(repository, self._notifier, self._note_event)
        self._controls = Controls(repository, self._notifier, self._note_control)

    def close(self) -> None:
        self._notifier.close()

    def catch_up(self) -> None:
        """Brings `names` and `commit` up to now."""
        if self._identify_root() != self._root:  # A folder above it was renamed.
            raise EventsLost
        self._notifier.flush()
        with self._lock:
            changes, self._changes = self._changes, _Changes()
        if changes.other_file or changes.ignore_file or changes.folders or changes.entries:
            self.other_edits = object()
        self._controls.follow(changes.controls)
        if Control.HEAD in changes.controls:
            self.commit = self._repository.head()
        if rules := changes.ignore_file or Control.RULES in changes.controls:
            self._folders.forget_rules()
        if (
            rules
            or self.names.has_inner_rules  # Their own git files are not watched.
            or changes.folders
            or Control.INDEX in changes.controls
            or any(map(self._came_or_went, changes.entries))
        ):
            self._list_again(changes.folders)

    def _identify_root(self) -> tuple[int, int]:
        status = os.stat(self._repository.root)
        return status.st_dev, status.st_ino

    def _came_or_went(self, path: str) -> bool:
        """An editor that saves through a temporary file changes no name in the end."""
        exists = os.path.lexists(f"{self._repository.root}/{path}")
        return exists != (path in self._known) or "/.git/" in path

    def _list_again(self, changed: set[str]) -> None:
        folders = self._folders
        folders.forget(changed)
        names = worktree.list_names(self._repository)
        # What was made in a folder just before its watch began is in no event.
        while folders.follow(names):
            before, names = names, worktree.list_names(self._repository)
            if names == before:
                break
        self._known = {*names.paths, *names.marks}
        if names != self.names:
            self.names = names

    def _note_control(self, control: Control) -> None:
        with self._lock:
            self._changes.controls |= control
        self._on_change()

    def _note_event(self, folder: str, event: Event) -> None:
        path = join(folder, event.name).removesuffix("/")
        if path in ("", ".git"):
            if event.is_entry:
                self._notifier.lose()
            return
        with self._lock:
            changes = self._changes
            if event.is_folder:
                changes.folders.add(path)
            elif event.name in (".gitignore", ".git"):
                changes.ignore_file = True
            elif event.is_entry:
                changes.entries.add(path)
            elif not language_of(path):
                changes.other_file = True
                if not manifests_among([path]):
                    return
        self._on_change()

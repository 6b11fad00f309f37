"""A watch on each folder in which a listed file could appear or change, and on no other."""

import os
from collections.abc import Callable
from functools import partial
from posixpath import dirname, join

from grepo_indexer.errors import GrepoError
from grepo_indexer.git.plain_folder import holds_source
from grepo_indexer.git.repository import Repository
from grepo_indexer.git.watching.notifier import Event, Notifier, Watch
from grepo_indexer.git.worktree import Names, folders_of


class Folders:
    """Folders are named from the root, which is ""."""

    def __init__(
        self, repository: Repository, notifier: Notifier, handle: Callable[[str, Event], None]
    ) -> None:
        self.watches: dict[str, Watch] = {}
        self._repository = repository
        self._notifier = notifier
        self._handle = handle
        self._children: dict[str, list[str]] = {}
        self._ignored: dict[str, bool] = {}

    def forget_rules(self) -> None:
        self._ignored.clear()

    def forget(self, changed: set[str]) -> None:
        """These came, went or moved, so the watches in them may be on other folders now."""
        under = tuple(f"{folder}/" for folder in changed)
        for folder in [name for name in self.watches if f"{name}/".startswith(under)]:
            self._drop(folder)
        for folder in [name for name in self._ignored if f"{name}/".startswith(under)]:
            del self._ignored[folder]
        for folder in changed:
            self._children.pop(dirname(folder), None)

    def follow(self, names: Names) -> set[str]:
        """Adds and drops watches to fit a listing. Returns the folders that are newly watched."""
        needed = folders_of((*names.paths, *names.marks))
        repositories = set(names.nested)
        added, unwanted = set(), set(self.watches)
        level = [""]
        while level:
            below = []
            for folder in level:
                unwanted.discard(folder)
                if folder not in self.watches and self._add(folder):
                    added.add(folder)
                if folder not in self.watches or folder.endswith("/.git"):
                    continue
                children, git = self._children_of(folder), join(folder, ".git")
                if f"{folder}/".startswith(names.environments):
                    children = [child for child in children if child in needed]
                elif folder in repositories and os.path.lexists(self._path(git)):
                    children = [child for child in children if child == git or child in needed]
                below += children
            if ".git" in below:
                below.remove(".git")
            self._judge([name for name in below if name not in needed])
            level = [name for name in below if name in needed or not self._ignored[name]]
        for folder in unwanted:
            self._drop(folder)
        return added

    def _path(self, folder: str) -> str:
        return os.path.join(self._repository.root, folder) if folder else str(self._repository.root)

    def _add(self, folder: str) -> bool:
        watch = self._notifier.watch(self._path(folder), partial(self._handle, folder))
        if watch is not None:
            self.watches[folder] = watch
        return watch is not None

    def _drop(self, folder: str) -> None:
        self._notifier.unwatch(self.watches.pop(folder))
        self._children.pop(folder, None)

    def _children_of(self, folder: str) -> list[str]:
        """Read once it is watched, so that a new one is either found here or reported."""
        if folder not in self._children:
            try:
                with os.scandir(self._path(folder)) as entries:
                    found = [entry.name for entry in entries if entry.is_dir(follow_symlinks=False)]
            except (FileNotFoundError, NotADirectoryError, PermissionError):
                found = []
            self._children[folder] = [join(folder, name) for name in found]
        return self._children[folder]

    def _judge(self, folders: list[str]) -> None:
        new = [folder for folder in folders if folder not in self._ignored]
        if self._repository.common_dir is None:
            ignored = {folder for folder in new if not holds_source(folder.rpartition("/")[2])}
        else:
            ignored = self._ask_git([folder for folder in new if not folder.endswith("/.git")])
        self._ignored |= {folder: folder in ignored for folder in new}

    def _ask_git(self, folders: list[str]) -> set[str]:
        if not folders:
            return set()
        given = os.fsencode("".join(f"./{folder}\0" for folder in folders))  # `:x` would be magic.
        try:
            output = self._repository.git(
                "check-ignore", "--no-index", "-z", "--stdin", given=given
            )
        except GrepoError:  # It fails when none is ignored. Too many watches miss nothing.
            return set()
        return {folder[2:] for folder in os.fsdecode(output).split("\0")}

"""Watches on the few files of git's own that decide what a listing holds."""

import os
from collections.abc import Callable, Iterator
from enum import Flag, auto
from functools import partial
from pathlib import Path

from grepo_indexer.git.repository import Repository
from grepo_indexer.git.watching.notifier import Event, Notifier, Watch

_DEEPEST_REF = 5  # Git follows no more symbolic refs than this.


class Control(Flag):
    HEAD = auto()  # Which commit is checked out.
    INDEX = auto()  # Which files are tracked.
    RULES = auto()  # Which are ignored.


class Controls:
    def __init__(
        self, repository: Repository, notifier: Notifier, report: Callable[[Control], None]
    ) -> None:
        self._repository = repository
        self._notifier = notifier
        self._report = report
        self._watches: dict[Control, list[Watch]] = {}

    def follow(self, changed: Control) -> None:
        """Watches anew, since HEAD may name another branch and a setting another file."""
        common = self._repository.common_dir
        if common is None or not changed:
            return
        if not self._watches:
            self._own = Path(self._ask("rev-parse", "--absolute-git-dir").removesuffix("\n"))
        files = {
            Control.HEAD: self._head_files(common),
            Control.INDEX: iter([self._own / "index"]),
            Control.RULES: self._rule_files(common),
        }
        for control in changed:
            old = self._watches.get(control, [])
            # The generators read a file only after it is watched, and old watches go last.
            self._watches[control] = [
                self._watch(place, control)
                for file in files[control]
                for place in {Path(os.path.realpath(file.parent), file.name), _target(file)}
            ]
            for watch in old:
                self._notifier.unwatch(watch)

    def _watch(self, file: Path, control: Control) -> Watch:
        """Through the nearest folder that exists, since git replaces files by renaming."""
        for name, folder in zip(reversed(file.parts), file.parents, strict=False):
            if watch := self._notifier.watch(str(folder), partial(self._handle, name, control)):
                if name != file.name and os.access(f"{folder / name}/", os.R_OK):
                    self._report(control)  # A nearer one has been made meanwhile.
                return watch
        raise PermissionError(f"no folder around {file} can be watched")

    def _handle(self, name: str, control: Control, event: Event) -> None:
        if event.name in (name, ""):
            self._report(control)

    def _head_files(self, common: Path) -> Iterator[Path]:
        yield common / "packed-refs"
        yield from (folder / "reftable/tables.list" for folder in {common, self._own})
        ref = self._own / "HEAD"
        for _ in range(_DEEPEST_REF):
            yield ref
            try:
                text = os.fsdecode(ref.read_bytes())
            except OSError:
                return
            if not text.startswith("ref:"):
                return
            ref = common / text.removeprefix("ref:").strip()

    def _rule_files(self, common: Path) -> Iterator[Path]:
        home = Path(os.path.expanduser("~"))
        settings = Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config", "git")
        yield from (common / "info/exclude", common / "config", self._own / "config.worktree")
        if (chosen := os.environ.get("GIT_CONFIG_GLOBAL")) is None:
            yield from (home / ".gitconfig", settings / "config")
        elif chosen not in ("", os.devnull):
            yield self._repository.root / chosen
        origins = self._ask("config", "--list", "--show-origin", "--name-only", "-z").split("\0")
        for origin in {origin for origin in origins[::2] if origin.startswith("file:")}:
            yield self._repository.root / origin.removeprefix("file:")
        default = f"--default={settings / 'ignore'}"
        excludes = self._ask("config", "--path", "-z", default, "core.excludesFile")[:-1]
        if excludes not in ("", os.devnull):
            yield self._repository.root / excludes

    def _ask(self, *arguments: str) -> str:
        return os.fsdecode(self._repository.git(*arguments))


def _target(file: Path) -> Path:
    """Settings are often links into a folder of dotfiles."""
    return Path(os.path.realpath(file))

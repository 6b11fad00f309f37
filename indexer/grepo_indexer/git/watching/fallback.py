"""A watcher for as long as one can be had: it is replaced when it loses events or fails."""

from __future__ import annotations

import errno
import os
import sys
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from grepo_indexer.errors import GrepoError
from grepo_indexer.git.mounts import shared_file_system
from grepo_indexer.git.repository import Repository

if TYPE_CHECKING:
    from grepo_indexer.git.watching.watcher import Watcher

_RETRY_SECONDS = 30.0
_PATIENCE_WHEN_FULL = 20  # Each such try takes all the watches that the user has left, briefly.


class Watching:
    def __init__(self, repository: Repository, on_change: Callable[[], None]) -> None:
        self._repository = repository
        self._on_change = on_change
        self._watcher: Watcher | None = None
        # Why there is no watcher, so that the caller has to poll.
        self.trouble = _obstacle(repository)
        self._next_try = float("inf") if self.trouble else 0.0

    def catch_up(self) -> Watcher | None:
        """The watcher, up to date, or None if git has to be asked."""
        if time.monotonic() < self._next_try:
            return None
        from grepo_indexer.git.watching.notifier import EventsLost
        from grepo_indexer.git.watching.watcher import Watcher

        for _ in range(2):  # A new watcher lists all anew, so it makes up for a loss.
            try:
                self._watcher = self._watcher or Watcher(self._repository, self._on_change)
                self._watcher.catch_up()
            except EventsLost:
                self.close()
            except OSError as error:
                patience = _PATIENCE_WHEN_FULL if error.errno == errno.ENOSPC else 1
                trouble = f"watching failed ({error.strerror or error})"
                self._give_up(trouble, _RETRY_SECONDS * patience)
                return None
            except GrepoError as error:  # If it lasts, the full listing raises it too.
                self._give_up(str(error), _RETRY_SECONDS)
                return None
            except BaseException:
                self._give_up("the watcher was interrupted", 0)
                raise
            else:
                self.trouble = None
                return self._watcher
        self._give_up("events do not arrive", _RETRY_SECONDS)
        return None

    def _give_up(self, trouble: str, seconds: float) -> None:
        self.close()
        was_watching = self.trouble is None
        self.trouble, self._next_try = trouble, time.monotonic() + seconds
        if was_watching:
            self._on_change()  # Whoever waits for events has to start polling.

    def close(self) -> None:
        if self._watcher is not None:
            watcher, self._watcher = self._watcher, None
            watcher.close()


def _obstacle(repository: Repository) -> str | None:
    """Why the system's events cannot be trusted to report every change, if they cannot."""
    if repository.bare:
        return "the repository is bare"
    if os.environ.get("GREPO_POLL"):
        return "GREPO_POLL is set"
    if sys.platform != "linux":
        return "only Linux is watched"
    for folder in filter(None, (repository.root, repository.common_dir)):
        if kind := shared_file_system(folder):
            return f"{folder} is on a shared file system ({kind})"
    return None

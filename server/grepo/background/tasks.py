"""Background tasks, and the worker process that does them, as the one who starts it sees it."""

from __future__ import annotations

import math
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from grepo.background.tuning import release_free_memory

if TYPE_CHECKING:
    from grepo_indexer.git.listing import Listing

# `-P` keeps the current folder, which may be the user's repository, off the import path.
WORKER = (sys.executable, "-P", "-m", "grepo._background.worker")
_GRACE_SECONDS = 2.0  # For a worker to delete its temporary files, before it is killed.
_RETRY_SECONDS = 60.0
_SUBJECTS = {
    "history": "indexing history",
    "models": "downloading or embedding",
    "precise": "resolving calls with Jedi",
}


class Task(NamedTuple):
    kind: Literal["history", "models", "precise"]
    argument: str  # A commit, the settings of the models, or the files for Jedi.
    version: object = None  # Of what it reads. Work on another version is another task.


def version_of(listing: Listing | None) -> int | None:
    return hash(tuple(listing.blobs.values())) if listing else None


class _Worker:
    """The worker ends when its input closes, so it cannot outlive this process."""

    def __init__(self, root: Path, task: Task, on_end: Callable[[], None]) -> None:
        self.task = task
        self.messages: list[str] | None = None  # What it printed, once it has ended.
        self._process = subprocess.Popen(
            [*WORKER, os.fspath(root), task.kind, task.argument],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            process_group=0 if os.name == "posix" else None,  # Out of reach of Ctrl-C.
        )
        self._reader = threading.Thread(target=self._read, args=[on_end], daemon=True)
        self._reader.start()

    def _read(self, on_end: Callable[[], None]) -> None:
        assert self._process.stdout
        self.messages = os.fsdecode(self._process.stdout.read()).splitlines()
        on_end()

    def close(self) -> int:
        """Stops it if it still runs, and returns its exit code. What it has stored stays."""
        assert self._process.stdin
        with self._process:  # Until this has waited for it, no other process can have its id.
            self._process.stdin.close()
            self._reader.join(_GRACE_SECONDS)
            kill_group(self._process.pid)
            self._reader.join()
        return self._process.returncode


def kill_group(leader: int) -> None:
    with suppress(OSError):
        if sys.platform == "win32":
            os.kill(leader, signal.SIGTERM)
        else:
            os.killpg(leader, signal.SIGKILL)


class Scheduler:
    """Which task comes next, and the one worker that is on it."""

    def __init__(self, root: Path, on_end: Callable[[], None], warn: Callable[[str], None]) -> None:
        self._root = root
        self._on_end = on_end
        self._warn = warn
        self._worker: _Worker | None = None
        self._ended: dict[Task, float] = {}  # Activity after this time makes it due again.

    def collect(self) -> Task | None:
        """The task that has just succeeded."""
        worker = self._worker
        if worker is None or worker.messages is None:
            return None
        self._worker = None
        if code := worker.close():
            self._fail(
                worker.task, "; ".join(worker.messages) or f"its process ended with code {code}"
            )
            return None
        for message in worker.messages:
            self._warn(message)
        self._ended[worker.task] = math.inf
        return worker.task

    def advance(self, tasks: list[Task], last_activity: float) -> None:
        """Has the worker on the first of these that is due."""
        self._ended = {task: time for task, time in self._ended.items() if task in tasks}
        due = (task for task in tasks if last_activity > self._ended.get(task, -math.inf))
        task = next(due, None)
        if self._worker is not None and self._worker.task != task:
            self.stop()
        if task is not None and self._worker is None:
            release_free_memory()
            try:
                self._worker = _Worker(self._root, task, self._on_end)
            except OSError as error:
                self._fail(task, f"its process did not start ({error.strerror})")

    def stop(self) -> None:
        if self._worker is not None:
            self._worker.close()
            self._worker = None

    def _fail(self, task: Task, cause: str) -> None:
        self._warn(f"{_SUBJECTS[task.kind]} in the background failed: {cause}")
        self._ended[task] = time.monotonic() + _RETRY_SECONDS

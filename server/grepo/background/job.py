"""A worker process, as the one who started it sees it."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

# `-P` keeps the current folder, which may be the user's repository, off the import path.
WORKER = (sys.executable, "-P", "-m", "grepo._background.worker")
_GRACE_SECONDS = 2.0  # For a worker to delete its temporary files, before it is killed.


class Task(NamedTuple):
    kind: Literal["history", "models", "precise"]
    commit: str = ""  # For the models, their whole argument. For Jedi, any folders to keep to.
    version: object = None  # Of what it reads. Work on another version is another task.


class Job:
    """The worker ends when its input closes, so it cannot outlive this process."""

    def __init__(self, root: Path, task: Task, on_end: Callable[[], None]) -> None:
        self.task = task
        self.messages: list[str] | None = None  # What it printed, once it has ended.
        self._process = subprocess.Popen(
            [*WORKER, os.fspath(root), task.kind, task.commit],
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

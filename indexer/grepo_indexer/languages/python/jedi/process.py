"""A worker as its parent sees it: one that crashes, hangs or runs out of time is replaced."""

import json
import secrets
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from grepo_indexer.errors import GrepoError

# `-P` keeps the current folder, which may be the user's repository, off the import path.
_WORKER = (sys.executable, "-P", "-m", "grepo_indexer.languages.python.jedi.worker")
_CPU_SECONDS = 20.0  # For one file.
_WALL_SECONDS = 300.0  # For a worker that hangs without using the CPU.


class Reply(NamedTuple):
    """For one site."""

    definitions: list[tuple[str | None, int, str]]  # Path (None: elsewhere), line and name.
    modules: list[str]  # Paths without `.py`, whether they were found or not.


class Jedi:
    """One thread asks; any may call `kill`."""

    def __init__(self, tree: Path, scratch: Path) -> None:
        self._tree, self._scratch = tree, scratch
        self._cache = ""
        self._process: subprocess.Popen[bytes] | None = None
        self._is_killed = False

    def ask(self, path: str, roots: list[str], sites: list[tuple[int, int]]) -> list[Reply]:
        """A reply for each line and column, or for those before the one at which it failed."""
        process = self._process or self._start()
        assert process.stdin
        assert process.stdout
        replies = []
        watchdog = threading.Timer(_WALL_SECONDS, process.kill)
        watchdog.start()
        try:
            process.stdin.write(json.dumps([_CPU_SECONDS, path, roots, sites]).encode() + b"\n")
            process.stdin.flush()
            while isinstance(reply := json.loads(process.stdout.readline()), list):
                replies.append(Reply(*reply))
            is_fit = reply
        except (OSError, ValueError):  # Its output ended, perhaps in the middle of a line.
            is_fit, self._cache = False, ""  # So might a file that it was writing.
        finally:
            watchdog.cancel()
        if not is_fit:
            self.close()
        return replies

    def kill(self) -> None:
        """Makes `ask` return at once."""
        self._is_killed = True
        if process := self._process:
            process.kill()

    def close(self) -> None:
        if process := self._process:
            process.kill()
            with suppress(OSError), process:
                self._process = None

    def _start(self) -> subprocess.Popen[bytes]:
        """A worker that cannot start is an error, and not an answer to be kept."""
        # Jedi makes the folder. This thread might do so while a signal has its parent deleted.
        self._cache = self._cache or str(self._scratch / secrets.token_hex(8))
        try:
            process = self._process = subprocess.Popen(
                [*_WORKER, str(self._tree), self._cache],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )
        except OSError as error:
            raise GrepoError(
                f"cannot start Jedi ({error.strerror}): run again to resume"
            ) from error
        assert process.stdout
        if self._is_killed or not process.stdout.readline():
            self.close()
            raise GrepoError("Jedi did not start: install it again, with `pip install -U jedi`")
        return process

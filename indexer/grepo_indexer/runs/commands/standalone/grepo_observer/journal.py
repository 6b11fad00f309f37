"""What one process leaves in the run's folder. It writes with functions that no test replaces."""

from __future__ import annotations

import faulthandler
import marshal
import mmap
import os
import signal
from typing import Any

from .functions import Place

_BOX_BYTES = 1 << 20
_FAR_DESCRIPTOR = 200  # One that a process which closes them all is unlikely to reuse.
_APPEND = os.O_WRONLY | os.O_APPEND | os.O_CREAT | getattr(os, "O_BINARY", 0)


class Journal:
    """A record for each test as it ends; and a black box, for the one that a crash cuts short."""

    def __init__(self, folder: str, places: list[Place]) -> None:
        self._calls = os.open, os.write, os.close
        self.name = f"{os.getpid()}-{os.urandom(4).hex()}"
        self._path = os.path.join(folder, self.name)
        self._places, self._written = places, 0
        with open(f"{self._path}.box", "w+b") as file:
            file.truncate(_BOX_BYTES)
            self._box = mmap.mmap(file.fileno(), _BOX_BYTES)

    def write(self, record: dict[str, Any]) -> None:
        places = self._places[self._written :]
        data = marshal.dumps({**record, "places": places}, 4)
        open_file, write, close = self._calls
        try:
            file = open_file(f"{self._path}.journal", _APPEND, 0o600)
        except OSError:
            return  # The run is over.
        try:
            write(file, len(data).to_bytes(4, "little") + data)
            self._written += len(places)
        finally:
            close(file)

    def begin(self, test: dict[str, Any] | None) -> None:
        """The box holds the running test and then its functions, or nothing once all is written."""
        self._box.seek(0)
        self._box[:4] = bytes(4)
        if test is not None:
            self._add(test)

    def note(self, function: int) -> None:
        self._add(self._places[function])

    def report_crashes(self) -> None:
        """With every thread's stack, also when it is asked for while native code is running."""
        file = os.open(f"{self._path}.stacks", _APPEND, 0o600)
        if os.name == "posix":
            import fcntl

            near, file = file, fcntl.fcntl(file, fcntl.F_DUPFD_CLOEXEC, _FAR_DESCRIPTOR)
            os.close(near)
            faulthandler.register(signal.SIGURG, file, chain=True)
        if not faulthandler.is_enabled():
            faulthandler.enable(file)

    def _add(self, item: Any) -> None:
        data = marshal.dumps(item, 4)
        if self._box.tell() + len(data) + 8 <= _BOX_BYTES:
            self._box.write(len(data).to_bytes(4, "little") + data + bytes(4))
            self._box.seek(-4, os.SEEK_CUR)

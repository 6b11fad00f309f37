"""The index's file, and the two that SQLite keeps beside it.

SQLite finds those two by name. A process that opened or closed the index while another replaced
it would pair one file with the other's log, so all three happen under a lock on the folder.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import lock_descriptor

from grepo_indexer.git.mounts import shared_file_system
from grepo_indexer.storage import privacy

Identity = tuple[tuple[int, int] | None, ...]
_SUFFIXES = ("", "-wal", "-shm")


class IndexFile:
    def __init__(self, folder: Path) -> None:
        self.path = folder / "index.sqlite"
        self.arrays = folder / "snapshots"
        self.damaged_path = folder / "damaged.sqlite"
        self._network_mark = folder / "on-network"

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Held only for moments. The system releases it when its process dies."""
        folder = None
        try:
            if sys.platform != "win32":  # Which lets nobody replace a file that is open.
                with suppress(OSError):  # The folder is gone, or its file system has no locks.
                    folder = os.open(self.path.parent, os.O_RDONLY)
                    lock_descriptor(folder, poll_interval=0.002)
            yield
        finally:
            if folder is not None:
                os.close(folder)

    def identity(self) -> Identity:
        """Changes when one of the files is deleted or replaced. The database's comes first."""
        return tuple(
            status and (status.st_dev, status.st_ino) for status in map(_status, _trio(self.path))
        )

    def size(self) -> int:
        paths = (*_trio(self.path), *self.arrays.glob("*"))
        return sum(status.st_size for status in map(_status, paths) if status)

    def has_log(self) -> bool:
        return _trio(self.path)[1].exists()

    def is_on_network(self) -> bool:
        """The machine that exports the folder sees a local disk, so it goes by the others' mark."""
        return self._network_mark.exists() or bool(shared_file_system(self.path.parent))

    def mark_on_network(self) -> None:
        """For whoever has the file locked, and has ended its log."""
        privacy.make_file(self._network_mark)
        _trio(self.path)[2].unlink(missing_ok=True)

    def drop_orphans(self) -> None:
        """Removes the log of a database that is gone, which a server may still have open."""
        status = _status(self.path)
        if status is None or not status.st_size:
            for path in _trio(self.path)[1:]:
                path.unlink(missing_ok=True)

    def set_aside(self) -> None:
        """Takes the place of the last damaged copy. If it is cut short, only orphans are left."""
        for path, aside in zip(_trio(self.path), _trio(self.damaged_path), strict=True):
            try:
                path.replace(aside)
            except FileNotFoundError:
                aside.unlink(missing_ok=True)


def _trio(path: Path) -> list[Path]:
    return [path.with_name(path.name + suffix) for suffix in _SUFFIXES]


def _status(path: Path) -> os.stat_result | None:
    try:
        return path.stat()
    except OSError:
        return None

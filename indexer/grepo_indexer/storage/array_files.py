"""Files of arrays that a process maps and does not read. They are a cache.

Summing a file at each opening would cost what mapping it saves. So its footer names the time that
it was given as its last change, and any later write gives it away.
"""

import hashlib
import json
import mmap
import os
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from grepo_indexer.storage import privacy
from grepo_indexer.storage.files import replacing

_ALIGNMENT = 64
_LENGTH_BYTES = 8
_DAY = 86_400


class ArrayFile:
    def __init__(self, path: Path, version: str, *, mapped: bool) -> None:
        """Raises `OSError` or `ValueError` unless it is whole, and of that version."""
        self._path = path
        with path.open("rb") as file:
            self._status = status = os.fstat(file.fileno())
            file.seek(-_LENGTH_BYTES, os.SEEK_END)
            length = min(int.from_bytes(file.read(), "little"), status.st_size)
            file.seek(-_LENGTH_BYTES - length, os.SEEK_END)
            seal, _, table = file.read(length).partition(b"\n")
            if seal != _seal(version, status.st_mtime_ns, status.st_size - length - _LENGTH_BYTES):
                raise ValueError(f"{path} was changed, or is another release's")
            file.seek(0)
            data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if mapped else file.read()
        view = memoryview(data)
        self.buffers = {name: view[start:end] for name, (start, end) in json.loads(table).items()}

    def was_overwritten(self) -> bool:
        """In place. A file that was deleted or replaced stays as it was for whoever has it."""
        try:
            now, then = self._path.stat(), self._status
        except OSError:
            return False
        is_changed = (now.st_mtime_ns, now.st_size) != (then.st_mtime_ns, then.st_size)
        return is_changed and os.path.samestat(now, then)


def write_arrays(path: Path, version: str, arrays: Iterable[tuple[str, memoryview]]) -> None:
    """Whole or not at all. Of several writers, the last wins."""
    privacy.make_folder(path.parent)
    written = (int(time.time()) // 2 - 1) * 2 * 10**9  # Past, and even, as FAT keeps it.
    with replacing(path, 0o600) as draft:
        with draft.open("wb") as file:
            table = {}
            for name, array in arrays:
                file.write(bytes(-file.tell() % _ALIGNMENT))
                table[name] = file.tell(), file.tell() + array.nbytes
                file.write(array)
            footer = _seal(version, written, file.tell()) + b"\n" + json.dumps(table).encode()
            file.write(footer + len(footer).to_bytes(_LENGTH_BYTES, "little"))
            file.flush()
            os.fsync(file.fileno())
        os.utime(draft, ns=(written, written))
    privacy.restrict(path)


def _seal(version: str, written: int, size: int) -> bytes:
    return f"{version} {written} {size}".encode()


def name_for(owner: str | bytes | Path) -> str:
    return hashlib.sha256(os.fsencode(owner)).hexdigest()[:12]


def remove_old(folder: Path, days: float, start: str = "") -> None:
    """And the drafts that killed processes have left. What is still in use is only made again."""
    for path in folder.glob(f"{start}*"):
        with suppress(OSError):
            age = (time.time() - path.stat().st_mtime) / _DAY
            if age >= (min(days, 1) if path.name.startswith(".") else days):
                path.unlink()

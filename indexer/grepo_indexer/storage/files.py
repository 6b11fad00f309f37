"""Writing a file whole or not at all."""

import os
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def replacing(path: Path, mode: int = 0o666) -> Iterator[Path]:
    """Gives an empty draft to fill, which then takes the file's place, with its mode and owner.

    A new file has `mode`, less the umask. An interrupted write leaves the old file, or none.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}-{threading.get_ident()}.partial")
    draft.unlink(missing_ok=True)  # Left by a killed process that had the same id.
    try:
        draft.touch(0o600 if path.exists() else mode, exist_ok=False)
        yield draft
        with suppress(FileNotFoundError):
            status = path.stat()
            with suppress(OSError, AttributeError):  # Only root may, and Windows has no owners.
                os.chown(draft, status.st_uid, status.st_gid)
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def replace_file(path: Path, data: bytes, mode: int = 0o666) -> None:
    with replacing(path, mode) as draft:
        draft.write_bytes(data)

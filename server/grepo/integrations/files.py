"""Writing a file of the user's, as the hooks and `grepo setup` do."""

import os
import shutil
from contextlib import suppress
from pathlib import Path


def replace(path: Path, data: bytes, mode: int = 0o644) -> None:
    """All or nothing. A file that exists keeps its mode and its owner."""
    draft = path.with_name(f".{path.name}.grepo-{os.getpid()}")
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
            file.write(data)
        if path.exists():
            status = path.stat()
            with suppress(OSError, AttributeError):
                os.chown(draft, status.st_uid, status.st_gid)
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)

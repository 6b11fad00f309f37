"""A temporary copy of a snapshot's files, which is all that a refiner gets to see.

So it can read a commit or a bare repository, meets no save half-way, and finds no settings,
environment or compiled module of the repository's.
"""

import errno
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import lock_descriptor

from grepo_indexer.errors import GrepoError
from grepo_indexer.storage import privacy

_GRACE_SECONDS = 60  # Between making a folder and locking it.
_BAD_NAME = (errno.ENAMETOOLONG, errno.EILSEQ, errno.EINVAL, errno.EEXIST, errno.EISDIR)


class Mirror:
    def __init__(self, tree: Path, refiner: str) -> None:
        self._refiner = refiner
        self.tree = tree  # The folder above it is for scratch files, and goes with it.
        self._is_written: dict[str, bool] = {}

    def __contains__(self, path: str) -> bool:
        return path in self._is_written

    def add(self, path: str, source: str) -> None:
        self._is_written[path] = _write(self.tree, path, source)

    def read(self, path: str) -> bytes:
        """Empty for a file whose name could not be written."""
        try:
            return (self.tree / path).read_bytes() if self._is_written[path] else b""
        except OSError as error:
            raise GrepoError(
                f"cannot read {self._refiner}'s copy of {path} ({error.strerror}): "
                "run again to resume"
            ) from error


@contextmanager
def mirror(sources: Iterable[tuple[str, str]], refiner: str) -> Iterator[Mirror]:
    """`sources` are paths and their texts, of which none is kept in memory."""
    prefix = f"grepo-{refiner.lower()}-"
    _remove_abandoned(prefix)
    with ExitStack() as stack:
        try:
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix=prefix))
            with suppress(OSError):
                stack.enter_context(_locked(folder))
            copy = Mirror(Path(folder).resolve() / "tree", refiner)
            for path, source in sources:
                copy.add(path, source)
        except OSError as error:
            raise GrepoError(
                f"cannot copy the files for {refiner} ({error.strerror}): "
                "free some space, or set TMPDIR to another folder"
            ) from error
        yield copy


def _write(tree: Path, path: str, source: str) -> bool:
    """A commit may hold names that git would refuse to check out. They are left out."""
    target = tree / path
    if ".." in target.parts or not target.is_relative_to(tree):
        return False
    try:
        privacy.make_file(target).write_bytes(source.encode())
    except OSError as error:
        if error.errno not in _BAD_NAME:
            raise
        return False
    return True


def _remove_abandoned(prefix: str) -> None:
    """Those of processes that were killed, as a server's is whenever it has other work."""
    for folder in Path(tempfile.gettempdir()).glob(f"{prefix}*"):
        with suppress(OSError):
            if folder.lstat().st_mtime < time.time() - _GRACE_SECONDS:
                with _locked(folder):
                    shutil.rmtree(folder)


@contextmanager
def _locked(folder: str | Path) -> Iterator[None]:
    """Raises `OSError` if another process holds the folder, or if nobody can tell."""
    if sys.platform == "win32":
        raise OSError("folders cannot be locked")
    handle = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        if not lock_descriptor(handle, blocking=False):
            raise BlockingIOError(f"{folder} is in use")
        yield
    finally:
        os.close(handle)

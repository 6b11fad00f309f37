"""What adapting writes: its unfinished work, and the installed model."""

import json
import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict
from pathlib import Path

from grepo_indexer.errors import GrepoError, InputError
from grepo_indexer.git.repository import Repository
from grepo_indexer.storage import privacy
from grepo_model.ranking.adapted import (
    FORMAT,
    RECORD,
    Record,
    adapted_folder,
    digest_of,
    model_file,
)
from grepo_model.ranking.network import BUNDLED_MODEL
from grepo_training.files import replacing


@contextmanager
def workspace(repository: Repository) -> Iterator[Path]:
    """A folder for one run at a time. It stays only if running again could resume from it."""
    folder = repository.index_folder() / "adapting"
    lock_file = privacy.make_file(folder.with_suffix(".lock"))
    # SQLite's lock works on every system, and ends with its process.
    with closing(sqlite3.connect(lock_file, 0, isolation_level=None)) as lock:
        try:
            lock.execute("PRAGMA journal_mode = OFF")
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError:
            raise GrepoError(
                f"another `grepo-train adapt` is at work on {repository.root}: wait for it"
            ) from None
        try:
            yield folder
        except InputError:
            shutil.rmtree(folder, ignore_errors=True)
            raise
        finally:
            privacy.restrict(folder)
        shutil.rmtree(folder, ignore_errors=True)


def check_writable(folder: Path) -> None:
    """Fails before the long run, and makes nothing."""
    existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not existing.is_dir() or not os.access(existing, os.W_OK):
        raise InputError(f"cannot write in {existing}: check it, or name another file with --out")


def install(repository: Repository, model: Path, commit: str) -> Path:
    """In place of any other. A running server uses it from its next query on."""
    folder = adapted_folder(repository)
    record = Record(commit, digest_of(model) or "", digest_of(BUNDLED_MODEL) or "")
    path = model_file(folder, record)
    privacy.make_folder(folder)
    described = json.dumps({"format": FORMAT, **asdict(record)}, indent=2).encode()
    for target, content in ((path, model.read_bytes()), (folder / RECORD, described)):
        with replacing(target) as file:
            privacy.restrict(Path(file.name))
            file.write(content)
    for other in set(folder.iterdir()) - {path, folder / RECORD}:
        with suppress(OSError):
            other.unlink()
    return path


def remove(repository: Repository) -> bool:
    """With any unfinished work. Returns whether there was a model."""
    folder = adapted_folder(repository)
    with workspace(repository):
        if not folder.exists():
            return False
        (folder / RECORD).unlink(missing_ok=True)  # First, so that no query finds half a model.
        shutil.rmtree(folder)
    return True

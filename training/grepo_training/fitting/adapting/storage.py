"""What adapting writes: its unfinished work, and the installed model."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path

from filelock import FileLock, Timeout

from grepo_indexer.errors import GrepoError, InputError
from grepo_indexer.git.repository import Repository
from grepo_indexer.storage import privacy
from grepo_indexer.storage.files import replacing
from grepo_model.ranking.models.adapted import (
    FORMAT,
    RECORD,
    Record,
    adapted_folder,
    digest_of,
    model_file,
)
from grepo_model.ranking.network import BUNDLED_MODEL


@contextmanager
def workspace(repository: Repository) -> Iterator[Path]:
    """A folder for one run at a time. It stays only if running again could resume from it."""
    folder = repository.index_folder() / "adapting"
    lock = FileLock(privacy.make_file(folder.with_suffix(".lock")), blocking=False)
    try:
        held = lock.acquire()
    except Timeout:
        raise GrepoError(
            f"another `grepo-train adapt` is at work on {repository.root}: wait for it"
        ) from None
    with held:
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
        with replacing(target) as draft:
            privacy.restrict(draft)
            draft.write_bytes(content)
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

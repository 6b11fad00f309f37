"""The model that `grepo-train adapt` installed in a repository, and where it may be used."""

import hashlib
import json
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from grepo_indexer.errors import InputError
from grepo_indexer.git.listing import Listing
from grepo_indexer.git.repository import Repository
from grepo_indexer.index import Index
from grepo_indexer.runs.traces.layers import is_ancestor
from grepo_model.ranking.network import Network, load_network

FORMAT = 1
RECORD = "adapted.json"  # Written last, so a model is installed whole or not at all.
_REMEDY = "run `grepo-train adapt` again, or with --remove"


class NewerFormatError(InputError):
    """What a later release installed is neither used nor replaced."""


@dataclass(frozen=True, slots=True)
class Record:
    commit: str  # It has learned from history up to here.
    model: str  # The digest of its file, which is named after that.
    parent: str  # The digest of the bundled model that it came from, and beat.


@dataclass(frozen=True, slots=True)
class Adapted:
    commit: str
    path: Path
    network: Network


def adapted_folder(repository: Repository) -> Path:
    """Linked worktrees share one."""
    return repository.kept_folder("adapted")


def find_adapted(index: Index, listing: Listing) -> Adapted | None:
    """A working tree may always use it; a revision, if it is its commit or a descendant.

    None stands for the bundled model. Trouble with the adapted one is a note of the index.
    """
    try:
        adapted = read_adapted(index.repository)
    except InputError as error:
        index.note(f"the bundled model is used, since {error}")
        return None
    if adapted is None or listing.in_worktree:
        return adapted
    return adapted if is_ancestor(index.repository, adapted.commit, listing.commit) else None


def read_adapted(repository: Repository) -> Adapted | None:
    """None if there is none. Raises InputError for one that cannot be used."""
    folder = adapted_folder(repository)
    if (record := read_record(folder)) is None:
        return None
    path = model_file(folder, record)
    if digest_of(path) != record.model:
        raise _damaged(folder)
    try:
        return Adapted(record.commit, path, load_network(path))
    except InputError:
        raise InputError(f"this release cannot run the adapted model: {_REMEDY}") from None


def read_record(folder: Path) -> Record | None:
    try:
        stored = json.loads((folder / RECORD).read_bytes())
        if stored["format"] > FORMAT:
            raise NewerFormatError(
                f"the adapted model in {folder} has format {stored['format']}: "
                "upgrade grepo-localizer, or run `grepo-train adapt --remove`"
            )
        # Each is in hexadecimal, or else it is damaged.
        return Record(*(bytes.fromhex(stored[key]).hex() for key in ("commit", "model", "parent")))
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise InputError(
            f"{folder} cannot be read ({error.strerror}): check its permissions"
        ) from None
    except (ValueError, LookupError, TypeError):
        raise _damaged(folder) from None


def model_file(folder: Path, record: Record) -> Path:
    return folder / f"{record.model[:12]}.onnx"


def digest_of(path: Path) -> str | None:
    """None if it cannot be read. It is computed again only when the file has changed."""
    try:
        status = path.stat()
        return _digest(path, status.st_mtime_ns, status.st_size)
    except OSError:
        return None


@lru_cache(maxsize=8)
def _digest(path: Path, modified: int, size: int) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def _damaged(folder: Path) -> InputError:
    return InputError(f"the adapted model in {folder} is damaged: {_REMEDY}")

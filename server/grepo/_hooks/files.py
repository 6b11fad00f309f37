"""What an installation made, and the records that let it be undone."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from grepo._files import replace
from grepo_indexer.errors import GrepoError

_FORMAT = 1


def missing_folders(folder: Path) -> int:
    """How many of a path's last names are yet to be made."""
    return sum(not place.exists() for place in (folder, *folder.parents))


def remove_folders(folder: Path, count: int) -> None:
    """The reverse, for as long as they are empty."""
    with suppress(OSError):
        for place in (folder, *folder.parents)[:count]:
            place.rmdir()


def read_record(path: Path, empty: dict[str, Any]) -> dict[str, Any]:
    """The record, which has the keys of `empty`; or that, if there is none."""
    try:
        record = json.loads(path.read_bytes())
        if record["format"] > _FORMAT:
            raise GrepoError(f"{path} is from a newer release: upgrade grepo-localizer")
        found = {key: record[key] for key in empty}
        if any(type(found[key]) is not type(empty[key]) for key in empty):
            raise TypeError
    except (FileNotFoundError, NotADirectoryError):
        return empty
    except (ValueError, KeyError, TypeError):
        raise GrepoError(f"{path} is damaged: delete it, and run this again") from None
    return found


def write_record(path: Path, record: dict[str, Any]) -> None:
    replace(path, json.dumps({"format": _FORMAT} | record, indent=2).encode() + b"\n")

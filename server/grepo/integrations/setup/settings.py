"""A client's file of settings: where it is, and changing only our part of it."""

import codecs
import os
from pathlib import Path
from typing import Any

from tomlkit.exceptions import TOMLKitError

from grepo.integrations.setup import jsonc, toml
from grepo.integrations.setup.clients import SERVER, Client, Entry
from grepo_indexer.errors import GrepoError, InputError
from grepo_indexer.git.repository import Repository
from grepo_indexer.storage.files import replace_file

_SYNTAXES = {".json": jsonc, ".toml": toml}


def project_file(client: Client, repository: Repository) -> Path:
    if repository.bare:
        raise InputError(f"{repository.root} has no working tree: use a checkout, or --scope user")
    return repository.root / client.project_file


def check_inside(path: Path, root: Path) -> None:
    """A repository may be a stranger's, so its links must not choose which file is written."""
    target = Path(os.path.realpath(path))
    if not target.is_relative_to(root) or ".git" in target.relative_to(root).parts:
        raise InputError(
            f"a symlink leads {path} out of the working tree, to {target}: "
            "remove the link, or leave out --write and edit that file yourself"
        )


def render(path: Path, section: str, entry: Entry) -> str:
    """A file that holds this entry alone."""
    return str(_SYNTAXES[path.suffix].merge("", section, entry))


def current_entry(path: Path, section: str) -> dict[str, Any]:
    """Our server's, as the file has it. Empty if there is none."""
    _, settings = _parse(path, _read(Path(os.path.realpath(path))), section)
    return dict(settings.get(section, {}).get(SERVER, {}))


def write(path: Path, section: str, entry: Entry, *, private: bool) -> bool:
    """Merges the entry into the file, all or nothing. False if it was there already."""
    target = Path(os.path.realpath(path))
    old = _read(target)
    text, _ = _parse(path, old, section)
    mark = codecs.BOM_UTF8 if old.startswith(codecs.BOM_UTF8) else b""
    new = mark + _SYNTAXES[path.suffix].merge(text, section, entry).encode()
    if new == old:
        return False
    # Replacing a file takes no permission on the file itself.
    if target.exists() and not target.stat().st_mode & 0o222:
        raise GrepoError(f"{path} is read-only: make it writable, or leave out --write")
    try:
        replace_file(target, new, 0o600 if private else 0o666)
    except OSError as error:
        cause = f"cannot write {path} ({error.strerror})"
        raise GrepoError(f"{cause}: correct that, or leave out --write") from error
    return True


def _parse(path: Path, data: bytes, section: str) -> tuple[str, Any]:
    """The file's text, and what it says."""
    try:
        text = data.decode("utf-8-sig")
        _check_shape(settings := _SYNTAXES[path.suffix].parse(text), section, path)
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8: save it as UTF-8, and run this again") from None
    except (ValueError, TOMLKitError, RecursionError) as error:
        raise InputError(f"{path} is malformed ({error}): correct it, and run this again") from None
    return text, settings


def _read(path: Path) -> bytes:
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not a file: move it away, and run this again")
        return path.read_bytes()
    except FileNotFoundError:
        return b""
    except OSError as error:
        cause = f"cannot read {path} ({error.strerror})"
        raise GrepoError(f"{cause}: correct that, or leave out --write") from error


def _check_shape(settings: Any, section: str, path: Path) -> None:
    for key, name in (
        (section, "its top level"),
        (SERVER, section),
        ("url", f"{section}.{SERVER}"),
    ):
        if not isinstance(settings, dict):
            raise ValueError(f"{name} must hold keys and values")
        settings = settings.get(key, {})
    if settings:
        raise InputError(
            f"{path} already has a server named {SERVER}, with a URL: "
            "remove or rename it, and run this again"
        )

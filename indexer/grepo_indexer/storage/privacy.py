"""All that we store is its owner's alone. In a git folder, `core.sharedRepository` may share it.

Make a file with `make_file` before writing it. SQLite gives its journals the database's mode.
"""

import os
import re
import stat
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import platformdirs

from grepo_indexer.git.repository import Repository, git_environment

_PRIVATE, _GROUP, _EVERYBODY = 0o600, 0o660, 0o664  # Of files. A folder's mode follows from them.
_IN_GIT_FOLDER = ("grepo", "grepo-traces", "grepo-adapted", "grepo-hooks")
_NAMED_MODES = {
    **dict.fromkeys(["group", "true", "yes", "on"], _GROUP),
    **dict.fromkeys(["all", "world", "everybody"], _EVERYBODY),
}
_NUMBERED_MODES = {0: _PRIVATE, 1: _GROUP, 2: _EVERYBODY}  # As `git init --shared` writes them.


def make_folder(folder: Path) -> None:
    """With any that are missing above it. One that exists is left as it is."""
    if not folder.is_dir():
        _make_folders(folder, _mode_at(folder))


def make_file(path: Path) -> Path:
    """An empty one, with its folder. One that exists is not opened, which would drop its locks."""
    if not os.path.lexists(path):
        mode = _mode_at(path)
        _make_folders(path.parent, mode)
        with suppress(FileExistsError):
            path.touch(_PRIVATE, exist_ok=False)
            _set_mode(path, mode)
    return path


def restrict(path: Path) -> None:
    """Gives the right mode to it and all in it, for what another program or library wrote."""
    _set_modes(path, _mode_at(path))


def restrict_stores(repository: Repository) -> None:
    """Corrects the modes of all that is stored for it. If they are right, a few `stat`s say so."""
    if sys.platform == "win32":
        return
    stores = [
        repository.index_folder(),
        platformdirs.user_cache_path("grepo", appauthor=False),
        platformdirs.user_data_path("grepo", appauthor=False),
    ]
    if git_folder := repository.common_dir:
        stores += [git_folder / name for name in _IN_GIT_FOLDER]
    modes: dict[Path | None, int] = {}
    for store in dict.fromkeys(stores):
        if not (entries := list(_entries(store))):
            continue
        around = _git_folder_around(store)
        if around not in modes:
            if _have_mode(entries, _PRIVATE) and not (around and _mentions_sharing(around)):
                continue
            modes[around] = _mode_at(store)
        if not _have_mode(entries, modes[around]):
            _set_modes(store, modes[around])


def _mode_at(path: Path) -> int:
    git_folder = _git_folder_around(path)
    return _shared_mode(git_folder) if git_folder else _PRIVATE


def _git_folder_around(path: Path) -> Path | None:
    above = (folder.parent for folder in (path, *path.parents) if folder.name in _IN_GIT_FOLDER)
    return next((folder for folder in above if os.path.exists(folder / "HEAD")), None)


def _mentions_sharing(git_folder: Path) -> bool:
    """Saves starting git for a store that is private, in a repository that is too."""
    with suppress(OSError):
        return b"sharedrepository" in (git_folder / "config").read_bytes().lower()
    return False


def _shared_mode(git_folder: Path) -> int:
    """Only what the setting grants: unlike git, this adds nothing that the umask would allow."""
    asked = ("config", "--null", "--get-regexp", r"^core\.sharedrepository$")
    done = subprocess.run(
        ["git", f"--git-dir={git_folder}", *asked],
        input=b"",
        capture_output=True,
        env=git_environment(),
        check=False,
    )
    if not done.stdout:
        return _PRIVATE
    _, has_value, value = os.fsdecode(done.stdout).split("\0")[-2].partition("\n")
    if re.fullmatch("[0-7]+", value):
        return _NUMBERED_MODES.get(number := int(value, 8), number & 0o666 | _PRIVATE)
    return _NAMED_MODES.get(value.lower() if has_value else "true", _PRIVATE)


def _make_folders(folder: Path, mode: int) -> None:
    for missing in reversed([one for one in (folder, *folder.parents) if not one.is_dir()]):
        missing.mkdir(0o700, exist_ok=True)
        _set_mode(missing, mode)


def _entries(store: Path) -> Iterator[os.stat_result]:
    """Of it and of what is directly in it. Nothing if it is missing, or closed to us."""
    with suppress(OSError):
        for path in (store, *list(store.iterdir())):
            with suppress(FileNotFoundError):
                yield path.lstat()


def _have_mode(entries: list[os.stat_result], mode: int) -> bool:
    judged = 0o2777 if mode & 0o060 else 0o777
    return not any((status.st_mode ^ _wanted(status, mode)) & judged for status in entries)


def _wanted(status: os.stat_result, mode: int) -> int:
    if stat.S_ISLNK(status.st_mode):
        return status.st_mode
    if not status.st_mode & stat.S_IWUSR:  # Someone has made it read-only.
        mode &= ~0o222
    entering = (mode & 0o444) >> 2
    if stat.S_ISDIR(status.st_mode):  # What is made in a shared folder must have its group.
        return mode | entering | (stat.S_ISGID if mode & 0o060 else 0)
    return mode | entering if status.st_mode & stat.S_IXUSR else mode


def _set_modes(path: Path, mode: int) -> None:
    """A folder comes after its contents, so work that was cut short is taken up again."""
    with suppress(OSError):
        for entry in path.iterdir() if path.is_dir() and not path.is_symlink() else ():
            _set_modes(entry, mode)
    chosen = os.environ.get("GREPO_INDEX_DIR")
    if not chosen or path != Path(chosen).expanduser().absolute():
        _set_mode(path, mode)


def _set_mode(path: Path, mode: int) -> None:
    with suppress(OSError):  # It is another user's, or its file system has no modes.
        if not stat.S_ISLNK((status := path.lstat()).st_mode):
            path.chmod(_wanted(status, mode))

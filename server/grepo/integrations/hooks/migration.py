"""Undoing an installation whose records are of format 1.

In each hooks folder it put a line into shell scripts, and moved other hooks to
`FOLDER.before-grepo`, among links to their neighbours, with stand-ins in their places. It hid its
files through `info/exclude`. Every hook stays runnable at every step here, and the records go
last, so work that was cut short can be taken up again.
"""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from grepo.integrations.hooks import scripts
from grepo_indexer.errors import GrepoError
from grepo_indexer.git.repository import Repository
from grepo_indexer.storage.files import replace_file

_FOLDER_RECORD = ".grepo-hooks.json"  # Who uses a hooks folder, and how much of its path was made.
_REPOSITORY_RECORD = f"{scripts.HOME}/folders.json"
# The number is how many of the file and its folder had to be made.
_EXCLUDES = re.compile(rb"\n# grepo hooks \((\d)\)\n.*?# end of grepo hooks\n", re.S)
_STAND_IN = re.compile(
    rb"#!/bin/sh\n.* %s" % re.escape(scripts.SIGNATURE)
    + rb'hook=.*\n\[ -x "\$hook" \] \|\| exit 0\nexec "\$hook" "\$@"\n'
)


def undo_first_format(repository: Repository, common: Path) -> Iterator[str]:
    """Yields what the user should know."""
    folders = _recorded_folders(common)
    records = {
        folder: _read(folder / _FOLDER_RECORD, {"repositories": [], "folders_made": 0})
        for folder in [*folders, *_current_folders(repository)]
        if folder in folders or (folder / _FOLDER_RECORD).exists()
    }
    _unhide(common)
    for folder, record in records.items():
        # A copy of a repository has the original's name in the copy of its folder.
        users = [Path(name) for name in record["repositories"] if Path(name) != common]
        if not (others := [user for user in users if folder in _recorded_folders(user)]):
            yield from _restore(folder)
            (folder / _FOLDER_RECORD).unlink(missing_ok=True)
            _remove_folders(folder, record["folders_made"])
        elif folder in folders:
            yield f"The hooks in {folder} stay as they are until this is run in {others[0]} too."
    (common / _REPOSITORY_RECORD).unlink(missing_ok=True)


def _restore(folder: Path) -> Iterator[str]:
    aside = folder.with_name(f"{folder.name}.before-grepo")
    restored, is_aside_needed = [], False
    for name in scripts.EVENTS:
        hook, moved = folder / name, aside / name
        was_moved = os.path.lexists(moved) and not _is_neighbour(moved, folder)
        if was_moved and _put_back(moved, hook):
            restored.append(moved)
            yield f"Put your own hook back at {hook}."
            continue
        if was_moved:
            is_aside_needed = True
            yield f"{hook} has changed since, so your earlier hook stays at {moved}."
        if _is_committed(hook):
            yield f"Left {hook} as it is, since it was committed with grepo's line."
        elif _is_stand_in(hook):
            hook.unlink()
        else:
            scripts.remove_from(hook)
    for moved in restored:
        moved.unlink(missing_ok=True)
        if is_aside_needed:  # What stays may be a link to it.
            moved.symlink_to(Path("..", folder.name, moved.name))
    if aside.is_dir() and not is_aside_needed:
        for link in aside.iterdir():
            if _is_neighbour(link, folder):
                link.unlink()
        _remove_folders(aside, 1)


def _put_back(moved: Path, hook: Path) -> bool:
    """False if another has taken its place. It keeps both names: a moved link may lead to it."""
    if os.path.lexists(hook) and not _is_stand_in(hook):
        return os.path.samestat(hook.lstat(), moved.lstat())
    hook.parent.mkdir(exist_ok=True)
    draft = moved.with_name(f".{moved.name}.grepo")
    draft.unlink(missing_ok=True)
    try:
        os.link(moved, draft, follow_symlinks=False)
    except (OSError, NotImplementedError):  # No hard links here.
        draft = moved
    draft.replace(hook)
    return True


def _is_stand_in(hook: Path) -> bool:
    return not hook.is_symlink() and bool(_STAND_IN.fullmatch(scripts.text_of(hook)))


def _is_neighbour(link: Path, folder: Path) -> bool:
    return link.is_symlink() and link.readlink() == Path("..", folder.name, link.name)


def _is_committed(hook: Path) -> bool:
    """Whether our line is in the last commit of the repository that holds the hook."""
    with suppress(GrepoError):
        holder = Repository.find(hook.parent)
        if holder.common_dir and hook.is_relative_to(holder.root):
            name = f"HEAD:{hook.relative_to(holder.root).as_posix()}"
            texts = holder.git("cat-file", "blob", name), scripts.text_of(hook)
            return all(scripts.SIGNATURE in text for text in texts)
    return False


def _unhide(common: Path) -> None:
    file = Path(os.path.realpath(common / "info/exclude"))
    if file.exists() and (block := _EXCLUDES.search(text := file.read_bytes())):
        before, after = text[: block.start()], text[block.end() :]
        joint = b"\n" if after and before[-1:] not in b"\n" else b""
        if (made := int(block[1])) and not before + after:
            file.unlink()
            _remove_folders(file.parent, made - 1)
        else:
            replace_file(file, before + joint + after)


def _remove_folders(folder: Path, count: int) -> None:
    """It and those above it, for as long as they are empty."""
    with suppress(OSError):
        for place in (folder, *folder.parents)[:count]:
            place.rmdir()


def _recorded_folders(common: Path) -> list[Path]:
    names = _read(common / _REPOSITORY_RECORD, {"folders": []})["folders"]
    return [Path(os.path.normpath(common / name)) for name in names]


def _current_folders(repository: Repository) -> Iterator[Path]:
    yield scripts.hooks_folder(repository)
    for path in repository.worktrees():
        with suppress(GrepoError):  # It was deleted.
            if (worktree := Repository.find(path)).common_dir == repository.common_dir:
                yield scripts.hooks_folder(worktree)


def _read(path: Path, empty: dict[str, Any]) -> dict[str, Any]:
    """The record, which has the keys of `empty`; or that, if there is none."""
    try:
        record = json.loads(path.read_bytes())
        if record["format"] > 1:
            raise GrepoError(f"{path} is from a newer release: upgrade grepo-localizer")
        if any(type(record[key]) is not type(empty[key]) for key in empty):
            raise TypeError
    except (FileNotFoundError, NotADirectoryError):
        return empty
    except (ValueError, KeyError, TypeError):
        raise GrepoError(f"{path} is damaged: delete it, and run this again") from None
    return {key: record[key] for key in empty}

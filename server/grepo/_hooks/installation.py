"""Installing and uninstalling, in every folder where a repository's worktrees look for hooks.

A repository records those folders, and a folder the repositories that use it: with a global
`core.hooksPath`, the last one to uninstall clears it.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from grepo._files import replace
from grepo._hooks import excludes, files, hook, scripts
from grepo_indexer.errors import GrepoError, InputError
from grepo_indexer.repository import Repository

_FOLDER_RECORD = ".grepo-hooks.json"
_REPOSITORY_RECORD = "folders.json"


def install(repository: Repository) -> Iterator[str]:
    """Yields what it has done."""
    common = _common_dir(repository)
    home = common / scripts.HOME
    with _explained():
        folders = _hooks_folders(repository)
        for folder in folders:
            _check(folder)
        known = files.read_record(home / _REPOSITORY_RECORD, {"folders": []})["folders"]
        names = dict.fromkeys([*known, *(_name(folder, common) for folder in folders)])
        home.mkdir(exist_ok=True)
        files.write_record(home / _REPOSITORY_RECORD, {"folders": list(names)})
        replace(home / "run", scripts.runner())
        for folder, worktree in folders.items():
            yield from _install_in(folder, worktree, common)


def uninstall(repository: Repository) -> Iterator[str]:
    """Yields what it has done."""
    common = _common_dir(repository)
    home = common / scripts.HOME
    with _explained():
        if not home.is_dir():
            yield "No hooks are installed for this repository."
            return
        known = files.read_record(home / _REPOSITORY_RECORD, {"folders": []})["folders"]
        (home / "run").unlink(missing_ok=True)
        folders = [Path(os.path.normpath(common / name)) for name in known]
        for folder in dict.fromkeys([*folders, *_hooks_folders(repository)]):
            yield from _uninstall_from(folder, common)
        excludes.unhide(common)
        shutil.rmtree(home)


def _install_in(folder: Path, worktree: Repository, common: Path) -> Iterator[str]:
    empty = {"repositories": [], "folders_made": files.missing_folders(folder)}
    record = files.read_record(folder / _FOLDER_RECORD, empty)
    record["repositories"] = sorted({*record["repositories"], os.fspath(common)})
    folder.mkdir(parents=True, exist_ok=True)
    files.write_record(folder / _FOLDER_RECORD, record)
    in_tree = folder.is_relative_to(worktree.root) and not folder.is_relative_to(common)
    ours, installed = [folder / _FOLDER_RECORD, hook.aside_of(folder)], []
    hook.unlink_neighbours(folder)
    for path in (folder / name for name in hook.NAMES):
        is_tracked = in_tree and worktree.git("ls-files", "--", f":(literal){path}")
        if is_tracked and hook.must_move(path):  # Committing a stand-in would lose it for others.
            yield f"Left out {path}: git tracks it, and it is not a plain shell script."
            continue
        if is_tracked:
            yield f"Git tracks {path}. The added line does nothing in other clones."
        elif not os.path.lexists(path):
            ours.append(path)
        hook.add(path)
        installed.append(path.name)
    hook.link_neighbours(folder)
    if in_tree:
        excludes.hide(common, [path.relative_to(worktree.root) for path in ours])
    if installed:
        yield f"Installed {', '.join(installed)} in {folder}."
    if hook.aside_of(folder).is_dir():
        yield f"Your own hooks still run. Some have moved to {hook.aside_of(folder)}."


def _uninstall_from(folder: Path, common: Path) -> Iterator[str]:
    record = files.read_record(folder / _FOLDER_RECORD, {"repositories": [], "folders_made": 0})
    # A copy of a repository has the original's name in the copy of its folder.
    others = [
        name
        for name in record["repositories"]
        if Path(name, scripts.HOME, "run").exists() and _uses(Path(name), folder)
    ]
    if others:
        files.write_record(folder / _FOLDER_RECORD, record | {"repositories": others})
        yield f"The hooks in {folder} now pass this repository by. They stay for {others[0]}."
        return
    if not (folder.is_dir() or hook.aside_of(folder).is_dir()):
        return
    hook.unlink_neighbours(folder)
    for name in hook.NAMES:
        if moved := hook.remove(folder / name):
            yield f"{folder / name} has changed since, so your earlier hook stays at {moved}."
    files.remove_folders(hook.aside_of(folder), 1)
    (folder / _FOLDER_RECORD).unlink(missing_ok=True)
    files.remove_folders(folder, record["folders_made"])
    yield f"Removed the hooks from {folder}."


def _uses(common: Path, folder: Path) -> bool:
    record = files.read_record(common / scripts.HOME / _REPOSITORY_RECORD, {"folders": []})
    return _name(folder, common) in record["folders"]


def _name(folder: Path, common: Path) -> str:
    """Relative where the two would move together."""
    together = folder.is_relative_to(common.parent if common.name == ".git" else common)
    return os.path.relpath(folder, common) if together else os.fspath(folder)


def _hooks_folders(repository: Repository) -> dict[Path, Repository]:
    """A relative `core.hooksPath` names another folder in each worktree."""
    worktrees = [repository]
    for path in repository.worktrees():
        with suppress(InputError):  # It was deleted.
            worktrees.append(Repository.find(path))
    folders: dict[Path, Repository] = {}
    for worktree in worktrees:
        if worktree.common_dir == repository.common_dir:
            name = os.fsdecode(worktree.git("rev-parse", "--git-path", "hooks")[:-1])
            folder = Path(os.path.realpath(worktree.root / name))
            if folder not in folders or folder.is_relative_to(worktree.root):
                folders[folder] = worktree
    return folders


def _check(folder: Path) -> None:
    nearest = next(place for place in (folder, *folder.parents) if place.exists())
    if not nearest.is_dir():
        raise InputError(
            f"git looks for hooks in {folder}, which is not a folder: "
            "change core.hooksPath, or use `grepo watch`"
        )
    if not os.access(nearest, os.W_OK):
        raise GrepoError(f"cannot write to {nearest}: change its permissions, or use `grepo watch`")
    files.read_record(folder / _FOLDER_RECORD, {})
    for name in hook.NAMES:
        hook.check(folder / name)


def _common_dir(repository: Repository) -> Path:
    if repository.common_dir is None:
        raise InputError(
            f"{repository.root} is not a git repository, so it has no hooks: use `grepo watch`"
        )
    return repository.common_dir


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise GrepoError(
            f"cannot change {error.filename or 'the hooks'} ({error.strerror}): "
            "check permissions and free space, and run this again"
        ) from error

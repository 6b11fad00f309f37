"""Installing and uninstalling. Nothing outside git's own folder is written, and no one's hook."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from git import Git

from grepo.integrations.hooks import advice, migration, scripts
from grepo_indexer.errors import GrepoError, InputError
from grepo_indexer.git.repository import Repository
from grepo_indexer.storage import privacy
from grepo_indexer.storage.files import replace_file

_SECTION = "hook.grepo"
_FIRST_WITH_CONFIGURED_HOOKS = (2, 54)


def install(repository: Repository) -> Iterator[str]:
    """Yields what it has done, and what is left for the user to do."""
    common = _common_dir(repository)
    hook = common / "hooks" / scripts.FILE
    with _explained():
        folder = scripts.hooks_folder(repository)
        can_configure = Git().version_info >= _FIRST_WITH_CONFIGURED_HOOKS
        if not can_configure:
            _check(folder)
        yield from migration.undo_first_format(repository, common)
        privacy.make_folder(common / scripts.HOME)
        replace_file(common / scripts.RUNNER, scripts.runner(), 0o600)
        privacy.restrict(common / scripts.HOME)
        if can_configure:
            _configure(repository)
            _remove_file(hook)
            yield f"Installed {', '.join(scripts.EVENTS)} as {_SECTION} in {common / 'config'}."
        elif folder == hook.parent and not os.path.lexists(hook):
            _add_file(hook)
            yield f"Installed {hook}."
        else:
            yield from advice.to_add(folder)


def uninstall(repository: Repository) -> Iterator[str]:
    """Yields what it has done."""
    common = _common_dir(repository)
    hook = common / "hooks" / scripts.FILE
    with _explained():
        yield from (undone := list(migration.undo_first_format(repository, common)))
        removed = [_unconfigure(repository), _remove_file(hook)]
        if had_home := (common / scripts.HOME).is_dir():
            shutil.rmtree(common / scripts.HOME)
        if undone or any(removed) or had_home:
            yield f"Removed the hooks from {common}."
        else:
            yield "No hooks are installed for this repository."


def _configure(repository: Repository) -> None:
    # The command comes first: git stops at an event that has none.
    repository.git("config", "--local", "--replace-all", f"{_SECTION}.command", scripts.START)
    for event in scripts.EVENTS:
        repository.git("config", "--local", "--replace-all", f"{_SECTION}.event", event, event)


def _unconfigure(repository: Repository) -> bool:
    names = repository.git("config", "--local", "--list", "--name-only").splitlines()
    if is_there := any(name.rpartition(b".")[0] == _SECTION.encode() for name in names):
        repository.git("config", "--local", "--remove-section", _SECTION)
    return is_there


def _add_file(hook: Path) -> None:
    replace_file(hook, scripts.NEW_FILE, 0o755)
    with suppress(OSError):  # Whatever the umask: git would warn a shared repository's other users.
        hook.chmod(0o755)


def _remove_file(hook: Path) -> bool:
    return not hook.parent.is_symlink() and scripts.remove_from(hook)


def _check(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(
            f"git looks for hooks in {folder}, which is not a folder: "
            "change core.hooksPath, or use `grepo watch`"
        )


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

"""One task, at low priority: `python -P -m grepo._background.worker ROOT KIND ARGUMENT`.

Each line that it prints is for the user. Installed git hooks run it too, with the kind `hook`,
so its arguments have to stay as they are.
"""

from __future__ import annotations

import json
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import lock_descriptor

from grepo.background.tasks import kill_group
from grepo_indexer.errors import GrepoError, InputError
from grepo_indexer.git.repository import Repository
from grepo_indexer.progress import silent
from grepo_indexer.storage import privacy

if TYPE_CHECKING:
    from grepo_indexer.index import Index

_NICENESS = 10  # Not the lowest priority, since a query may have to wait for its transaction.
_PARSERS = 2  # Each takes 40 MB. With one, the worker would do the parsing, and stay larger.
_POLL_SECONDS = 0.2
_LAST_SECONDS = 10.0  # To clean up in, when no server is left to kill it.


def _index_history(index: Index, commit: str) -> None:
    from grepo_indexer.history import History

    with _alone(index, "history"):
        History(index, alone=True).extend(commit)
        with suppress(InputError):  # There is no code now, which a query will say.
            index.store_edges()


def _run_jedi(index: Index, argument: str) -> None:
    from grepo_indexer.precise import refine

    with _alone(index, "precise"):
        refine(index, silent, jobs=1, paths=json.loads(argument)["paths"])


def _follow_hook(index: Index, waiting: str) -> None:
    from grepo.background.models import prepare_models
    from grepo.operations.update import update
    from grepo_model.settings.sources import read_settings

    with _alone(index, "history"):
        Path(waiting).unlink(missing_ok=True)  # From here on, a new commit needs a new worker.
        update(index, history=None, precise=False, progress=silent)
    if (settings := read_settings(index.repository).settings).encoder:
        with _alone(index, "models", wait=False) as is_free:
            if is_free:
                prepare_models(index, settings, silent)


def _prepare_models(index: Index, argument: str, wait: bool = True) -> None:
    from grepo.background.models import prepare_models
    from grepo_model.settings.sources import settings_from

    asked = json.loads(argument)
    with _alone(index, "models", wait=wait) as is_free:
        if is_free:
            settings = settings_from(asked["settings"])
            prepare_models(index, settings, silent, asked["at"], asked["tests"])


_TASKS: dict[str, Callable[[Index, str], None]] = {
    "history": _index_history,
    "precise": _run_jedi,
    "hook": _follow_hook,
    "models": _prepare_models,
    "detached": partial(_prepare_models, wait=False),  # Each query of the CLI may start one.
}


@contextmanager
def _alone(index: Index, work: str, *, wait: bool = True) -> Iterator[bool]:
    """Waits for whoever else does this work on the index, and then finds little left of it.

    Without `wait`, it gives False if there is such a process.
    """
    path = index.repository.index_folder() / f"{work}.lock"
    try:
        # It is opened here, so that it has the mode of all that we store.
        lock = os.open(privacy.make_file(path), os.O_RDWR)  # As NFS demands for this lock.
    except OSError as error:
        raise GrepoError(
            f"cannot open {path} ({error.strerror}): delete it, or set GREPO_INDEX_DIR"
        ) from error
    try:
        is_free = True
        with suppress(OSError):  # Without locks, work may be done twice, which does no harm.
            is_free = lock_descriptor(lock, blocking=wait, poll_interval=_POLL_SECONDS)
        yield is_free
    finally:
        os.close(lock)


def _take_input() -> int:
    """On Windows, a library that loads or a child that starts waits for any read of stdin."""
    taken = os.dup(0)
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    return taken


def _end_with_input(taken: int) -> None:
    os.read(taken, 1)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(_LAST_SECONDS)
    kill_group(os.getpid())


def main(root: str, kind: str, argument: str) -> int:
    if sys.platform != "win32":
        os.nice(_NICENESS)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    if kind not in ("hook", "detached"):
        threading.Thread(target=_end_with_input, args=[_take_input()], daemon=True).start()
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    try:
        from grepo_indexer.index import Index
        from grepo_model.settings.sources import read_settings

        repository = Repository.find(root)
        if kind == "precise":  # Its answers hold only for a server that sees the same files.
            repository = replace(repository, within=tuple(json.loads(argument)["within"]))
        with closing(Index(repository, jobs=_PARSERS)) as index:
            index.source_roots = read_settings(repository).settings.source_roots
            index.recovering(lambda: _TASKS[kind](index, argument))
            messages, code = index.take_notes(), 0
    except Exception as error:
        messages = [str(error) if isinstance(error, GrepoError) else f"unexpected {error!r}"]
        code = 1
    for message in messages:
        os.write(1, os.fsencode(" ".join(message.split()) + "\n"))
    return code

"""`grepo watch`: a background indexer with no server around it."""

import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress

from grepo.background.indexer import BackgroundIndexer
from grepo.background.models import models_task
from grepo.background.tasks import Task
from grepo.operations.wording import count
from grepo_indexer.errors import GrepoError, RepositoryChangedError
from grepo_indexer.index import Index
from grepo_indexer.progress import Progress
from grepo_model.settings.sources import read_settings

_CHECK_SECONDS = 2.0


def watch_forever(path: str, tell: Callable[[str], None]) -> None:
    while True:
        path = _watch(path, tell)


def _watch(path: str, tell: Callable[[str], None]) -> str:
    """Returns the root, once that is in another repository than before."""
    tasks: list[Task] = []

    def say(message: str) -> None:
        with suppress(OSError):  # The index is still wanted when nobody reads the log.
            tell(message)

    def prepare(progress: Progress) -> None:
        before = index.files_parsed
        index.snapshot(progress=progress)
        settings = read_settings(index.repository).settings
        tasks[:] = [models_task(index, settings, None, False)] if settings.encoder else []
        for note in index.take_notes():
            say(note)
        if parsed := index.files_parsed - before:
            say(f"Parsed {count(parsed, 'new or changed file')}.")

    with closing(Index(path)) as index:
        index.recovering(lambda: index.lister.listing(None))  # Bad input ends the command now.
        read_settings(index.repository)
        if index.repository.note:
            say(index.repository.note)
        say(f"Watching {index.repository.root}. Press Ctrl-C to stop.")
        turn = threading.Lock()
        with closing(
            BackgroundIndexer(index, turn, prepare, say=say, warn=say, more_tasks=tasks.copy)
        ):
            while True:
                time.sleep(_CHECK_SECONDS)
                with suppress(GrepoError):  # The indexer tells of those.
                    try:
                        index.check_repository()
                    except RepositoryChangedError:
                        return str(index.repository.root)

"""The thread that follows a working tree. History and Jedi it leaves to a worker process."""

import atexit
import json
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from grepo.background.tasks import Scheduler, Task, version_of
from grepo.background.tuning import release_free_memory
from grepo.operations.wording import short
from grepo_indexer.errors import GrepoError
from grepo_indexer.git.listing import Listing
from grepo_indexer.history.commits.log import Clone
from grepo_indexer.index import Index
from grepo_indexer.progress import Progress
from grepo_indexer.storage.deadline import LEAST_FILES

_QUIET_SECONDS = 0.2  # A burst of events is over after this long without one,
_LONGEST_BURST_SECONDS = 2.0  # or is acted on anyway after this long.
_POLL_SECONDS = 2.0
_POLL_COST_FACTOR = 30  # A tree that is slow to list is polled less often.
_CHECK_SECONDS = 30.0  # A watcher that has died says nothing until it is flushed.
_MOST_FILES_ASKED = 50  # Of Jedi, by one request. They are named on a command line.
_MOST_REQUESTS = 16


class _Closed(Exception):
    """Stops the thread's parsing."""


class _Overtaken(Exception):
    """Stops it until a caller has had its turn."""


class BackgroundIndexer:
    """Keeps an index current until it is closed. It uses the index only while it holds `turn`.

    `prepare` brings the snapshot up to date after a change. `say` gets what is being done, and
    `warn` what went wrong. All are called on its own thread.
    """

    def __init__(
        self,
        index: Index,
        turn: threading.Lock,
        prepare: Callable[[Progress], object],
        *,
        warn: Callable[[str], None],
        say: Callable[[str], None] = lambda message: None,
        more_tasks: Callable[[], list[Task]] = list,
    ) -> None:
        self._more_tasks = more_tasks
        self._stage: tuple[str, int, int] | None = None  # The progress of `prepare`, while it runs.
        self._index, self._turn, self._prepare = index, turn, prepare
        self._say, self._warn = say, warn
        self._wake = threading.Event()
        self._scheduler = Scheduler(index.repository.root, self._wake.set, warn)
        self._closed = False
        self._burst: tuple[float, float] | None = None  # Its first event's time, and its last.
        self._next_look = 0.0
        self._activity = time.monotonic()  # Of the last query or change.
        self._listing: Listing | None = None  # What was prepared last, unless that failed.
        self._generation = index.store.generation  # At that time.
        self._asked: str | None = None  # The commit that the last query read.
        self._for_jedi: list[Task] = []
        self._trouble: str | None = None
        self._urgent_callers: list[None] = []  # One for each caller that cannot wait for `prepare`.
        index.lister.watch(self._note_event)
        self._thread = threading.Thread(target=self._run, name="grepo-indexer", daemon=True)
        self._thread.start()
        atexit.register(self.close)

    @property
    def stage(self) -> tuple[str, int, int] | None:
        """What a query with a deadline has put off counts at once, before the thread gets to it."""
        stage, put_off = self._stage, self._index.files_put_off
        _, done, total = stage or ("", 0, 0)
        return ("Parsing", done, done + put_off) if put_off > total - done else stage

    def note_query(self, commit: str | None) -> None:
        """A query has read it, so its history is indexed first. Failed work is tried again."""
        self._asked, self._activity = commit, time.monotonic()
        self._wake.set()

    def resolve_calls(self, paths: Iterable[str]) -> None:
        """Has Jedi resolve these files, after those that were asked for before. Hold `turn`."""
        index, chosen = self._index, list(dict.fromkeys(paths))[:_MOST_FILES_ASKED]
        version = index.store.generation, version_of(index.lister.current)
        asked = {"within": index.repository.within, "paths": sorted(chosen)}
        task = Task("precise", json.dumps(asked), version)
        if chosen and task not in self._for_jedi:
            self._for_jedi = [*self._for_jedi, task][-_MOST_REQUESTS:]
            self._wake.set()

    @contextmanager
    def giving_way(self) -> Iterator[None]:
        """Meanwhile it stops parsing and leaves `turn` alone. What it has stored is kept."""
        self._urgent_callers.append(None)
        try:
            yield
        finally:
            self._urgent_callers.pop()
            self._wake.set()

    def close(self) -> None:
        atexit.unregister(self.close)
        self._closed = True
        self._wake.set()
        self._thread.join()
        with self._turn:
            self._index.lister.unwatch()

    def _note_event(self) -> None:
        now, burst = time.monotonic(), self._burst
        self._burst = (burst[0] if burst else now), now
        if burst is None:
            self._wake.set()

    def _look_time(self) -> float:
        if self._urgent_callers:
            return time.monotonic() + _CHECK_SECONDS
        if (burst := self._burst) is None:
            return self._next_look
        return min(burst[0] + _LONGEST_BURST_SECONDS, burst[1] + _QUIET_SECONDS)

    def _run(self) -> None:
        try:
            while not self._closed:
                done = self._scheduler.collect()
                if done and done.kind == "history":
                    self._say(f"Indexed the history of {short(done.argument)}.")
                if done or time.monotonic() >= self._look_time():
                    self._look(has_grown=done is not None)
                self._scheduler.advance(self._tasks(), self._activity)
                self._wake.wait(self._look_time() - time.monotonic())
                self._wake.clear()
        except _Closed:
            pass
        finally:
            self._scheduler.stop()

    def _tasks(self) -> list[Task]:
        """The most urgent first."""
        listing, index = self._listing, self._index
        generation = index.store.generation
        tasks = [
            Task("history", commit, (generation, Clone.of(index.repository)))
            for commit in (self._asked, listing.commit if listing else None)
            if commit
        ]
        return [*tasks, *self._more_tasks(), *self._for_jedi]

    def _look(self, *, has_grown: bool) -> None:
        index, cost, trouble = self._index, 0.0, None
        with self._turn:
            try:
                self._burst, start = None, time.monotonic()
                listing = index.recovering(lambda: index.lister.listing(None))
                cost = time.monotonic() - start
                if listing is not self._listing:
                    self._activity = time.monotonic()
                    if self._listing and self._listing.commit != listing.commit:
                        self._asked = None
                is_new = listing is not self._listing or index.store.generation != self._generation
                if is_new or has_grown:
                    index.recovering(lambda: self._prepare(self._report))
                    self._listing, self._generation = listing, index.store.generation
                    release_free_memory()
            except GrepoError as error:  # A query would raise it too, so a server need not tell.
                self._listing, trouble = None, str(error)
            except _Overtaken:
                self._next_look = 0.0
                return
            except _Closed:
                raise
            except Exception as error:
                self._warn(f"following the files failed: unexpected {error!r}")
            finally:
                self._stage = None
        unwatched = index.lister.why_unwatched
        trouble = trouble or (unwatched and f"Polling for changes, because {unwatched}.")
        if trouble and trouble != self._trouble:
            self._say(trouble)
        self._trouble = trouble
        pause = max(_POLL_SECONDS, cost * _POLL_COST_FACTOR) if unwatched else _CHECK_SECONDS
        self._next_look = time.monotonic() + pause

    def _report(self, stage: str, done: int, total: int) -> None:
        if self._closed:
            raise _Closed
        if self._urgent_callers and total - done > LEAST_FILES:
            raise _Overtaken
        self._stage = stage, done, total

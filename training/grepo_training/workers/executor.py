"""Runs a function on every task, in worker processes or on a cluster."""

import multiprocessing
import os
import signal
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from itertools import groupby
from math import ceil
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any, Generic, TypeVar

from grepo_indexer.errors import GrepoError
from grepo_indexer.index import Index
from grepo_indexer.languages.workers import cores
from grepo_training.tasks.repos import find_repo
from grepo_training.tasks.task import Task

T = TypeVar("T")
Work = Callable[[Index, Task], T]

_LONGEST_CHUNK = 32  # Longer chunks reuse more parsed files; shorter ones share work more evenly.
_THREAD_LIMITS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)


@dataclass(frozen=True, slots=True)
class Failure:
    """Why a task could not be run, in one line."""

    reason: str

    @classmethod
    def of(cls, error: Exception) -> "Failure":
        text = str(error) if isinstance(error, GrepoError) else f"{type(error).__name__}: {error}"
        return cls(" ".join(text.split()))


def run_tasks(
    work: Work[T],
    tasks: Iterable[Task],
    repos: Path,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Generator[tuple[Task, T | Failure], None, None]:
    """Yields each task with its result, as it finishes. One job runs in this process.

    `work` and its results must be picklable. `jobs` defaults to the number of cores. With a
    `scheduler`'s address, that Dask cluster does the work.
    """
    ordered = sorted(tasks, key=lambda task: (task.repo, task.created_at, task.instance_id))
    jobs = jobs or cores()
    if scheduler:
        from grepo_training.workers.cluster import run_on_cluster

        yield from run_on_cluster(work, ordered, repos.resolve(), scheduler)
    elif jobs == 1:
        with closing(Runner(work, repos)) as runner:
            for task in ordered:
                yield task, runner.run(task)
    else:
        yield from _run_in_workers(work, chunks_of(ordered, jobs), repos, jobs)


def chunks_of(ordered: list[Task], jobs: int) -> deque[deque[Task]]:
    """Runs of tasks from one repository. Commits that are close in time share most files."""
    size = min(_LONGEST_CHUNK, ceil(len(ordered) / jobs))
    chunks: deque[deque[Task]] = deque()
    for _, group in groupby(ordered, key=lambda task: task.repo):
        tasks = list(group)
        chunks.extend(deque(tasks[at : at + size]) for at in range(0, len(tasks), size))
    return chunks


class Runner(Generic[T]):
    """Keeps the index of the latest task's repository open."""

    def __init__(self, work: Work[T], repos: Path) -> None:
        self._work, self._repos = work, repos
        self._open: dict[str, Index] = {}

    def run(self, task: Task) -> T | Failure:
        try:
            if task.repo not in self._open:
                self.close()
                self._open[task.repo] = Index(find_repo(self._repos, task.repo), jobs=1)
            return self._work(self._open[task.repo], task)
        except Exception as error:
            return Failure.of(error)

    def close(self) -> None:
        while self._open:
            self._open.popitem()[1].close()


class _Worker:
    """A process that is given one task at a time, so that its death costs only that task.

    The standard library's pools lose every pending task with a worker, or wait for ever.
    """

    def __init__(self, work: Work[Any], repos: Path) -> None:
        context = multiprocessing.get_context("spawn")  # Forking is unsafe beside threads.
        self.connection, theirs = context.Pipe()
        self.chunk: deque[Task] = deque()  # The first is running.
        self.alive = True
        self._process = context.Process(target=_serve, args=(theirs, work, repos), daemon=True)
        with theirs, _one_thread_each(), interrupts_ignored():
            self._process.start()

    def begin(self, chunk: deque[Task]) -> None:
        self.chunk = chunk
        with suppress(OSError):  # A death shows in `finish`.
            self.connection.send(chunk[0])

    def finish(self) -> tuple[Task, Any]:
        task = self.chunk.popleft()
        try:
            return task, self.connection.recv()
        except (EOFError, OSError):
            self.stop()
            code = self._process.exitcode
            return task, Failure(f"its worker died (exit code {code}), perhaps for lack of memory")

    def stop(self, patience: float = 5) -> None:
        self.alive = False
        self.connection.close()
        self._process.join(patience)
        self._process.kill()
        self._process.join()


def _run_in_workers(
    work: Work[T], chunks: deque[deque[Task]], repos: Path, jobs: int
) -> Iterator[tuple[Task, T | Failure]]:
    busy: dict[Any, _Worker] = {}  # By connection.
    try:
        while chunks or busy:
            while chunks and len(busy) < jobs:
                worker = _Worker(work, repos)
                busy[worker.connection] = worker
                worker.begin(chunks.popleft())
            for connection in wait(list(busy)):
                worker = busy[connection]
                outcome = worker.finish()
                if worker.chunk:
                    chunks.appendleft(worker.chunk)
                if worker.alive and chunks:
                    worker.begin(chunks.popleft())
                else:
                    busy.pop(connection).stop()
                yield outcome
    finally:
        for worker in busy.values():
            worker.stop(patience=0)


def _serve(connection: Connection, work: Work[Any], repos: Path) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with closing(Runner(work, repos)) as runner, suppress(EOFError, ConnectionError):
        while True:
            connection.send(runner.run(connection.recv()))


@contextmanager
def _one_thread_each() -> Iterator[None]:
    """BLAS reads these as it loads, which is before any code of ours runs in a worker."""
    before = {name: os.environ[name] for name in _THREAD_LIMITS if name in os.environ}
    os.environ.update(dict.fromkeys(_THREAD_LIMITS, "1"))
    try:
        yield
    finally:
        for name in _THREAD_LIMITS:
            del os.environ[name]
        os.environ.update(before)


@contextmanager
def interrupts_ignored() -> Iterator[None]:
    """A new process inherits this, so Ctrl-C during its imports prints no traceback."""
    previous = None
    with suppress(ValueError):  # Only the main thread may set handlers.
        previous = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        if previous is not None:
            signal.signal(signal.SIGINT, previous)

"""Tasks in processes of this machine."""

import multiprocessing
import signal
from collections import deque
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any

from grepo_training.environment import environment
from grepo_training.tasks.task import Task
from grepo_training.workers.runner import Failure, Results, Runner, T, Work, chunks_of

# BLAS reads these as it loads, which is before any code of ours runs in a worker.
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)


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
        with theirs, environment(**_ONE_THREAD), interrupts_ignored():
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


def run_in_processes(work: Work[T], ordered: list[Task], repos: Path, jobs: int) -> Results[T]:
    chunks = chunks_of(ordered, jobs)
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

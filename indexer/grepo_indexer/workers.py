"""Work on every core.

`multiprocessing` will not do in a library: forking is unsafe beside a server's threads, and a
spawned child runs the caller's main module again, with the user's repository on its import path.
These workers are plain subprocesses that start with `-P`, and end when their input closes.
"""

import gc
import os
import pickle
import signal
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from queue import SimpleQueue
from typing import TypeVar

from grepo_indexer.errors import GrepoError

_REQUESTS_AHEAD = 4  # For each worker.
_Request = TypeVar("_Request")
_Reply = TypeVar("_Reply")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def ahead(
    threads: Executor,
    function: Callable[[_Request], _Reply],
    requests: Iterable[_Request],
    count: int,
) -> Iterator[_Reply]:
    """As `Executor.map`, which would start on all requests at once, and hold all replies."""
    pending: deque[Future[_Reply]] = deque()
    for request in requests:
        pending.append(threads.submit(function, request))
        if len(pending) > count:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def in_workers(
    function: Callable[[_Request], _Reply], requests: Iterable[_Request], count: int
) -> Generator[_Reply, None, None]:
    """As `map` in `count` processes, reading only a little ahead. All of it is pickled."""
    idle: SimpleQueue[subprocess.Popen[bytes]] = SimpleQueue()

    def ask(request: _Request) -> _Reply:
        worker = idle.get()
        assert worker.stdin
        assert worker.stdout
        try:
            worker.stdin.write(pickle.dumps((function, request)))
            worker.stdin.flush()
            reply: _Reply = pickle.load(worker.stdout)
        except (EOFError, OSError, pickle.UnpicklingError) as error:
            raise GrepoError(
                "a parser process ended early, perhaps for lack of memory: run again to resume"
            ) from error
        finally:
            idle.put(worker)
        if isinstance(reply, GrepoError):
            raise reply
        return reply

    with ExitStack() as stack:
        workers = []
        for _ in range(count):
            workers.append(_start_worker())
            stack.callback(_stop_worker, workers[-1])
            idle.put(workers[-1])
        threads = ThreadPoolExecutor(count)
        stack.callback(threads.shutdown, cancel_futures=True)
        try:
            yield from ahead(threads, ask, requests, _REQUESTS_AHEAD * count)
        except BaseException:
            for worker in workers:  # They store nothing, so a caller that gives up need not wait.
                worker.kill()
            raise


def _start_worker() -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
    )


def _stop_worker(worker: subprocess.Popen[bytes]) -> None:
    # Closing the input of a dead worker fails, which must not hide the error that reports it.
    with suppress(OSError), worker:  # EPIPE, or on Windows EINVAL.
        pass


def _serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.set_threshold(50_000)  # Parsing makes many objects and few cycles.
    with suppress(EOFError):
        while True:
            function, request = pickle.load(sys.stdin.buffer)
            try:
                reply = function(request)
            except GrepoError as error:
                reply = error
            sys.stdout.buffer.write(pickle.dumps(reply))
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve()

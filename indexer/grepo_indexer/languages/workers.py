"""Parsing on every core.

`multiprocessing` will not do in a library: forking is unsafe beside a server's threads, and a
spawned child runs the caller's main module again, with the user's repository on its import path.
These workers are plain subprocesses that start with `-P`, and end when their input closes.
"""

import gc
import marshal
import os
import signal
import subprocess
import sys
from collections import deque
from collections.abc import Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import fields
from itertools import islice
from queue import SimpleQueue

from grepo_indexer.errors import GrepoError
from grepo_indexer.languages import all_languages
from grepo_indexer.languages.parsed import ParsedFile, ParseKey

_FILES_PER_WORKER = 100  # Fewer are parsed sooner than a worker starts.
_MOST_WORKERS = 8
# A worker idles until its thread gets the interpreter's lock, which can take longer than a file.
_FILES_PER_REQUEST = 8
_REQUESTS_AHEAD = 4  # For each worker.
_Parsed = list[tuple[ParseKey, ParsedFile]]


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def parse_all(
    sources: Iterable[tuple[ParseKey, bytes]], count: int, jobs: int | None
) -> Generator[tuple[ParseKey, ParsedFile], None, None]:
    """Parses about `count` files as they are saved, in order, reading only a little ahead."""
    workers = min(jobs or cores(), _MOST_WORKERS, count // _FILES_PER_WORKER)
    if workers < 2:
        for (blob, language), data in sources:
            yield (blob, language), language.parse(language.normalize(data))
        return
    idle: SimpleQueue[subprocess.Popen[bytes]] = SimpleQueue()

    def parse_in_worker(batch: list[tuple[ParseKey, bytes]]) -> _Parsed:
        worker = idle.get()
        assert worker.stdin
        assert worker.stdout
        try:
            marshal.dump([(language.tag, data) for (_, language), data in batch], worker.stdin)
            worker.stdin.flush()
            rows = zip(batch, marshal.load(worker.stdout), strict=True)
            return [(key, ParsedFile(*row)) for (key, _), row in rows]
        except (EOFError, OSError) as error:
            raise GrepoError(
                "a parser process ended early, perhaps for lack of memory: run again to resume"
            ) from error
        finally:
            idle.put(worker)

    with ExitStack() as stack:
        for _ in range(workers):
            worker = _start_worker()
            stack.callback(_stop_worker, worker)
            idle.put(worker)
        threads = ThreadPoolExecutor(workers)
        stack.callback(threads.shutdown, cancel_futures=True)
        pending: deque[Future[_Parsed]] = deque()
        unread = iter(sources)
        while batch := list(islice(unread, _FILES_PER_REQUEST)):
            pending.append(threads.submit(parse_in_worker, batch))
            if len(pending) > _REQUESTS_AHEAD * workers:
                yield from pending.popleft().result()
        for future in pending:
            yield from future.result()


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
    gc.freeze()  # Parsing makes many objects and few cycles, so collecting is mostly wasted.
    gc.set_threshold(50_000)
    languages = {language.tag: language for language in all_languages()}
    with suppress(EOFError):
        while True:
            rows = []
            for tag, data in marshal.load(sys.stdin.buffer):
                parsed = languages[tag].parse(languages[tag].normalize(data))
                rows.append([getattr(parsed, field.name) for field in fields(parsed)])
            marshal.dump(rows, sys.stdout.buffer)
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve()

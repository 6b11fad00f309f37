"""Tasks on a Dask cluster, whose workers see the repositories at the same path."""

from collections import deque
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from grepo_indexer.errors import GrepoError, InputError
from grepo_training.extras import require
from grepo_training.tasks.task import Task
from grepo_training.workers.runner import Failure, Results, T, Work, chunks_of, run_here

CONNECT_SECONDS = 10
_WORKER_SECONDS = 120
_CHUNKS_PER_THREAD = 2  # More would only hold results in the workers' memory.


def run_on_cluster(work: Work[T], ordered: list[Task], repos: Path, address: str) -> Results[T]:
    require("cluster", "distributed")
    import distributed

    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"no Dask scheduler answers at {address} ({error}): check --scheduler"
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_WORKER_SECONDS)
        except TimeoutError:
            raise GrepoError(f"{address} has no workers: start some with `dask worker`") from None
        threads = max(sum(client.nthreads().values()), 1)
        waiting = deque(list(chunk) for chunk in chunks_of(ordered, threads))
        running: dict[Any, list[Task]] = {}  # By future.
        finished = distributed.as_completed(loop=client.loop)
        suspects: list[Task] = []
        while waiting or running or suspects:
            # Dask blames all that a dead worker was given, so a verdict needs a run alone.
            if is_alone := not waiting and not running:
                waiting.append([suspects.pop()])
            while waiting and len(running) < _CHUNKS_PER_THREAD * threads:
                chunk = waiting.popleft()
                future = client.submit(_run_chunk, work, repos, chunk, pure=False)
                running[future] = chunk
                finished.add(future)
            chunk = running.pop(future := next(finished))
            try:
                results = future.result()
            except distributed.KilledWorker:
                if len(chunk) > 1:  # One by one, so that only the task at fault is lost.
                    waiting.extendleft([task] for task in reversed(chunk))
                    continue
                if not is_alone:
                    suspects += chunk
                    continue
                results = [Failure("its worker died, perhaps for lack of memory")]
            except Exception as error:
                raise GrepoError(
                    f"the cluster failed ({Failure.of(error).reason}): check that it is up, and "
                    "that its workers have this release, and run the command again"
                ) from error
            yield from zip(chunk, results, strict=True)


def _run_chunk(work: Work[T], repos: Path, chunk: Sequence[Task]) -> list[T | Failure]:
    return [result for _, result in run_here(work, chunk, repos)]

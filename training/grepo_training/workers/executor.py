"""Runs a function on every task: here, in worker processes or on a cluster."""

from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from grepo_indexer.progress import Progress, silent
from grepo_indexer.workers import cores
from grepo_training.tasks.task import Task
from grepo_training.workers.cluster import run_on_cluster
from grepo_training.workers.processes import run_in_processes
from grepo_training.workers.runner import Results, T, Work, run_here


@dataclass(frozen=True, slots=True)
class Workers:
    repos: Path  # The folder of clones.
    jobs: int | None = None  # By default, one per core. One job runs in this process.
    scheduler: str | None = None  # The address of a Dask cluster, which then does the work.

    def run(
        self, work: Work[T], tasks: Iterable[Task], progress: Progress = silent, stage: str = ""
    ) -> Results[T]:
        """Yields each task with its result, as it finishes. `work` and results are pickled."""
        ordered = sorted(tasks, key=lambda task: (task.repo, task.created_at, task.instance_id))
        if self.scheduler:
            results = run_on_cluster(work, ordered, self.repos.resolve(), self.scheduler)
        elif (jobs := self.jobs or cores()) > 1:
            results = run_in_processes(work, ordered, self.repos, jobs)
        else:
            results = run_here(work, ordered, self.repos)
        progress(stage, 0, len(ordered))
        with closing(results):
            for done, result in enumerate(results, 1):
                yield result
                progress(stage, done, len(ordered))

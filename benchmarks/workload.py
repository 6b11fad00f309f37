"""What the benchmarks of accuracy share: work on every task, none of which may fail."""

from collections.abc import Iterator, Sequence

import click

from grepo_training.tasks.task import Task
from grepo_training.workers.executor import Workers
from grepo_training.workers.runner import Failure, T, Work


def results_of(workers: Workers, work: Work[T], tasks: Sequence[Task]) -> Iterator[tuple[Task, T]]:
    """A failure ends the run, since a figure without that task would mislead."""
    for task, result in workers.run(work, tasks):
        if isinstance(result, Failure):
            raise click.ClickException(f"{task.instance_id}: {result.reason}")
        yield task, result

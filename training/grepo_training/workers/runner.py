"""What every worker does, wherever it is: runs a function on tasks of one repository."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from dataclasses import dataclass
from itertools import groupby
from math import ceil
from pathlib import Path
from typing import Generic, TypeVar

from grepo_indexer.errors import GrepoError
from grepo_indexer.index import Index
from grepo_training.tasks.repos import find_repo
from grepo_training.tasks.task import Task

T = TypeVar("T")
Work = Callable[[Index, Task], T]

_LONGEST_CHUNK = 32  # Longer chunks reuse more parsed files; shorter ones share work more evenly.


@dataclass(frozen=True, slots=True)
class Failure:
    """Why a task could not be run, in one line."""

    reason: str

    @classmethod
    def of(cls, error: Exception) -> "Failure":
        text = str(error) if isinstance(error, GrepoError) else f"{type(error).__name__}: {error}"
        return cls(" ".join(text.split()))


Results = Generator[tuple[Task, T | Failure], None, None]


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


def run_here(work: Work[T], tasks: Iterable[Task], repos: Path) -> Results[T]:
    with closing(Runner(work, repos)) as runner:
        for task in tasks:
            yield task, runner.run(task)

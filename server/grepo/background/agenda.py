"""Which background task comes next, and the one worker that is on it."""

import math
import time
from collections.abc import Callable
from pathlib import Path

from grepo.background.job import Job, Task
from grepo.background.tuning import release_free_memory

_IDLE_SECONDS = 30.0
_RETRY_SECONDS = 60.0
_SUBJECTS = {
    "history": "indexing history",
    "models": "downloading or embedding",
    "precise": "resolving calls with Jedi",
}


class Agenda:
    def __init__(self, root: Path, on_end: Callable[[], None], warn: Callable[[str], None]) -> None:
        self._root = root
        self._on_end = on_end
        self._warn = warn
        self._job: Job | None = None
        self._ended: dict[Task, float] = {}  # Activity after this time makes it due again.

    def collect(self) -> Task | None:
        """The task that has just succeeded."""
        job = self._job
        if job is None or job.messages is None:
            return None
        self._job = None
        if code := job.close():
            self._fail(job.task, "; ".join(job.messages) or f"its process ended with code {code}")
            return None
        for message in job.messages:
            self._warn(message)
        self._ended[job.task] = math.inf
        return job.task

    def pursue(self, tasks: list[Task], last_activity: float) -> float:
        """Has the worker on the first of these that is due. Returns when to be called again."""
        self._ended = {task: time for task, time in self._ended.items() if task in tasks}
        due = (task for task in tasks if last_activity > self._ended.get(task, -math.inf))
        task, next_call = next(due, None), math.inf
        if task and task.kind == "precise" and time.monotonic() < last_activity + _IDLE_SECONDS:
            task, next_call = None, last_activity + _IDLE_SECONDS
        if self._job is not None and self._job.task != task:
            self.stop()
        if task is not None and self._job is None:
            release_free_memory()
            try:
                self._job = Job(self._root, task, self._on_end)
            except OSError as error:
                self._fail(task, f"its process did not start ({error.strerror})")
        return next_call

    def stop(self) -> None:
        if self._job is not None:
            self._job.close()
            self._job = None

    def _fail(self, task: Task, cause: str) -> None:
        self._warn(f"{_SUBJECTS[task.kind]} in the background failed: {cause}")
        self._ended[task] = time.monotonic() + _RETRY_SECONDS

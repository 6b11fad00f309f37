"""The folder of recorded runs. Each is a task, its run, and the faults that were planted."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from grepo_indexer.errors import InputError
from grepo_indexer.runs.commands.run import Run
from grepo_indexer.runs.commands.stored import read_run, write_run
from grepo_indexer.storage.files import replace_file
from grepo_training.tasks.task import Task, record_of, task_of

KINDS = ("fixes", "planted", "snippets")
_FORMAT = 1


class Fault(NamedTuple):
    """An edit that keeps every line's number."""

    path: str
    function: str
    first: int
    last: int
    text: str  # In place of those lines.
    kind: str
    failing: tuple[str, ...] = ()  # The tests that ran this fault and no other, and failed.
    near: tuple[str, ...] = ()  # The test functions that were run for its sake, as `path::name`.


@dataclass(frozen=True, slots=True)
class Records:
    """Those of one kind."""

    folder: Path

    @property
    def scratch(self) -> Path:
        """For clones, checkouts and environments. It can be deleted."""
        return self.folder.parent / "scratch"

    def has(self, name: str) -> bool:
        return any(self._file(name, end).exists() for end in ("json", "skipped"))

    def add(self, task: Task, run: Run, faults: list[Fault] | None = None) -> None:
        write_run(self._file(task.instance_id, "run.gz"), run)
        record = {"format": _FORMAT, "task": record_of(task), "faults": faults or []}
        replace_file(self._file(task.instance_id, "json"), json.dumps(record).encode())

    def skip(self, name: str, reason: str) -> None:
        replace_file(self._file(name, "skipped"), reason.encode(errors="replace"))

    def tasks(self) -> list[Task]:
        return [self._read(path)[0] for path in sorted(self.folder.glob("*.json"))]

    def run(self, task: Task) -> Run:
        return read_run(self._file(task.instance_id, "run.gz"))

    def faults(self, task: Task) -> list[Fault]:
        return self._read(self._file(task.instance_id, "json"))[1]

    def _file(self, name: str, end: str) -> Path:
        return self.folder / f"{name.replace('/', '_')}.{end}"

    def _read(self, path: Path) -> tuple[Task, list[Fault]]:
        try:
            record = json.loads(path.read_bytes())
            if record["format"] != _FORMAT:
                raise InputError(f"{path} has format {record['format']}: upgrade grepo-localizer")
            return task_of(record["task"]), [Fault(*fault) for fault in record["faults"]]
        except (OSError, ValueError, TypeError, LookupError) as error:
            raise InputError(
                f"cannot read {path} ({error}): delete it, and record again"
            ) from error


def run_of(whole: Run, faults: list[Fault]) -> Run:
    """As if only these faults' tests had been run."""
    failing = {name for fault in faults for name in fault.failing}
    near = {name for fault in faults for name in fault.near}
    return replace(
        whole,
        failures=[failure for failure in whole.failures if failure.test.name in failing],
        passed=[it for it in whole.passed if f"{it.test.path}::{it.test.function}" in near],
    )


def with_faults(text: str, faults: list[Fault]) -> str:
    lines = text.split("\n")
    for fault in faults:
        lines[fault.first - 1 : fault.last] = fault.text.split("\n")
    return "\n".join(lines)

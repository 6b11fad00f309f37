"""What `collect` has done, a line for each step, so that a killed run loses at most one."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

from grepo_indexer.errors import InputError
from grepo_indexer.storage.files import replace_file
from grepo_training.tasks.json_lines import parse_record
from grepo_training.tasks.sets import repo_key
from grepo_training.tasks.task import Task, record_of, task_of

_FORMAT = 1


class Journal:
    def __init__(self, path: Path, host: str) -> None:
        self._path = path
        self._header = json.dumps({"format": _FORMAT, "host": host}).encode() + b"\n"
        # By repository and pull request: its task, or why it has none.
        self.outcomes: dict[str, dict[int, Task | str]] = defaultdict(dict)
        self.listed: set[str] = set()  # Repositories that the unfinished run is through with.
        if path.exists():
            self._load()

    def add(self, repo: str, number: int, outcome: Task | str) -> None:
        entry = {"task": record_of(outcome)} if isinstance(outcome, Task) else {"skipped": outcome}
        self._write({"repo": repo_key(repo), "number": number, **entry})

    def finish_repository(self, repo: str) -> None:
        self._write({"listed": repo_key(repo)})

    def finish_run(self) -> None:
        """The next run lists every repository again, for what has been merged since."""
        self._write({"finished": True})

    def _write(self, entry: dict[str, Any]) -> None:
        if not self._path.exists():
            replace_file(self._path, self._header)
        with self._path.open("ab") as file:
            file.write(json.dumps(entry).encode() + b"\n")
        self._apply(entry)

    def _apply(self, entry: dict[str, Any]) -> None:
        if "finished" in entry:
            self.listed.clear()
        elif "listed" in entry:
            self.listed.add(entry["listed"])
        else:
            outcome = task_of(entry["task"]) if "task" in entry else entry["skipped"]
            self.outcomes[entry["repo"]][entry["number"]] = outcome

    def _load(self) -> None:
        with self._path.open("r+b") as file:
            if file.readline() != self._header:
                raise InputError(
                    f"{self._path} is of another version or GitHub host: "
                    "delete it to start again, or choose another --out"
                )
            for number, line in enumerate(file, 2):
                if not line.endswith(b"\n"):  # The run was killed as it wrote.
                    file.truncate(file.tell() - len(line))
                    break
                try:
                    self._apply(parse_record(line.decode()))
                except (InputError, ValueError, KeyError, TypeError, AttributeError):
                    raise InputError(
                        f"{self._path}, line {number} is damaged: delete that line"
                    ) from None

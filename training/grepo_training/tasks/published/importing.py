"""Tasks from what others have published."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from grepo_indexer.errors import InputError
from grepo_training.tasks.json_lines import read_text
from grepo_training.tasks.patches import read_patch
from grepo_training.tasks.published import hub, released
from grepo_training.tasks.published.rows import PICKLE_SUFFIXES, read_rows
from grepo_training.tasks.task import Task, task_of

_COLUMNS = {*(field.name for field in fields(Task)), "grepo_format", *released.COLUMNS}
# princeton-nlp/SWE-bench_Lite, SWE-bench/SWE-bench@main
_DATASET = re.compile(r"\w[\w.-]*/\w[\w.-]*(?:@[\w./-]+)?", re.ASCII)
_FILE_SUFFIXES = (*hub.DATA_SUFFIXES, *PICKLE_SUFFIXES, ".gz", ".feather", ".ndjson", ".csv")


@dataclass(frozen=True, slots=True)
class Imported:
    tasks: list[Task]
    problems: list[str]  # One for each bad row: its place and the cause.


def data_files(source: str, split: str | None) -> list[Path]:
    """`source` is a file, a folder that `save_to_disk` wrote, or a dataset's name."""
    path = Path(source)
    if path.is_dir():
        return _saved_files(path, split)
    if not path.exists() and _DATASET.fullmatch(source) and not source.endswith(_FILE_SUFFIXES):
        return hub.download(source, split or "test")
    if split and path.exists():
        raise InputError(f"{path} is one file, with no splits: leave out --split")
    return [path]


def import_files(paths: Iterable[Path], repo: str | None) -> Imported:
    """`repo` is for rows that name none."""
    imported = Imported([], [])
    places: dict[str, str] = {}
    for path in paths:
        for place, task in _tasks(path, repo):
            where = f"{path}, {place}"
            if isinstance(task, InputError):
                imported.problems.append(f"{where}: {task}")
            elif first := places.get(task.instance_id):
                imported.problems.append(f"{where}: {task.instance_id!r} is also at {first}")
            else:
                places[task.instance_id] = where
                imported.tasks.append(task)
    return imported


def _tasks(path: Path, repo: str | None) -> Iterator[tuple[str, Task | InputError]]:
    guessed = released.repo_named_by(path)
    for place, row in read_rows(path, _COLUMNS):
        if isinstance(row, InputError):
            yield place, row
            continue
        name = row.get("repo") or repo
        if released.is_released(row) and not (name := name or guessed):
            raise InputError(f"{path} does not name its repository: pass --repo OWNER/NAME")
        try:
            yield place, _task(row | {"repo": name})
        except InputError as error:
            yield place, error


def _task(row: dict[str, Any]) -> Task:
    is_released = released.is_released(row)
    task = released.task_of_released(row, str(row["repo"])) if is_released else task_of(row)
    if not task.problem_statement.strip():
        raise InputError("problem_statement is empty: every task needs it")
    if not read_patch(task.patch) + read_patch(task.test_patch):
        raise InputError("patch is empty: every task needs it")
    return task


def _saved_files(folder: Path, split: str | None) -> list[Path]:
    """Only the listed files: `map` and `filter` leave tables of their own beside them."""
    if (folder / "dataset_dict.json").is_file():
        splits = _listed(folder / "dataset_dict.json", "splits")
        if split and split not in splits:
            known = ", ".join(splits)
            raise InputError(f"{folder} has no split {split!r}: pass --split with one of {known}")
        parts = [folder / name for name in ([split] if split else splits)]
    elif split:
        raise InputError(f"{folder} has no splits: leave out --split")
    else:
        parts = [folder]
    files = []
    for part in parts:
        if not (part / "state.json").is_file():
            raise InputError(f"{part} is no folder that `save_to_disk` wrote: name the files in it")
        files += [part / name for name in _listed(part / "state.json", "_data_files")]
    return files


def _listed(path: Path, key: str) -> list[str]:
    """Bare names, so that they stay inside the folder."""
    try:
        entries = json.loads(read_text(path))[key]
        return [Path(e["filename"] if isinstance(e, dict) else e).name for e in entries]
    except (ValueError, LookupError, TypeError):
        raise InputError(f"{path} does not list {key}: name the .arrow files instead") from None

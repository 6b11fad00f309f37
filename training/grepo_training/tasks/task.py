"""Real issues with their fixes, as JSON Lines with SWE-bench's field names."""

import gzip
import json
import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from grepo_indexer.errors import InputError
from grepo_indexer.storage.files import replacing
from grepo_training.tasks.json_lines import read_by_id

# pallets/flask, zopefoundation/zope.interface; but not ../etc, -x/y or a/b/c
_REPO_NAME = re.compile(r"\w[\w.-]{0,99}/(?!\.+$)[\w.-]{1,100}", re.ASCII)
_FORMAT = 1  # Of the lines that we write. Other people's files have none.


@dataclass(frozen=True, slots=True)
class Task:
    """An issue, the commit that it was reported against, and the patch that fixed it."""

    instance_id: str
    repo: str  # owner/name
    base_commit: str
    problem_statement: str
    patch: str
    test_patch: str = ""  # Empty where unknown.
    created_at: str = ""  # As 2024-08-10T09:11:37Z, which sorts by time. Empty where unknown.
    title_only: bool = False
    edited_functions: tuple[str, ...] | None = None  # The file's own labels, to compare with.
    whole_fix: bool = False  # Whether the two patches are all of it, even with no test patch.
    mined: bool = False  # Whether the text is the fix's commit message, and no issue.

    @property
    def has_known_tests(self) -> bool:
        return self.whole_fix or bool(self.test_patch.strip())


def read_tasks(path: Path) -> list[Task]:
    """The tasks of a file, gzipped or not, in its order."""
    tasks = list(read_by_id(path, "tasks", _named_task).values())
    if not tasks:
        raise InputError(f"{path} holds no tasks: write one JSON object per line")
    return tasks


def _named_task(record: dict[str, Any]) -> tuple[str, Task]:
    task = task_of(record)
    return task.instance_id, task


def write_tasks(path: Path, tasks: Iterable[Task]) -> None:
    """Gzipped if the name ends in `.gz`. Equal tasks give equal bytes."""
    lines = (json.dumps(record_of(task)).encode() + b"\n" for task in tasks)
    with replacing(path) as draft, draft.open("wb") as file:
        if path.suffix.lower() == ".gz":
            with gzip.GzipFile(filename="", mode="wb", fileobj=file, mtime=0) as packed:
                packed.writelines(lines)
        else:
            file.writelines(lines)


def record_of(task: Task) -> dict[str, Any]:
    fields = {name: value for name, value in asdict(task).items() if value is not None}
    return fields | {"grepo_format": _FORMAT}


def check_repo_name(name: str) -> str:
    """A name becomes a path and a URL, so it is held to what GitHub allows."""
    if not _REPO_NAME.fullmatch(name):
        raise InputError(f"repo is {name[:80]!r}: write it as owner/name, such as pallets/flask")
    return name


def task_of(record: dict[str, Any]) -> Task:
    if (version := record.get("grepo_format")) not in (None, _FORMAT):
        raise InputError(f"grepo_format is {_shown(version)}, not {_FORMAT}: upgrade grepo")
    return Task(
        instance_id=_name(record, "instance_id"),
        repo=check_repo_name(_name(record, "repo")),
        base_commit=_name(record, "base_commit"),
        problem_statement=_text(record, "problem_statement"),
        patch=_text(record, "patch"),
        test_patch=_text(record, "test_patch", default=""),
        created_at=utc_date(record.get("created_at")),
        title_only=_flag(record, "title_only"),
        edited_functions=_symbols(record, "edited_functions"),
        whole_fix=_flag(record, "whole_fix"),
        mined=_flag(record, "mined"),
    )


def _text(record: dict[str, Any], field: str, default: str | None = None) -> str:
    value = default if record.get(field) is None else record[field]
    if value is None:
        raise InputError(f"{field} is missing: every task needs it")
    if not isinstance(value, str):
        raise InputError(f"{field} is {_shown(value)}: write it as a string")
    return value


def _name(record: dict[str, Any], field: str) -> str:
    name = _text(record, field).strip()
    if not name:
        raise InputError(f"{field} is empty: every task needs it")
    return name


def _flag(record: dict[str, Any], field: str) -> bool:
    value = record.get(field)
    if value not in (None, True, False):
        raise InputError(f"{field} is {_shown(value)}: write true or false")
    return bool(value)


def _symbols(record: dict[str, Any], field: str) -> tuple[str, ...] | None:
    value = record.get(field)
    if value is None:
        return None
    if not isinstance(value, list) or not all(isinstance(symbol, str) for symbol in value):
        raise InputError(f'{field} is {_shown(value)}: write a list of "path::name" strings')
    return tuple(value)


def utc_date(value: Any) -> str:
    if value in (None, ""):
        return ""
    try:
        if type(value) is int:  # pandas and Hugging Face export milliseconds since 1970.
            moment = datetime.fromtimestamp(value / 1000 if value > 1e11 else value, UTC)
        else:
            moment = datetime.fromisoformat(str(value).strip())
        moment = moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
    except (ValueError, OverflowError, OSError):
        raise InputError(
            f"created_at is {_shown(value)}: write it like 2024-08-10T09:11:37Z"
        ) from None
    return moment.isoformat(timespec="seconds").replace("+00:00", "Z")


def _shown(value: object) -> str:
    text = json.dumps(value, default=repr)  # Arrow has more types than JSON.
    return text if len(text) <= 60 else f"{text[:57]}..."

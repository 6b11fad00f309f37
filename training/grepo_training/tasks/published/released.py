"""A row of GREPO's released tables, made a task."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from grepo_indexer.errors import InputError
from grepo_training.tasks.fixes import (
    Change,
    is_title_only,
    issue_text,
    split_patches,
    task_id,
)
from grepo_training.tasks.sets import named_sets
from grepo_training.tasks.task import Task, task_of, utc_date

# Not `title` and `body`: they are the pull request's, and tell of the fix.
_REQUIRED = ("number", "base_commit_sha", "files", "file_patches", "issues_info")
COLUMNS = (*_REQUIRED, "created_at", "merged_at")
_SEPARATOR = "#@!@#"
_BETWEEN = re.compile(rf"(?:\s|{_SEPARATOR})*")
_FIRST_HUNK = re.compile(r"^@@ -(\d+(?:,\d+)?) \+(\d+(?:,\d+)?) @@", re.MULTILINE)
_FILE_START = re.compile(r"^(?=diff --git )", re.MULTILINE)
_RENAMED = re.compile(r"^rename from (.+)$", re.MULTILINE)
_OWNER_AND_NAME = re.compile(r"[A-Za-z0-9-]+__[\w.-]+")
_SAVED_MARKERS = ("state.json", "dataset_dict.json")  # In a table's folder, and in the one above.
_AS_RELEASED = "write it as GREPO's tables do"


def is_released(row: dict[str, Any]) -> bool:
    return "issues_info" in row or "base_commit_sha" in row


def repo_named_by(path: Path) -> str | None:
    """From its file's or saved folder's name: `pydata__xarray`, or `xarray` as one of the 86."""
    known = {repo.partition("/")[2].lower(): repo for repo in named_sets()["grepo86"]}
    names = [path.stem]
    for folder, marker in zip(path.absolute().parents, _SAVED_MARKERS, strict=False):
        if "__" in folder.name or (folder / marker).exists():
            names.append(folder.name)
    for name in names:
        if _OWNER_AND_NAME.fullmatch(name):
            return name.replace("__", "/", 1)
        if name.lower() in known:
            return known[name.lower()]
    return None


def task_of_released(row: dict[str, Any], repo: str) -> Task:
    for column in _REQUIRED:
        if row.get(column) in (None, "", []):
            raise InputError(f"{column} is empty: every task needs it")
    issues = _issues(row["issues_info"], row["number"])
    patch, test_patch = split_patches(_changes(row["files"], row["file_patches"]))
    dates = [utc_date(issue["created_at"]) for issue in issues if issue.get("created_at")]
    return task_of(
        {
            "instance_id": task_id(repo, row["number"]),
            "repo": repo,
            "base_commit": row["base_commit_sha"],
            "problem_statement": issue_text(issues),
            "patch": patch,
            "test_patch": test_patch,
            "created_at": min(dates) if dates else row.get("created_at") or row.get("merged_at"),
            "title_only": is_title_only(issues),
            "whole_fix": True,
        }
    )


def _issues(cell: Any, pull: Any) -> list[dict[str, Any]]:
    issues: dict[str, dict[str, Any]] = {}
    for issue in _values(cell, "issues_info"):
        if not isinstance(issue, dict) or not all(
            isinstance(issue.get(field), str | None) for field in ("title", "body")
        ):
            raise InputError(f"issues_info is not objects with a title and a body: {_AS_RELEASED}")
        # Such an entry would hold a pull request's text.
        if str(issue.get("number")) != str(pull) and not issue.get("pull_request"):
            issues.setdefault(str(issue.get("number") or issue), issue)
    if not issues:
        raise InputError("issues_info names no issue, other than pull requests: leave the row out")
    return list(issues.values())


def _values(cell: Any, column: str) -> Iterator[Any]:
    """Joined JSON values, with lists flattened. A text may itself hold the separator."""
    if isinstance(cell, list):
        for part in cell:
            yield from _values(part, column)
    elif isinstance(cell, str):
        decoder, at = json.JSONDecoder(strict=False), 0
        while (gap := _BETWEEN.match(cell, at)) and gap.end() < len(cell):
            try:
                value, at = decoder.raw_decode(cell, gap.end())
            except (ValueError, RecursionError):
                raise InputError(f"{column} is not JSON: {_AS_RELEASED}") from None
            yield from value if isinstance(value, list) else [value]
    else:
        yield cell


def _changes(files: Any, cell: Any) -> Iterator[Change]:
    paths = files.strip(";").split(";") if isinstance(files, str) else files
    if not isinstance(paths, list) or not all(isinstance(path, str) for path in paths):
        raise InputError(f"files is not a list of paths: {_AS_RELEASED}")
    for path, text in _patches(paths, cell):
        if not isinstance(text, str | None):
            raise InputError(f"the patch of {path} is not text: {_AS_RELEASED}")
        if not text or not text.strip():  # A binary or empty file, or a plain move.
            continue
        if first := _FIRST_HUNK.search(text):
            renamed = _RENAMED.search(text, 0, first.start())
            old_path = None if first[1] == "0,0" else renamed[1] if renamed else path
            yield Change(old_path, None if first[2] == "0,0" else path, text[first.start() :])
        elif not text.startswith("diff --git "):
            raise InputError(f"the patch of {path} has no hunk: {_AS_RELEASED}")


def _patches(paths: list[str], cell: Any) -> list[tuple[str, Any]]:
    """Each path with its patch. Patches that name no file go by their order."""
    if not isinstance(cell, str):
        parts = cell if isinstance(cell, list) else [cell]
    elif cell.lstrip().startswith(("[", "{")):
        parts = list(_values(cell, "file_patches"))
    elif cell.startswith("diff --git ") and _SEPARATOR not in cell:
        parts = _FILE_START.split(cell)[1:]
    else:
        parts = cell.split(_SEPARATOR)
    if all(isinstance(part, dict) for part in parts):
        if all(isinstance(part.get("filename"), str) for part in parts):
            return [(part["filename"], part.get("patch")) for part in parts]
        if all(set(part) <= set(paths) for part in parts):
            return [pair for part in parts for pair in part.items()]
    if len(parts) < len(paths) or any(parts[len(paths) :]):
        raise InputError(
            f"files has {len(paths)} entries and file_patches {len(parts)}: "
            "give one patch for each file, even an empty one"
        )
    return list(zip(paths, parts, strict=False))

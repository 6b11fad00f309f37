"""One merged pull request, made a task."""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from grepo_indexer.languages import (
    language_of,
)
from grepo_training.tasks.fixes import (
    Change,
    is_title_only,
    issue_text,
    split_patches,
    task_id,
)
from grepo_training.tasks.github.api import GitHub, GoneError
from grepo_training.tasks.task import Task, utc_date

# GitHub cuts its lists at these lengths, without saying so.
_MOST_COMMITS = 250
_MOST_FILES = 300
# A comment that is never closed hides the rest of its text.
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
# Fixes #12, CLOSES: acme/shop#12, resolved https://github.com/acme/shop/issues/12
# but not prefixes #12, fix for #12, or the 13 of "fixes #12, #13"
_CLOSING = re.compile(
    r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)(?::\s*|\s+)"
    r"(?:(?P<repo>[\w.-]+/[\w.-]+)?#"
    r"|https?://(?:www\.)?(?P<host>[\w.:-]+)/(?P<linked>[\w.-]+/[\w.-]+)/issues/)"
    r"(?P<number>[1-9]\d{0,8})\b",
    re.IGNORECASE | re.ASCII,
)


def task_of_pull(github: GitHub, repo: str, present_name: str, pull: dict[str, Any]) -> Task | str:
    """The task, or why there is none."""
    names = {repo.lower(), present_name.lower()}
    path = f"repos/{present_name}"
    try:
        commits = list(github.items(f"{path}/pulls/{pull['number']}/commits"))
        texts = [pull["title"], pull["body"] or "", *(c["commit"]["message"] for c in commits)]
        numbers = [n for n in closed_numbers(texts, names, github.host) if n != pull["number"]]
        issues = list(_issues(github, path, numbers, names))
        if not issues:
            return "closes no issue"
        # The diff starts at the merge base, not at `base.sha`. This one answer has both.
        comparison = github.get(f"{path}/compare/{pull['base']['sha']}...{pull['head']['sha']}")
    except GoneError:
        return "its commits are gone"
    files = comparison.get("files") or []
    if len(commits) >= _MOST_COMMITS or len(files) >= _MOST_FILES:
        return "too large for GitHub to list"
    if comparison["total_commits"] != len(commits):
        return "its base is uncertain"
    if any(map(_lacks_patch, files)):
        return "a patch is missing"
    changes = [_change(file) for file in files if _is_in_diff(file)]
    if not any(change.hunks and language_of(change.old_path or "") for change in changes):
        return "edits no source file"
    patch, test_patch = split_patches(changes)
    return Task(
        instance_id=task_id(repo, pull["number"]),
        repo=repo,
        base_commit=comparison["merge_base_commit"]["sha"],
        problem_statement=issue_text(issues),
        patch=patch,
        test_patch=test_patch,
        created_at=min(utc_date(issue["created_at"]) for issue in issues),
        title_only=is_title_only(issues),
        whole_fix=True,
    )


def closed_numbers(texts: Iterable[str], names: Collection[str], host: str) -> list[int]:
    """The issues after closing keywords, in rising order. `names` are ours, in lower case."""
    numbers = set()
    for text in texts:
        for match in _CLOSING.finditer(_COMMENT.sub("", text)):
            repo = match["repo"] or match["linked"]
            if (repo is None or repo.lower() in names) and (match["host"] or host).lower() == host:
                numbers.add(int(match["number"]))
    return sorted(numbers)


def _issues(
    github: GitHub, path: str, numbers: list[int], names: Collection[str]
) -> Iterator[dict[str, Any]]:
    for number in numbers:
        try:
            issue = github.get(f"{path}/issues/{number}")
        except GoneError:
            continue
        # This endpoint also serves pull requests, and follows an issue to another repository.
        home = "/".join(issue["repository_url"].split("/")[-2:])
        if not issue.get("pull_request") and home.lower() in names:
            yield issue


def _lacks_patch(file: dict[str, Any]) -> bool:
    """A binary file has none and no changed lines; but so may a huge change to a source file."""
    is_source = file["status"] == "modified" and bool(language_of(file["filename"]))
    return not file.get("patch") and (file["changes"] > 0 or is_source)


def _is_in_diff(file: dict[str, Any]) -> bool:
    """With no hunks, only a move or an empty module can be written down."""
    is_empty_module = file["status"] in ("added", "removed") and bool(language_of(file["filename"]))
    return bool(file.get("patch")) or file["status"] == "renamed" or is_empty_module


def _change(file: dict[str, Any]) -> Change:
    path, status, hunks = file["filename"], file["status"], file.get("patch") or ""
    old_path = None if status == "added" else file.get("previous_filename") or path
    return Change(old_path, None if status == "removed" else path, hunks, status == "copied")

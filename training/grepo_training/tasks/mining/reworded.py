"""More to learn from: commits from before a repository's tasks, reworded to be like issues.

They also hold the fixes that edit no function, which most task files leave out.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from grepo_indexer.errors import GrepoError
from grepo_indexer.git.repository import Repository
from grepo_indexer.languages import language_for, language_of
from grepo_indexer.progress import Progress, silent
from grepo_training.tasks.labels import source_patches
from grepo_training.tasks.mining.mine import Filters, mine
from grepo_training.tasks.patches import read_patch
from grepo_training.tasks.repos import find_repo
from grepo_training.tasks.task import Task

_MOST_FILES = 6
_MOST_LINES = 150
_CHANGELOG = re.compile(r"change|history|news|whats.?new|release", re.IGNORECASE)
_CHANGELOG_LINES = 8
_TEST_LINES = 30
_SHARING = 24  # Commits on one base. A new snapshot costs as much as about ten tasks.


def reworded_commits(
    tasks: Sequence[Task],
    repos: Path,
    count: int,
    progress: Progress = silent,
    warn: Callable[[str], None] = lambda text: None,
    start: str | None = None,
) -> Iterator[Task]:
    """Of each repository, the `count` latest small fixes up to `start`, or to its newest task."""
    newest = {task.repo: task for task in sorted(tasks, key=lambda task: task.created_at)}
    filters = Filters(count, _MOST_FILES, _MOST_LINES, only_fixes=True, or_tested=True)
    known = {task.instance_id for task in tasks}
    for done, (name, task) in enumerate(sorted(newest.items()), 1):
        try:
            path = find_repo(repos, name)
            mined, _ = mine(path, name, start or task.base_commit, filters)
            unknown = [one for one in mined if one.instance_id not in known]
            yield from map(_reworded, _on_shared_bases(Repository.find(path), unknown))
        except GrepoError as error:
            warn(f"{name} is not mined further: {error}")
        progress("Mining", done, len(newest))


def _on_shared_bases(repository: Repository, oldest_first: list[Task]) -> Iterator[Task]:
    """Each run of commits moves back to the base of its first. One that does not fit there goes."""
    for at in range(0, len(oldest_first), _SHARING):
        first, *later = oldest_first[at : at + _SHARING]
        read = cache(partial(_source, repository, first.base_commit))
        moved = (replace(task, base_commit=first.base_commit) for task in later)
        yield first
        yield from (task for task in moved if _applies(task, read))


def _source(repository: Repository, commit: str, path: str) -> str:
    saved = repository.git("cat-file", "blob", f"{commit}:{path}")
    return language_for(path).normalize(saved).decode()


def _applies(task: Task, read: Callable[[str], str]) -> bool:
    try:
        for path, (step,) in source_patches(task).items():
            step.apply(read(path))
    except GrepoError:
        return False
    return True


def _reworded(task: Task) -> Task:
    """The changelog stands in for a description, and new tests for a snippet."""
    changelog = [line for path, line in _added(task.patch) if _is_changelog(path)]
    parts = ["\n".join(changelog[:_CHANGELOG_LINES])]
    if tests := [(path, line) for path, line in _added(task.test_patch) if language_of(path)]:
        paths, lines = zip(*tests[:_TEST_LINES], strict=True)
        parts.append("\n".join([f"```{language_for(paths[0]).name}", *lines, "```"]))
    text = "\n\n".join(filter(None, [task.problem_statement, *parts]))
    return replace(task, problem_statement=text, title_only=task.title_only and not any(parts))


def _added(patch: str) -> Iterator[tuple[str, str]]:
    """Each new line, after its file's path."""
    for file in read_patch(patch):
        for hunk in file.hunks:
            yield from ((file.new_path or "", text) for sign, text in hunk.lines if sign == "+")


def _is_changelog(path: str) -> bool:
    return bool(_CHANGELOG.search(path)) and not language_of(path)

"""More to learn from: commits from before a repository's tasks, reworded to be like issues.

They also hold the fixes that edit no function, which most task files leave out.
"""

import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from grepo_indexer.errors import GrepoError
from grepo_indexer.git.repository import Repository
from grepo_indexer.languages import language_for, language_of
from grepo_indexer.progress import Progress, silent
from grepo_training.tasks.labels import edited_functions, source_patches
from grepo_training.tasks.mining.mine import Filters, mine
from grepo_training.tasks.patches import read_patch
from grepo_training.tasks.repos import find_repo
from grepo_training.tasks.task import Task

_MOST_FILES = 6
_MOST_LINES = 150
_CHANGELOG = re.compile(r"change|history|news|whats.?new|release", re.IGNORECASE)
_CHANGELOG_LINES = 8
_TEST_LINES = 30
_LONGEST_WORD = 7  # A shorter name with no underscore is likely a word of the sentence too.


def reworded_commits(
    tasks: Sequence[Task],
    repos: Path,
    count: int,
    progress: Progress = silent,
    warn: Callable[[str], None] = lambda text: None,
) -> Iterator[Task]:
    """Of each repository, the `count` latest small commits up to its newest task's base."""
    newest = {task.repo: task for task in sorted(tasks, key=lambda task: task.created_at)}
    filters = Filters(count, _MOST_FILES, _MOST_LINES, only_fixes=False)
    known = {task.instance_id for task in tasks}
    for done, (name, task) in enumerate(sorted(newest.items()), 1):
        try:
            path = find_repo(repos, name)
            repository = Repository.find(path)
            for mined in mine(path, name, task.base_commit, filters)[0]:
                if mined.instance_id not in known:
                    yield _reworded(repository, mined)
        except GrepoError as error:
            warn(f"{name} is not mined further: {error}")
        progress("Mining", done, len(newest))


def _reworded(repository: Repository, task: Task) -> Task:
    """The changelog stands in for a description, and new tests for a snippet."""
    changelog = [line for path, line in _added(task.patch) if _is_changelog(path)]
    parts = ["\n".join(changelog[:_CHANGELOG_LINES])]
    if tests := [(path, line) for path, line in _added(task.test_patch) if language_of(path)]:
        paths, lines = zip(*tests[:_TEST_LINES], strict=True)
        parts.append("\n".join([f"```{language_for(paths[0]).name}", *lines, "```"]))
    text = "\n\n".join(filter(None, [task.problem_statement, *parts]))
    # A commit's author knows the function, and half of all reporters do not.
    if zlib.crc32(task.instance_id.encode()) % 2:
        for name in _edited_names(repository, task):
            if "_" in name or len(name) > _LONGEST_WORD:
                text = re.sub(rf"(?<![^\W_]){re.escape(name)}\b", "it", text)
    return replace(task, problem_statement=text, title_only=task.title_only and not any(parts))


def _added(patch: str) -> Iterator[tuple[str, str]]:
    """Each new line, after its file's path."""
    for file in read_patch(patch):
        for hunk in file.hunks:
            yield from ((file.new_path or "", text) for sign, text in hunk.lines if sign == "+")


def _is_changelog(path: str) -> bool:
    return bool(_CHANGELOG.search(path)) and not language_of(path)


def _edited_names(repository: Repository, task: Task) -> Iterator[str]:
    for path, steps in source_patches(task).items():
        source = repository.git("cat-file", "blob", f"{task.base_commit}:{path}")
        yield from (name.rpartition(".")[2] for name in edited_functions(path, source, steps))

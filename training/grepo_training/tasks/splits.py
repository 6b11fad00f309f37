"""Which tasks are for training, validation and testing (the GREPO paper's section 5.1)."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

from grepo_indexer.errors import InputError
from grepo_training.tasks.sets import repo_key, tasks_in
from grepo_training.tasks.task import Task

Part = Literal["train", "validation", "test"]
SPLITS = ("chronological", "zero-shot")
_TEST_EVERY = 5
_VALIDATION_EVERY = 10  # Of the training side.


def split_tasks(tasks: Sequence[Task], split: str, test_repos: str | None) -> dict[Task, Part]:
    """In the order given. The latest tasks of a repository outside `test_repos` are in no part."""
    if split == "zero-shot":
        test_repos = test_repos or "nine"
    tested = set(tasks_in(tasks, test_repos) if test_repos else tasks)
    by_repo = defaultdict(list)
    for task in sorted(tasks, key=lambda task: (task.created_at, task.instance_id)):
        if split == "chronological" and not task.created_at:
            raise InputError(f"{task.instance_id} has no created_at: add it, or split zero-shot")
        by_repo[repo_key(task.repo)].append(task)
    parts: dict[Task, Part] = {}
    for ordered in by_repo.values():
        if split == "chronological":
            end = len(ordered) - round(len(ordered) / _TEST_EVERY)
        else:
            end = 0 if ordered[0] in tested else len(ordered)
        start = end - round(end / _VALIDATION_EVERY)
        parts |= dict.fromkeys(ordered[:start], "train")
        parts |= dict.fromkeys(ordered[start:end], "validation")
        parts |= dict.fromkeys(tested.intersection(ordered[end:]), "test")
    return {task: parts[task] for task in tasks if task in parts}


def tested_among(parts: Mapping[Task, Part], repositories: Iterable[str]) -> list[str]:
    """Those of the repositories that have test tasks."""
    tested = {repo_key(task.repo) for task, part in parts.items() if part == "test"}
    return [name for name in repositories if repo_key(name) in tested]

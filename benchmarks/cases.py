"""A file of cases to fit on, as JSON Lines. It grows a repository at a time, and so resumes."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from grepo_training.tasks.task import Task

Case = dict[str, Any]


def read_cases(paths: Sequence[Path]) -> list[Case]:
    return [json.loads(line) for path in paths for line in path.read_text().splitlines()]


def uncollected(
    out: Path, tasks: Iterable[Task], repos: Path
) -> Iterator[tuple[str, Path, list[Task]]]:
    """The name, clone and tasks of each repository that is there, and that the file lacks."""
    by_repo = defaultdict(list)
    for task in tasks:
        by_repo[task.repo].append(task)
    done = {case["repo"] for case in read_cases([out])} if out.exists() else set()
    for name, own in by_repo.items():
        if name not in done and (path := repos / name.replace("/", "__")).exists():
            yield name, path, own


def add_cases(out: Path, repo: str, cases: Iterable[Case]) -> None:
    with out.open("a") as file:
        file.writelines(json.dumps(case | {"repo": repo}) + "\n" for case in cases)

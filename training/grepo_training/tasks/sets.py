"""Named sets of repositories."""

import tomllib
from collections.abc import Iterable, Sequence
from functools import cache
from importlib.resources import files

from grepo_indexer.errors import InputError
from grepo_training.tasks.task import Task, check_repo_name

# Task files from before a move, the paper's among them, have the old name.
_MOVED = {"google/jax": "jax-ml/jax", "pycqa/pylint": "pylint-dev/pylint"}


@cache
def named_sets() -> dict[str, list[str]]:
    listed = tomllib.loads(files(__package__).joinpath("sets.toml").read_text("utf-8"))
    return {"nine": listed["nine"], "grepo86": [*listed["nine"], *listed["others"]]}


def repositories(names: Iterable[str]) -> list[str]:
    """Each is `owner/name` or the name of a set, or several of those with commas between."""
    found = []
    for name in (part.strip() for text in names for part in text.split(",")):
        if "/" in name:
            found.append(check_repo_name(name))
        elif name in named_sets():
            found += named_sets()[name]
        else:
            known = " or ".join(named_sets())
            raise InputError(f"{name[:80]!r} is no set of repositories: write owner/name, {known}")
    return list(dict.fromkeys(found))


def repo_key(name: str) -> str:
    """Equal for the names of one repository. GitHub ignores case."""
    return _MOVED.get(name.lower(), name.lower())


def tasks_in(tasks: Sequence[Task], names: str) -> list[Task]:
    wanted = set(map(repo_key, repositories([names])))
    return [task for task in tasks if repo_key(task.repo) in wanted]

"""The options that several commands share, and their checks."""

from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Any, TypeVar

import click
from click.core import ParameterSource

from grepo_indexer.errors import InputError
from grepo_indexer.progress import Progress
from grepo_indexer.terminal import one_line, tell
from grepo_training.tasks.repos import clone_missing
from grepo_training.tasks.sets import tasks_in
from grepo_training.tasks.splits import SPLITS
from grepo_training.tasks.task import Task, read_tasks

_Command = TypeVar("_Command", bound=Callable[..., Any])

FILE = click.Path(dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)
COUNT = click.IntRange(min=1)

tasks_option = click.option(
    "--tasks",
    "tasks_file",
    type=FILE,
    required=True,
    help="JSON Lines, gzipped or not, with SWE-bench's field names.",
)
repos_option = click.option(
    "--repos",
    type=FOLDER,
    metavar="DIR",
    required=True,
    help="Holds clones or bare repositories, at owner__name or owner/name.",
)
clone_option = click.option(
    "--clone", is_flag=True, help="Get missing repositories and commits from GitHub."
)
jobs_option = click.option(
    "--jobs", type=COUNT, metavar="N", help="Processes. Default: one per core."
)
scheduler_option = click.option(
    "--scheduler", metavar="ADDRESS", help="Run the tasks on this Dask cluster."
)
only_option = click.option(
    "--only", metavar="REPOS", help="Keep these repositories' tasks: owner/name, grepo86 or nine."
)
split_option = click.option(
    "--split",
    type=click.Choice(SPLITS),
    help="Hold out each repository's latest fifth of tasks, or whole repositories.",
)
test_repos_option = click.option(
    "--test-repos",
    metavar="REPOS",
    help="Those to test on. Default: nine if zero-shot, and all if chronological.",
)
recipe_option = click.option(
    "--recipe", "recipe_name", metavar="NAME", help="paper, paper-small, or a TOML file."
)
device_option = click.option(
    "--device",
    type=click.Choice(["auto", "cpu", "cuda"]),
    default="auto",
    help="Where to train. Default: on a GPU if there is one.",
)
all_commits_option = click.option(
    "--all-commits", is_flag=True, help="Also take commits whose message tells of no fix."
)


def task_options(command: _Command) -> _Command:
    """Which tasks, where their repositories are, and what runs them."""
    options = (tasks_option, repos_option, only_option, split_option, test_repos_option)
    for option in reversed((*options, clone_option, jobs_option, scheduler_option)):
        command = option(command)
    return command


def refuse_options(names: Collection[str], reason: str) -> None:
    """Fails if the running command was given any of these parameters."""
    context = click.get_current_context()
    for option in context.command.params:
        source = context.get_parameter_source(str(option.name))
        if option.name in names and source is not ParameterSource.DEFAULT:
            raise InputError(f"{reason}: leave out {option.opts[0]}")


def note(text: str) -> None:
    tell(one_line(text))


def only_tasks(tasks: Sequence[Task], only: str | None) -> Sequence[Task]:
    if only is not None and not (tasks := tasks_in(tasks, only)):
        raise InputError(f"no task is in {only[:80]}: give --only a repository of the tasks")
    return tasks


def check_folder(repos: Path, *, clone: bool) -> None:
    if not clone and not repos.is_dir():
        raise InputError(f"{repos} does not exist: name the folder of clones, or pass --clone")


def check_mining(mined: int | None, mine_from: str | None) -> None:
    if mine_from and not mined:
        raise InputError("--mine-from says where to mine: add --mine")


def open_tasks(
    tasks_file: Path, repos: Path, only: str | None, clone: bool, progress: Progress
) -> list[Task]:
    tasks = only_tasks(read_tasks(tasks_file), only or None)
    check_folder(repos, clone=clone)
    for name, problem in (clone_missing(repos, tasks, progress) if clone else {}).items():
        note(f"{name}: {problem}")
    return list(tasks)

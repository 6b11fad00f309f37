"""The tasks of the one repository that `--repo` names."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from grepo_indexer.errors import InputError
from grepo_indexer.git.repository import Repository
from grepo_indexer.progress import Progress
from grepo_training.tasks.mining.mine import Filters, mine
from grepo_training.tasks.task import Task, check_repo_name

_MOST_FILES, _MOST_LINES = 10, 400
# git@github.com:pallets/flask.git, https://github.com/pallets/flask/
_REMOTE = re.compile(r"(?:@[^/]+:|://[^/]+/)([^/:]+/[^/]+?)(?:\.git)?/?$")


def open_repository(path: Path) -> Repository:
    repository = Repository.find(path)
    if repository.common_dir is None:
        raise InputError(f"{repository.root} is not a git repository: give --repo a clone")
    return repository


def name_of(repository: Repository) -> str:
    """As `owner/name`, from its origin, or else `local/` and its folder."""
    if found := _REMOTE.search(repository.remotes().get("origin", "")):
        with suppress(InputError):
            return check_repo_name(found[1])
    folder = re.sub(r"[^\w-]+", "-", repository.root.name.removesuffix(".git"), flags=re.ASCII)
    return f"local/{folder[:100] or 'repository'}"


def mined_tasks(
    repository: Repository, commit: str, limit: int, all_commits: bool, progress: Progress
) -> list[Task]:
    """The latest fixes up to `commit`, oldest first."""
    filters = Filters(limit, _MOST_FILES, _MOST_LINES, only_fixes=not all_commits)
    return mine(repository.root, name_of(repository), commit, filters, progress)[0]


def remedy_for_few(repository: Repository, all_commits: bool) -> str:
    if repository.git("rev-parse", "--is-shallow-repository").strip() == b"true":
        return "deepen this shallow clone (`git fetch --unshallow`)"
    return f"{'' if all_commits else 'add --all-commits, or '}pass real issues with --tasks"


def own_tasks(repository: Repository, tasks: Sequence[Task]) -> list[Task]:
    """All those of each `repo` of which this clone has any base commit."""
    commits = base_commits(repository, tasks)
    names = {task.repo for task in commits}
    if not names:
        raise InputError(
            f"{repository.root} has the base commit of none of the tasks: "
            "give --tasks this repository's, or fetch those commits"
        )
    return [task for task in tasks if task.repo in names]


def base_commits(repository: Repository, tasks: Sequence[Task]) -> dict[Task, str]:
    """In full, for the tasks whose base this clone has."""
    asked = [task for task in tasks if task.base_commit.isprintable()]
    lines = "".join(f"{task.base_commit}^{{commit}}\n" for task in asked)
    found = repository.git("cat-file", "--batch-check=%(objectname)", given=lines.encode())
    answers = zip(asked, found.decode(errors="replace").splitlines(), strict=True)
    return {task: answer for task, answer in answers if answer.isalnum()}


@contextmanager
def as_clones(repository: Repository, tasks: Sequence[Task]) -> Iterator[Path]:
    """A folder like that of `--repos`, in which every task finds this repository."""
    with TemporaryDirectory(prefix="grepo-") as folder:
        for name in {task.repo for task in tasks}:
            _link(Path(folder, name.replace("/", "__")), repository)
        yield Path(folder)


def _link(place: Path, repository: Repository) -> None:
    if place.exists():  # Two names differ only in case, and this file system ignores that.
        return
    try:
        place.symlink_to(repository.root, target_is_directory=True)
    except OSError:  # Windows makes links only for some users. Git follows this file instead.
        place.mkdir()
        (place / ".git").write_text(f"gitdir: {repository.common_dir}\n", "utf-8")

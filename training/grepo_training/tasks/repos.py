"""The folder of repositories that tasks refer to."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from grepo_indexer.errors import GrepoError, InputError
from grepo_indexer.git.repository import Repository, git_environment
from grepo_indexer.progress import Progress, silent
from grepo_training.environment import environment
from grepo_training.tasks.task import Task, check_repo_name

_COMMIT_ID = re.compile(r"[0-9a-fA-F]{40}")
_OUR_REFS = "refs/grepo"  # What is fetched stays clear of the clone's own branches.


def find_repo(repos: Path, name: str) -> Path:
    """The clone or bare repository of `owner/name`."""
    found = _existing(repos, name)
    if found is None:
        raise InputError(f"no clone of {name} at {_places(repos, name)[0]}: pass --clone")
    return found


def clone_missing(
    repos: Path, tasks: Iterable[Task], progress: Progress = silent
) -> dict[str, str]:
    """Gets the repositories and base commits that are missing. Returns why any failed, by name."""
    commits = defaultdict(set)
    for task in tasks:
        commits[task.repo].add(task.base_commit)
    problems = {}
    for done, name in enumerate(sorted(commits)):
        progress("Cloning", done, len(commits))
        try:
            path = _existing(repos, name) or _clone(repos, name)
            _fetch_missing(Repository.find(path), name, sorted(commits[name]))
        except (GrepoError, OSError) as error:
            problems[name] = str(error)
    progress("Cloning", len(commits), len(commits))
    return problems


def _places(repos: Path, name: str) -> list[Path]:
    folders = (check_repo_name(name).replace("/", "__"), name)
    return [repos / f"{folder}{suffix}" for suffix in ("", ".git") for folder in folders]


def _existing(repos: Path, name: str) -> Path | None:
    return next(filter(_is_repository, _places(repos, name)), None)


def _is_repository(folder: Path) -> bool:
    """Git is not asked: for a plain folder, it would answer with the repository around it."""
    return os.path.exists(folder / ".git") or (
        os.path.isfile(folder / "HEAD") and os.path.isdir(folder / "objects")
    )


def _clone(repos: Path, name: str) -> Path:
    """A clone gets its name only once it is whole."""
    target = _places(repos, name)[0]
    if target.exists() and any(target.iterdir()):
        raise InputError(f"{target} is not a git repository: move it away")
    repos.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".cloning-", dir=repos, ignore_cleanup_errors=True) as scratch:
        git(Path(scratch), "clone", "--bare", "--quiet", _url(name), "clone")
        try:
            Path(scratch, "clone").rename(target)
        except OSError:
            if not _is_repository(target):  # Else another run has just cloned it.
                raise
    return target


def _fetch_missing(repository: Repository, name: str, commits: list[str]) -> None:
    def fetch(source: str, ref: str) -> None:
        refspec = f"+{source}:{_OUR_REFS}/{ref}"
        arguments = ("--quiet", "--no-tags", _url(name), refspec)
        git(repository.root, "fetch", *arguments, bare=repository.bare)

    for commit in commits:
        if _COMMIT_ID.fullmatch(commit) and not _has(repository, commit):
            with suppress(GrepoError):  # A server need not give out commits by their id.
                fetch(commit, f"commits/{commit}")
    for pattern in ("heads/*", "pull/*/head"):
        if not all(_has(repository, commit) for commit in commits):
            fetch(f"refs/{pattern}", pattern)


def _has(repository: Repository, commit: str) -> bool:
    try:
        repository.resolve(commit)
    except InputError:
        return False
    return True


def _url(name: str) -> str:
    return f"https://github.com/{name}"


def git(folder: Path, command: str, *arguments: str, bare: bool = False) -> None:
    """The one place where git may use the network, which the indexer's own runner forbids."""
    from git import Git

    git = Git(folder)(c="safe.bareRepository=all") if bare else Git(folder)
    # GitPython can only add to our environment, which in a hook names another repository.
    unset = dict.fromkeys(os.environ.keys() - git_environment().keys())
    # GitHub asks for a password when a repository does not exist.
    with environment(**unset, GIT_TERMINAL_PROMPT="0"):
        run = getattr(git, command)
        status, _, errors = run(*arguments, with_extended_output=True, with_exceptions=False)
    if status:
        complaint = errors.strip().partition("\n")[0]
        raise GrepoError(f"git {command} failed: {complaint.removeprefix('fatal: ')}")

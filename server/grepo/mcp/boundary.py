"""Which repositories a server may read, and which folders of them.

A path under a served folder is not enough. A `.git` file or a setting in it can send git to
another repository, and an entry in `.git/worktrees` can name any folder.
"""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from grepo_indexer.errors import GrepoError, InputError
from grepo_indexer.git.repository import Repository, real_path


class Boundary:
    """The folders that a server was started for. Each must exist."""

    def __init__(self, folders: Sequence[str]) -> None:
        self.folders = tuple(dict.fromkeys(map(real_path, folders)))
        # Found once, so that nothing that is written later can widen what is served.
        self._around = {real_path(folder): Repository.find(folder) for folder in folders}
        self._homes = {
            folder: home
            for folder, home in self._around.items()
            if folder.is_relative_to(home.root) and _is_own(home)
        }

    def find(self, repo: str | None) -> Repository:
        """The served part of the repository around `repo`: absolute, or from the first folder."""
        path = real_path(repo or ".", self.folders[0])
        is_inside = _is_under(path, self.folders)
        served = " and ".join(map(str, self.folders))
        try:
            repository = Repository.find(path)
            if is_inside and repository.ignored_by and not self._is_named_plain(repository):
                raise InputError(
                    f"the repository {repository.ignored_by} ignores {path}, so it is not served: "
                    "start the server with a --repo for that folder"
                )
            homes = self._homes | self._new_homes(repository)
            part = self._part(repository, homes) if self._serves(path, repository, homes) else None
            if part and (is_inside or _leads_to(path, part)):
                return _project(part)
        except GrepoError:
            if is_inside:  # Of any other path, not even whether it exists is told.
                raise
        if is_inside:
            raise InputError(
                f"the git data of {path} leads outside {served}, which this server was started "
                "for: add a --repo for the repository that it belongs to"
            )
        raise InputError(
            f"{repo} is outside {served}, which this server was started for: "
            "name a repository there, or start the server with another --repo"
        )

    def _is_named_plain(self, ignored: Repository) -> bool:
        """Whether the user has named a folder around it that is ignored as well."""
        return any(
            ignored.root.is_relative_to(folder) and home.ignored_by == ignored.ignored_by
            for folder, home in self._around.items()
        )

    def _new_homes(self, repository: Repository) -> dict[Path, Repository]:
        """For the plain folders that a repository has been made around since the start."""
        if repository.common_dir != repository.root / ".git":
            return {}
        return {
            folder: repository
            for folder, home in self._around.items()
            if home.common_dir is None
            and repository.root in folder.parents
            and Repository.find(folder) == repository
        }

    def _serves(self, path: Path, repository: Repository, homes: dict[Path, Repository]) -> bool:
        root, git = repository.root, repository.common_dir
        is_inside, is_home = _is_under(root, self.folders), repository in homes.values()
        if git is None:
            return is_inside
        if path != root and Repository.find(root) != repository:  # A worker is given the root.
            return False
        if not real_path(git / "objects").is_relative_to(git):
            return is_home
        if _is_under(git, [*self.folders, *filter(None, (h.common_dir for h in homes.values()))]):
            return is_inside or is_home or _is_listed(repository)
        return is_inside and _is_listed(repository)

    def _part(self, repository: Repository, homes: dict[Path, Repository]) -> Repository | None:
        """With the folders that were named in it, or else in the other worktrees of its own."""
        git = repository.common_dir
        if git is None:
            return repository
        repository = replace(repository, note=None)
        if _is_under(git, self.folders) or repository.root in self.folders:
            return repository
        named = [(folder, home) for folder, home in homes.items() if home == repository] or [
            (folder, home) for folder, home in homes.items() if home.common_dir == git
        ]
        if not named:  # A submodule, or the worktree of a repository elsewhere.
            wholes = [h.common_dir for f, h in homes.items() if f == h.root and h.common_dir]
            is_served = _is_under(repository.root, self.folders) or _is_under(git, wholes)
            return repository if is_served else None
        if any(folder == home.root or home.bare for folder, home in named):
            return repository
        within = sorted({f"{folder.relative_to(home.root).as_posix()}/" for folder, home in named})
        note = f"this server reads only {' and '.join(within)} of {repository.root}"
        return replace(repository, within=tuple(within), note=note)


def check_revision(repository: Repository, at: str | None) -> None:
    """A clone made with `--shared` or `--reference` could read any commit of its lender's."""
    git = repository.common_dir
    if at and git and (git / "objects/info/alternates").exists():
        unreached = ("--max-count=1", repository.resolve(at), "--not", "--all", "--reflog", "--")
        if repository.git("rev-list", *unreached):
            raise InputError(f"{at!r} is not in the history of {repository.root}: fetch it first")


def _leads_to(path: Path, part: Repository) -> bool:
    """Whether it is the root, which replies name, or lies in what is served."""
    if not part.within or path == part.root:
        return True
    return path.is_relative_to(part.root) and part.holds(path.relative_to(part.root).as_posix())


def _is_under(path: Path, folders: Sequence[Path]) -> bool:
    return any(map(path.is_relative_to, folders))


def _is_listed(repository: Repository) -> bool:
    """Whether its git folder names it as a worktree. Agents add those as they go."""
    return str(repository.root) in map(os.path.realpath, repository.worktrees())


def _is_own(repository: Repository) -> bool:
    """False if its `.git` borrows that of another checkout, which does not know of it."""
    git = repository.common_dir
    return git is None or git.name != ".git" or git == repository.root or _is_listed(repository)


def _project(repository: Repository) -> Repository:
    """Desktop clients start servers in `/` or the home folder, which must not be crawled."""
    root = repository.root
    if repository.common_dir is None and root in (root.parent, real_path("~")):
        raise InputError(f"{root} is not a project: pass the repository's path as `repo`")
    return repository

"""The workspace's folders, and which repository a command is about."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from grepo.lsp.workspace.documents import named_file, real_file
from grepo_indexer.errors import GrepoError, InputError
from grepo_indexer.git import worktree
from grepo_indexer.git.repository import Repository, real_path
from grepo_indexer.languages import language_of
from grepo_indexer.languages.common.unparsed import Purpose, purpose_of


@dataclass(frozen=True, slots=True)
class Folders:
    """It never changes, so any thread may ask it. Methods that give a repository run git."""

    named: tuple[Path, ...]  # As the client spells them, which may be through a link.

    def changed(self, added: Iterable[str], removed: Iterable[str] = ()) -> "Folders":
        gone = set(map(named_file, removed))
        kept = [folder for folder in self.named if folder not in gone]
        return Folders(tuple(dict.fromkeys([*kept, *filter(None, map(named_file, added))])))

    def holds(self, file: Path | None) -> bool:
        return file is not None and self._around(file) is not None

    def reaches(self, root: Path) -> bool:
        """Whether a folder lies in this repository, or the repository in a folder."""
        return self.holds(root) or any(real.is_relative_to(root) for real in self._real())

    def uri(self, file: Path) -> str:
        """Spelled as the client would: through a folder, or else the nearest parent of one."""
        for start in [*self.named, *(up for folder in self.named for up in folder.parents)]:
            if file.is_relative_to(real := os.path.realpath(start)):
                return (start / file.relative_to(real)).as_uri()
        return file.as_uri()

    def roots(self) -> list[Path]:
        """The repository of each folder that has one."""
        found = []
        for folder in self._real():
            with suppress(GrepoError):
                found.append(self._root_of(folder))
        return list(dict.fromkeys(found))

    def choose(self, repo: str | None, recent: Iterable[Path]) -> Path:
        """The root of the repository around `repo`, or else of the one that the user is in."""
        if not self.named:
            raise InputError("the workspace has no folder: open the repository's folder")
        if repo is None:
            return self._default(recent)
        path = self.path(repo)
        if self.holds(path):
            return self._root_of(path)
        for root in self.roots():
            if path.is_relative_to(root):
                return root
        raise InputError(f"{repo} is outside the workspace: add its folder to the workspace")

    def path(self, given: str) -> Path:
        """The real one of a URI, or of a path from the first folder."""
        return real_file(given) or real_path(given, self.named[0])

    def _default(self, recent: Iterable[Path]) -> Path:
        last = next(filter(self.holds, recent), None)
        if last is not None and (folder := self._around(last)):
            # A folder outside git may hold several repositories.
            root = self._root_of(folder if Repository.find(folder).common_dir else last)
            if _is_source(last.name) or _has_source(root):
                return root
        roots = self.roots() if len(self.named) > 1 else []
        return next(filter(_has_source, roots), None) or self._root_of(self._real()[0])

    def _root_of(self, path: Path) -> Path:
        folder = self._around(path) or path
        inside = (up for up in path.parents if up.is_relative_to(folder))
        repository = Repository.find(next(filter(os.path.isdir, [path, *inside]), folder))
        root = repository.ignored_by or (repository.common_dir and repository.root)
        if root and (root.is_relative_to(folder) or Repository.find(folder).common_dir):
            return root
        if folder in (folder.parent, real_path("~")):  # Not to be crawled.
            raise InputError(f"{folder} is not a project: open the repository's folder")
        return folder

    def _around(self, file: Path) -> Path | None:
        """The innermost."""
        return max(filter(file.is_relative_to, self._real()), default=None)

    def _real(self) -> list[Path]:
        return [Path(os.path.realpath(folder)) for folder in self.named]


def _has_source(root: Path) -> bool:
    repository = Repository.find(root)
    return repository.bare or any(map(_is_source, worktree.list_names(repository).paths))


def _is_source(path: str) -> bool:
    """A folder of notes, settings or data is not where a report's bug is."""
    return bool(language_of(path)) or purpose_of(path) in (Purpose.PROGRAM, Purpose.MARKUP)

"""Links to lines on the project's host, where that has the very code that was searched."""

import os
from urllib.parse import quote

from grepo.integrations.github.links import home_of
from grepo_indexer.git import worktree
from grepo_indexer.git.repository import Repository
from grepo_indexer.languages import MAX_FILE_BYTES


class Permalinks:
    def __init__(self, repository: Repository, commit: str | None, is_of_worktree: bool) -> None:
        self._repository, self._is_of_worktree = repository, is_of_worktree
        self._commit = commit
        self._project, self._blobs, self._is_unedited = "", {}, dict[str, bool]()
        if commit and (home := home_of(repository)) and _is_pushed(repository, commit):
            self._project = f"{home[0].scheme}://{home[0].name}/{home[1]}"
            self._blobs = repository.tree(commit)

    def to(self, path: str, line: int | None) -> str | None:
        if path not in self._blobs or (self._is_of_worktree and not self._is_as_committed(path)):
            return None
        file = f"{self._project}/blob/{self._commit}/{quote(os.fsencode(path))}"
        return f"{file}#L{line}" if line else file

    def to_commit(self, commit: str) -> str | None:
        """One in the history of the code that was searched."""
        return f"{self._project}/commit/{commit}" if self._project else None

    def _is_as_committed(self, path: str) -> bool:
        if path not in self._is_unedited:
            data = worktree.read(self._repository.root / path, MAX_FILE_BYTES) or b""
            blobs = map(self._repository.blob_id, (data, data.replace(b"\r\n", b"\n")))
            self._is_unedited[path] = self._blobs[path] in blobs
        return self._is_unedited[path]


def _is_pushed(repository: Repository, commit: str) -> bool:
    """A bare clone has no remote branches, and no work of its own."""
    asked = ("for-each-ref", "--count=1", "--contains", commit, "refs/remotes")
    return repository.bare or bool(repository.git(*asked))

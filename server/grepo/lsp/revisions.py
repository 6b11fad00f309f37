"""A file as a commit has it, for a client that shows the results of a search with `at`."""

from dataclasses import dataclass
from pathlib import Path

from grepo.lsp.documents import source_lines
from grepo.lsp.outline import outline
from grepo_indexer.errors import InputError
from grepo_indexer.git.repository import Repository
from grepo_indexer.languages.python.source import MAX_FILE_BYTES, is_python


@dataclass(frozen=True, slots=True)
class RevisionText:
    text: str
    definitions: dict[str, int]  # The line of each `def` and `class`, by qualified name.


def read_revision(root: Path, at: str, path: str) -> RevisionText:
    repository = Repository.find(root)
    commit = repository.resolve(at)
    blob = repository.tree(commit).get(path) if is_python(path) else None
    if blob is None:
        raise InputError(f"commit {commit[:12]} has no Python file {path}: give a result's path")
    with repository.blobs() as blobs:
        data = blobs.read(blob, MAX_FILE_BYTES + 1)
    if data is None:
        raise InputError(f"this clone lacks {path} of {commit[:12]}: check that commit out once")
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"{path} is too large to be searched: read it with `git show`")
    lines = source_lines(data)
    starts = {name: blocks[0].name_row + 1 for name, blocks in outline(lines).items()}
    return RevisionText("\n".join(lines), starts)

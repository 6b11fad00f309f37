"""What a fix changed: the patch is applied in memory, and each function's text compared."""

from collections.abc import Iterator
from dataclasses import dataclass

from grepo_indexer.errors import InputError
from grepo_indexer.index import Index
from grepo_indexer.parsed import Kind, ParsedFile
from grepo_indexer.parsing.extract import parse
from grepo_indexer.roles import Role, role_of
from grepo_indexer.snapshot import Snapshot
from grepo_training.patches import FilePatch, read_patch
from grepo_training.tasks import Task


@dataclass(frozen=True, slots=True)
class Labels:
    """Symbols are named as they were before the fix, such as `pkg/io.py::Reader.read`."""

    functions: tuple[str, ...]  # Outside tests, changed or deleted. In the snapshot's order.


def derive_labels(index: Index, snapshot: Snapshot, task: Task) -> Labels:
    """`snapshot` is of the base commit. Raises InputError if the patch does not apply to it."""
    patches = source_patches(task)
    for path in patches:
        if path not in snapshot.file_numbers:
            problem = snapshot.skipped.get(path, "not in the base commit")
            raise InputError(f"the patch changes {path}, which is {problem}")
    sources = index.sources(snapshot, patches)
    functions = []
    for path, steps in sorted(patches.items()):
        if path not in sources:
            raise InputError(f"the patch changes {path}, which is missing from this clone")
        text = sources[path].decode()
        for step in steps:
            text = step.apply(text)
        before = snapshot.files[snapshot.file_numbers[path]]
        # The text is already decoded. A UTF-16 BOM keeps its coding line from applying again.
        after = parse(text.encode("utf-16"))
        functions += [f"{path}::{name}" for name in _changed(before, after, Kind.FUNCTION)]
    return Labels(tuple(functions))


def source_patches(task: Task) -> dict[str, list[FilePatch]]:
    """The changes to each Python file that exists before the fix and is no test.

    A file has several when the patch is a series of commits.
    """
    patches: dict[str, list[FilePatch]] = {}
    origins: dict[str | None, str | None] = {}  # The first path of a file, by its latest.
    for patch in read_patch(task.patch):
        path = origins.get(patch.old_path, patch.old_path)
        if patch.new_path:
            origins[patch.new_path] = path
        edits = patch.hunks or patch.new_path is None
        if edits and path and path.endswith(".py") and role_of(path) is not Role.TEST:
            patches.setdefault(path, []).append(patch)
    return patches


def _changed(before: ParsedFile, after: ParsedFile, kind: Kind) -> Iterator[str]:
    digests = {name: scope.digest for name, scope in zip(after.names, after.scopes, strict=True)}
    for name, found, scope in zip(before.names, before.nodes["kind"], before.scopes, strict=True):
        if found == kind and digests.get(name) != scope.digest:
            yield name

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
        before = snapshot.files[snapshot.file_numbers[path]]
        edited = _edited_functions(before, sources[path], steps)
        functions += [f"{path}::{name}" for name in edited]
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


def _edited_functions(parsed: ParsedFile, text: str, steps: list[FilePatch]) -> Iterator[str]:
    before = _own_lines(parsed, text)
    for step in steps:
        text = step.apply(text)
    # The text is already decoded. A UTF-16 BOM keeps its coding line from applying again.
    after = _own_lines(parse(text.encode("utf-16")), text)
    for name, kind in zip(parsed.names, parsed.nodes["kind"], strict=True):
        if kind == Kind.FUNCTION and before[name] != after.get(name):
            yield name


def _own_lines(parsed: ParsedFile, text: str) -> dict[str, list[str]]:
    """Each node's lines, by name. Blank lines and trailing spaces are tidying, and are left out.

    `Scope.digest` would count those, and miss a comment at the end of a function's last line.
    """
    lines: dict[str, list[str]] = {name: [] for name in parsed.names}
    for owner, line in zip(parsed.owners()[1:].tolist(), text.split("\n"), strict=False):
        if line := line.rstrip():
            lines[parsed.names[owner]].append(line)
    return lines

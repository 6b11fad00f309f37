"""What a fix changed: the patch is applied in memory, and each function's text compared."""

import re
from collections.abc import Iterator

from grepo_indexer.errors import InputError
from grepo_indexer.index import Index
from grepo_indexer.parsed import Kind, ParsedFile
from grepo_indexer.parsing.extract import parse
from grepo_indexer.roles import Role, role_of
from grepo_indexer.snapshot import Snapshot
from grepo_indexer.source import normalize
from grepo_model.request import Request, RequestWithClasses
from grepo_training.patches import FilePatch, read_patch
from grepo_training.tasks import Task

# `headline` labels functions outside tests. `grepo` labels functions and classes, in tests too.
PROTOCOLS = ("headline", "grepo")
# import os, from .io import (a, b), __all__ = ["a"], a docstring, # a comment
_ASIDE = re.compile(
    r"^[ \t]*+(?:(?:from \S++ )?import (?:\([^)]*+\)|(?:.*\\\n)*+.*+)"
    r"|__all__ \+?= [\[(][^\])]*+.|r?(\"{3}|'{3})(?s:.*?)\1)|(?:^|(?<=\s))#.*+",
    re.MULTILINE,
)


def request_for(task: Task, protocol: str) -> Request:
    """It ranks what the protocol labels, and holds nothing of the task but its issue and commit."""
    if protocol == "grepo":
        return RequestWithClasses(task.problem_statement, at=task.base_commit, include_tests=True)
    return Request(task.problem_statement, at=task.base_commit)


def derive_labels(
    index: Index, snapshot: Snapshot, task: Task, protocol: str = "headline"
) -> tuple[str, ...]:
    """What was changed or deleted, by its name before the fix, such as `pkg/io.py::Reader.read`.

    `snapshot` is of the base commit, with its tests for the `grepo` protocol. Raises InputError if
    a patch does not apply to it.
    """
    patches = source_patches(task, protocol)
    kinds = (Kind.FUNCTION, Kind.CLASS) if protocol == "grepo" else (Kind.FUNCTION,)
    for path in patches:
        if path not in snapshot.file_numbers:
            problem = snapshot.skipped.get(path, "not in the base commit")
            raise InputError(f"the patch changes {path}, which is {problem}")
    sources = index.sources(snapshot, patches)
    labels = []
    for path, steps in sorted(patches.items()):
        if path not in sources:
            raise InputError(f"the patch changes {path}, which is missing from this clone")
        before = snapshot.files[snapshot.file_numbers[path]]
        edited = _edited(before, sources[path], steps)
        labels += [f"{path}::{name}" for name, kind in edited if kind in kinds]
    return tuple(labels)


def source_patches(task: Task, protocol: str = "headline") -> dict[str, list[FilePatch]]:
    """The changes to each Python file that exists before the fix, and that the protocol labels.

    A file has several when the patch is a series of commits.
    """
    patches: dict[str, list[FilePatch]] = {}
    origins: dict[str | None, str | None] = {}  # The first path of a file, by its latest.
    has_tests = protocol == "grepo"
    for patch in read_patch(task.patch) + (read_patch(task.test_patch) if has_tests else []):
        path = origins.get(patch.old_path, patch.old_path)
        if patch.new_path:
            origins[patch.new_path] = path
        edits = patch.hunks or patch.new_path is None
        if edits and path and path.endswith(".py") and (has_tests or role_of(path) != Role.TEST):
            patches.setdefault(path, []).append(patch)
    return patches


def may_have_labels(task: Task, protocol: str) -> bool:
    """Even with no repository, a patch may show that it has none."""
    try:
        return bool(source_patches(task, protocol))
    except InputError:
        return True


def edited_functions(source: bytes, steps: list[FilePatch]) -> list[str]:
    """The qualified names that `derive_labels` would give for one file, with no index."""
    edited = _edited(parse(source), normalize(source).decode(), steps)
    return [name for name, kind in edited if kind == Kind.FUNCTION]


def _edited(parsed: ParsedFile, text: str, steps: list[FilePatch]) -> Iterator[tuple[str, int]]:
    """Names and kinds. A class is edited only by a change outside its methods."""
    before = _own_lines(parsed, text)
    for step in steps:
        text = step.apply(text)
    # The text is already decoded. A UTF-16 BOM keeps its coding line from applying again.
    after = _own_lines(parse(text.encode("utf-16")), text)
    for name, kind in zip(parsed.names, parsed.nodes["kind"], strict=True):
        if before[name] != after.get(name):
            yield name, kind


def _own_lines(parsed: ParsedFile, text: str) -> dict[str, list[str]]:
    """Each node's lines, by name. Blank lines and trailing spaces are tidying, and are left out."""
    lines: dict[str, list[str]] = {name: [] for name in parsed.names}
    for owner, line in zip(parsed.owners()[1:].tolist(), text.split("\n"), strict=False):
        if line := line.rstrip():
            lines[parsed.names[owner]].append(line)
    return lines


def derive_places(index: Index, snapshot: Snapshot, task: Task) -> tuple[str, ...]:
    """The classes and modules whose own code the fix changes, or to which it adds a definition.

    Imports, comments and documentation do not count, since they follow from the real change.
    """
    patches = source_patches(task)
    places = []
    for path, text in sorted(index.sources(snapshot, patches).items()):
        before = snapshot.files[snapshot.file_numbers[path]]
        fixed = text
        for step in patches[path]:
            fixed = step.apply(fixed)
        after = parse(fixed.encode("utf-16"))
        old, new = _own_code(before, text), _own_code(after, fixed)
        grown = {name.rpartition(".")[0] for name in set(after.names) - set(before.names)}
        places += [
            f"{path}::{name}".removesuffix("::")
            for name, kind in zip(before.names, before.nodes["kind"], strict=True)
            if kind != Kind.FUNCTION and name in new and (old[name] != new[name] or name in grown)
        ]
    return tuple(places)


def _own_code(parsed: ParsedFile, text: str) -> dict[str, str]:
    return {
        name: "".join(_ASIDE.sub("", "\n".join(lines)).split())
        for name, lines in _own_lines(parsed, text).items()
    }

"""What a fix changed: the patch is applied in memory, and each function's text compared."""

from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

from grepo_indexer.errors import InputError
from grepo_indexer.graph.snapshot import Snapshot
from grepo_indexer.index import Index
from grepo_indexer.languages import Language, Role, language_for, language_of, role_of
from grepo_indexer.languages.parsed import Kind, ParsedFile
from grepo_model.request import Request, RequestWithClasses
from grepo_training.tasks.patches import FilePatch, read_patch
from grepo_training.tasks.task import Task

# `headline` labels functions outside tests. `grepo` labels functions and classes, in tests too.
PROTOCOLS = ("headline", "grepo")


def request_for(task: Task, protocol: str) -> Request:
    """It ranks what the protocol labels, and holds nothing of the task but its issue and commit."""
    if protocol == "grepo":
        return RequestWithClasses(task.problem_statement, at=task.base_commit, include_tests=True)
    return Request(task.problem_statement, at=task.base_commit)


class Edits(NamedTuple):
    """By their names before the fix, such as `pkg/io.py::Reader.read`."""

    labels: tuple[str, ...]  # What it changes or deletes.
    places: tuple[str, ...]  # The classes and modules whose own code it changes, or adds to.


def derive_edits(index: Index, snapshot: Snapshot, task: Task, protocol: str = "headline") -> Edits:
    """`snapshot` is of the base commit, with its tests for the `grepo` protocol.

    Raises InputError if a patch does not apply to it.
    """
    patches = source_patches(task, protocol)
    kinds = (Kind.FUNCTION, Kind.CLASS) if protocol == "grepo" else (Kind.FUNCTION,)
    # A fix may bring a bundle up to date beside its source.
    unread = patches.keys() & snapshot.skipped.keys()
    if unread != patches.keys():
        patches = {path: steps for path, steps in patches.items() if path not in unread}
    for path in patches:
        if path not in snapshot.file_numbers:
            problem = snapshot.skipped.get(path, "not in the base commit")
            raise InputError(f"the patch changes {path}, which is {problem}")
    sources = index.sources(snapshot, patches)
    labels: dict[str, Role] = {}
    places: dict[str, Role] = {}
    for path, steps in sorted(patches.items()):
        if path not in sources:
            raise InputError(f"the patch changes {path}, which is missing from this clone")
        number = snapshot.file_numbers[path]
        parsed, module = snapshot.files[number], int(snapshot.modules[number])
        file = _FixedFile(language_for(path), parsed, sources[path], steps)
        for found, names in ((labels, file.edited(kinds)), (places, file.places())):
            nodes = (module + parsed.positions[name] for name in names)
            found |= {snapshot.symbol(node): Role(snapshot.roles[node]) for node in nodes}
    left_out = set() if protocol == "grepo" else {Role.TEST}
    if {*labels.values(), *places.values()} - {Role.TEST, Role.VENDORED}:
        left_out.add(Role.VENDORED)  # A generated copy only follows from the real change.
    kept = ([name for name in found if found[name] not in left_out] for found in (labels, places))
    return Edits(*map(tuple, kept))


def derive_labels(
    index: Index, snapshot: Snapshot, task: Task, protocol: str = "headline"
) -> tuple[str, ...]:
    return derive_edits(index, snapshot, task, protocol).labels


def source_patches(task: Task, protocol: str = "headline") -> dict[str, list[FilePatch]]:
    """The changes to each source file that exists before the fix, and that the protocol labels.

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
        if edits and path and language_of(path) and (has_tests or role_of(path) != Role.TEST):
            patches.setdefault(path, []).append(patch)
    return patches


def main_language(task: Task) -> str | None:
    """That of most changed lines of source. TypeScript counts as JavaScript, and C++ as C."""
    lines: Counter[str] = Counter()
    with suppress(InputError):
        for path, steps in source_patches(task).items():
            signs = (sign for step in steps for hunk in step.hunks for sign, _ in hunk.lines)
            lines[language_for(path).family.name] += sum(sign != " " for sign in signs)
    return max(sorted(lines), key=lines.__getitem__, default=None)


def may_have_labels(task: Task, protocol: str) -> bool:
    """Even with no repository, a patch may show that it has none."""
    try:
        return bool(source_patches(task, protocol))
    except InputError:
        return True


class _FixedFile:
    """One file's nodes, before the patch and after it."""

    def __init__(
        self, language: Language, parsed: ParsedFile, text: str, steps: list[FilePatch]
    ) -> None:
        self._language = language
        self._kinds = dict(zip(parsed.names, parsed.nodes["kind"].tolist(), strict=True))
        self._before = _own_lines(parsed, text)
        for step in steps:
            text = step.apply(text)
        self._after = _own_lines(language.parse(text.encode(errors="replace")), text)

    def edited(self, kinds: Collection[Kind]) -> list[str]:
        """A class is edited only by a change outside its methods."""
        return [
            name
            for name, kind in self._kinds.items()
            if kind in kinds and self._before[name] != self._after.get(name)
        ]

    def places(self) -> list[str]:
        grown = {name.rpartition(".")[0] for name in self._after.keys() - self._before.keys()}
        return [
            name
            for name, kind in self._kinds.items()
            if kind != Kind.FUNCTION
            and name in self._after
            and (name in grown or self._differs_in_code(name))
        ]

    def _differs_in_code(self, name: str) -> bool:
        """Imports, comments and documentation do not count: they follow from the real change."""
        old, new = "\n".join(self._before[name]), "\n".join(self._after[name])
        return old != new and self._language.bare_code(old) != self._language.bare_code(new)


def _own_lines(parsed: ParsedFile, text: str) -> dict[str, list[str]]:
    """Each node's lines, by name. Blank lines and trailing spaces are tidying, and are left out."""
    lines: dict[str, list[str]] = {name: [] for name in parsed.names}
    for owner, line in zip(parsed.owners()[1:].tolist(), text.split("\n"), strict=False):
        if line := line.rstrip():
            lines[parsed.names[owner]].append(line)
    return lines

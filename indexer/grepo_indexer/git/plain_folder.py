"""The files of a folder for which there is no git to ask."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from grepo_indexer.git.marker import is_checkout
from grepo_indexer.languages import all_languages

_NOT_SOURCE = {"node_modules", *(name for one in all_languages() for name in one.not_source)}
# The folder of a `.gitignore`, and whether that ignores a path in it. None if it does not say.
_Rules = tuple[str, Callable[[str], bool | None]]


def holds_source(name: str) -> bool:
    """Whether to enter a folder of this name."""
    return name[0] != "." and name not in _NOT_SOURCE


def walk(root: Path) -> Iterator[str]:
    """As git lists untracked files: no ignored ones, and a repository inside as `folder/`."""
    inherited: dict[str, list[_Rules]] = {os.fspath(root): []}
    for folder, folders, files in os.walk(root):
        prefix = "".join(f"{part}/" for part in Path(folder).relative_to(root).parts)
        rules = inherited.pop(folder)
        if prefix and ".git" in (*folders, *files) and is_checkout(Path(folder)):
            folders.clear()
            yield prefix
            continue
        if ".gitignore" in files:
            rules = [(prefix, _read_rules(Path(folder, ".gitignore"))), *rules]
        entered = filter(holds_source, folders)
        folders[:] = [name for name in entered if not _is_ignored(f"{prefix}{name}/", rules)]
        inherited |= {os.path.join(folder, name): rules for name in folders}
        yield from (prefix + name for name in files if not _is_ignored(prefix + name, rules))


def _is_ignored(path: str, rules: list[_Rules]) -> bool:
    verdicts = (ignores(path.removeprefix(folder)) for folder, ignores in rules)
    return next((verdict for verdict in verdicts if verdict is not None), False)


def _read_rules(file: Path) -> Callable[[str], bool | None]:
    from pathspec import GitIgnoreSpec

    lines = []
    with suppress(OSError):
        lines = file.read_text("utf-8-sig", "surrogateescape").split("\n") if file.is_file() else []
    spec = GitIgnoreSpec([])
    for line in lines:
        with suppress(ValueError):  # Git passes over a malformed pattern too.
            spec += GitIgnoreSpec.from_lines([line])
    return lambda path: spec.check_file(path).include

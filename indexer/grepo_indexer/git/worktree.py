"""The files of a working tree: untracked ones in, ignored ones out."""

import os
import stat
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from grepo_indexer.errors import GrepoError
from grepo_indexer.git import plain_folder
from grepo_indexer.git.repository import Repository
from grepo_indexer.languages import all_languages, suffixes

# A file can change again within one tick of its timestamp, so a recent stamp proves nothing.
_SETTLED_NS = 2_000_000_000


@dataclass(frozen=True, slots=True)
class Names:
    """Paths are relative and have `/`."""

    paths: list[str]  # Sorted. Virtual environments are out, ignored or not.
    nested: list[str]  # The folders of submodules and untracked repositories, not entered.
    environments: tuple[str, ...]  # What the paths in a virtual environment start with.
    marks: list[str]  # The files that give those away.
    skipped: list[str]  # Source files that git does not look for, as in a sparse checkout.
    has_inner_rules: bool = False  # Whether repositories in a plain folder decide some of this.
    untracked: frozenset[str] = frozenset()  # Of the paths that have no language's suffix.


def list_names(repository: Repository) -> Names:
    root = repository.root
    if repository.common_dir is None:
        return _list_plain(root)
    output = repository.git("ls-files", "-z", "-t", "--stage", "--others", "--exclude-standard")
    listed, submodules, skipped, untracked, known = [], [], [], [], suffixes()
    # "? new", "H 100644 <blob> 0\tkept", "S 100644 <blob> 0\tfar", "H 160000 ..."
    for entry in os.fsdecode(output).split("\0")[:-1]:
        path = entry[2:] if entry[0] == "?" else entry.partition("\t")[2]
        if repository.within and not repository.holds(path):
            continue
        listed.append(path)
        if entry.startswith(("H 160", "S 160", "M 160")):
            submodules.append(path)
        elif entry.startswith("S 100") and path.endswith(known):
            skipped.append(path)
        elif entry[0] == "?" and not path.endswith(known):
            untracked.append(path)
    # Git still lists the files of a tracked folder whose place a link has taken.
    folders = folders_of(path for path in listed if path.endswith(known)) - {""}
    links = tuple(f"{folder}/" for folder in folders if os.path.islink(f"{root}/{folder}"))
    if links:
        listed = [path for path in listed if not path.startswith(links)]
    return replace(sift(listed, submodules, skipped), untracked=frozenset(untracked))


def _list_plain(root: Path) -> Names:
    """A folder of repositories has the files that each of them lists."""
    listed, nested, has_inner = [], [], False
    untracked: set[str] = set()
    for path in plain_folder.walk(root):
        if not path.endswith("/"):
            listed.append(path)
            continue
        has_inner = True
        try:
            inner = Repository.find(root / path)
            names = list_names(inner) if inner.root == root / path and not inner.bare else None
        except GrepoError:  # Naming it gives the cause.
            names = None
        if names is None:
            nested.append(path[:-1])
        else:
            listed += (path + name for name in (*names.paths, *names.marks))
            nested += (path + name for name in names.nested)
            untracked.update(path + name for name in names.untracked)
    return replace(sift(listed, nested), has_inner_rules=has_inner, untracked=frozenset(untracked))


def sift(
    listed: Iterable[str], submodules: Iterable[str] = (), skipped: Iterable[str] = ()
) -> Names:
    # Git's output is two sorted runs, and has a file in conflict three times.
    paths = list(dict.fromkeys(sorted(listed)))
    known = dict(item for one in all_languages() for item in one.environments.items())
    endings = ("/", *known)
    special = [path for path in paths if path.endswith(endings)]
    marks = {
        path: path.removesuffix(mark)
        for path in special
        for mark in known
        if path.endswith("/" + mark)
    }
    environments = tuple(marks.values())
    environments += tuple(start for path in special for start in known.get(path, ()))
    untracked = [path[:-1] for path in special if path[-1] == "/"]
    if untracked or environments:
        paths = [path for path in paths if path[-1] != "/" and not path.startswith(environments)]
    nested = sorted(path for path in {*untracked, *submodules} if not path.startswith(environments))
    skipped = [path for path in skipped if not path.startswith(environments)]
    return Names(paths, nested, environments, list(marks), skipped)


def folders_of(paths: Iterable[str]) -> set[str]:
    """All that lie above these files. The root is ""."""
    found: set[str] = set()
    for folder in {path.rpartition("/")[0] for path in paths}:
        while folder not in found:
            found.add(folder)
            folder = folder.rpartition("/")[0]
    return found


def stamps(root: Path, paths: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Those that are files, with what changes when they do: "" if it is too fresh to trust."""
    prefix, settled = f"{root}/", time.time_ns() - _SETTLED_NS
    for path in paths:
        try:
            status = os.lstat(prefix + path)
        except OSError:
            continue
        if stat.S_ISREG(status.st_mode):
            written, changed = status.st_mtime_ns, status.st_ctime_ns
            is_fresh = written > settled or changed > settled
            yield path, "" if is_fresh else f"{written} {changed} {status.st_size} {status.st_ino}"


def read(path: Path | str, limit: int) -> bytes | None:
    """A file's first `limit` bytes, or None if it cannot be read."""
    try:
        with open(path, "rb") as file:
            return file.read(min(limit, os.fstat(file.fileno()).st_size))
    except OSError:
        return None

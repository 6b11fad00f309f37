"""What git knows of a line of commits. Only plumbing is run, which no setting reformats."""

import hashlib
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from grepo_indexer.errors import GrepoError
from grepo_indexer.git.repository import Repository
from grepo_indexer.languages import language_of


class Step(NamedTuple):
    commit: str
    parent: str  # The one on the line. Empty for a root.


class FileEdit(NamedTuple):
    """The blobs of a source file before and after a commit."""

    path: str
    before: str | None
    after: str | None


@dataclass(frozen=True, slots=True)
class Clone:
    """How much of its history a repository holds."""

    edge: frozenset[str]  # The commits whose parents a shallow clone lacks.
    is_partial: bool
    stamp: str  # Changes when a fetch may have filled a gap.

    @classmethod
    def of(cls, repository: Repository) -> "Clone":
        assert repository.common_dir
        edge, packs = [], []
        with suppress(OSError):
            edge = (repository.common_dir / "shallow").read_text("ascii", "replace").split()
        with suppress(OSError):
            packs = sorted(os.listdir(repository.common_dir / "objects" / "pack"))
        stamp = hashlib.blake2b(os.fsencode(" ".join(edge + packs)), digest_size=8).hexdigest()
        return cls(frozenset(edge), any(name.endswith(".promisor") for name in packs), stamp)


def first_parents(
    repository: Repository, commit: str, depth: int | None, clone: Clone
) -> list[Step]:
    """Newest first. What the oldest commit of a shallow clone changed cannot be known."""
    limit = [] if depth is None else [f"--max-count={min(depth, 1 << 30)}"]
    listing = repository.git("rev-list", "--first-parent", "--parents", *limit, commit, "--")
    lines = ([*line.split(" ", 2), ""] for line in listing.decode().splitlines())
    return [Step(line[0], line[1]) for line in lines if line[0] not in clone.edge]


def read_edits(
    repository: Repository, clone: Clone, steps: Sequence[Step], paths: Sequence[str] = ()
) -> dict[str, list[FileEdit]]:
    """By commit, in these paths or all. Those whose trees a partial clone lacks are left out."""
    try:
        return _diff_trees(repository, steps, paths)
    except GrepoError:
        if not clone.is_partial:
            raise
    named = "".join(f"{commit}\n" for step in steps for commit in step if commit)
    listing = repository.git(
        "rev-list", "--no-walk", "--stdin", "--format=%T", given=named.encode()
    ).decode()
    trees = dict(zip(listing.split()[1::3], listing.split()[2::3], strict=True))
    absent = lacking(repository, trees.values())
    edits: dict[str, list[FileEdit]] = {}
    for step in steps:
        if not any(trees[commit] in absent for commit in step if commit):
            with suppress(GrepoError):
                edits |= _diff_trees(repository, [step], paths)
    return edits


def _diff_trees(
    repository: Repository, steps: Sequence[Step], paths: Sequence[str]
) -> dict[str, list[FileEdit]]:
    pairs = "".join(f"{commit} {parent}".strip() + "\n" for commit, parent in steps)
    options = ("--stdin", "-r", "-z", "--raw", "--root", "--no-renames", "--no-abbrev")
    only = ("--", *(f":(literal){path}" for path in paths))
    fields = iter(repository.git("diff-tree", *options, *only, given=pairs.encode()).split(b"\0"))
    edits: dict[str, list[FileEdit]] = {step.commit: [] for step in steps}
    commit = ""
    for field in fields:
        if not field.startswith(b":"):
            commit = field.decode()
        elif language_of(path := os.fsdecode(next(fields))):
            *modes, old, new, _ = field[1:].decode().split()
            before, after = (
                blob if mode.startswith("100") else None  # Not a symlink or a submodule.
                for mode, blob in zip(modes, (old, new), strict=True)
            )
            if before != after:
                edits[commit].append(FileEdit(path, before, after))
    return edits


def lacking(repository: Repository, objects: Iterable[str]) -> set[str]:
    """Those that a partial clone has not fetched. Asking `cat-file` for one would end it."""
    wanted = set(objects)
    options = ("--objects", "--missing=allow-any", "--ignore-missing", "--filter=tree:0", "--stdin")
    listing = repository.git("rev-list", *options, given="".join(f"{o}\n" for o in wanted).encode())
    return wanted - set(listing.decode(errors="replace").split())

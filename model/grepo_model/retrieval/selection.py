"""Which nodes a request allows as results."""

import os
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from grepo_indexer.arrays import Bools
from grepo_indexer.errors import InputError
from grepo_indexer.git.listing import Listing, why_empty
from grepo_indexer.languages import Role
from grepo_indexer.languages.parsed import Kind
from grepo_model.request import Request, RequestWithClasses
from grepo_model.retrieval.corpus import Corpus
from grepo_model.retrieval.executions import reproductions


class Eligible(NamedTuple):
    ranked: Bools  # Functions, and classes too in the GREPO benchmark.
    places: Bools  # The other classes, and modules.


class Selection:
    """A request's `under` and `exclude`."""

    def __init__(self, root: Path, request: Request) -> None:
        self.prefixes = {place: _relative(place, root) for place in request.under}
        self._excludes = _matcher(request.exclude) if request.exclude else None

    def is_under(self, path: str) -> bool:
        return not self.prefixes or f"{path}/".startswith(tuple(self.prefixes.values()))

    def allows(self, path: str) -> bool:
        return self.is_under(path) and not (self._excludes and self._excludes(path))


def eligible_nodes(corpus: Corpus, root: Path, request: Request) -> Eligible:
    snapshot, selection = corpus.snapshot, Selection(root, request)
    for place, prefix in selection.prefixes.items():
        if not any(f"{path}/".startswith(prefix) for path in snapshot.listing.blobs):
            why = _why_none(snapshot.listing, prefix) or f": give a path inside {root}"
            raise InputError(f"no source files under {place}{why}")
    allowed = np.ones(len(snapshot.paths), np.bool_)
    if request.under or request.exclude:
        allowed[:] = list(map(selection.allows, snapshot.paths))
    for path in reproductions(request.run, snapshot) if request.run else ():
        if path in snapshot.file_numbers:
            allowed[snapshot.file_numbers[path]] = False
    has_classes = isinstance(request, RequestWithClasses)
    ranked = snapshot.kinds != Kind.MODULE if has_classes else corpus.functions
    allowed = allowed[snapshot.file_of]
    if not request.include_tests:  # Test files are out already, but not tests among other code.
        allowed &= snapshot.roles != Role.TEST
    return Eligible(ranked & allowed, ~ranked & allowed)


def _why_none(listing: Listing, prefix: str) -> str:
    sparse = tuple(path for path in listing.sparse if f"{path}/".startswith(prefix))
    folders = (f"{folder}/" for folder in listing.nested)
    nested = tuple(it[:-1] for it in folders if it.startswith(prefix) or prefix.startswith(it))
    return why_empty(replace(listing, sparse=sparse, nested=nested)) if sparse or nested else ""


def _matcher(globs: Iterable[str]) -> Callable[[str], bool]:
    from pathspec import GitIgnoreSpec  # It is slow to import, and most queries have no glob.

    try:
        return GitIgnoreSpec.from_lines(glob.removeprefix("./") for glob in globs).match_file
    except ValueError as error:
        raise InputError(
            f"cannot read an exclude glob ({error}): write it as in .gitignore"
        ) from error


def _relative(place: str, root: Path) -> str:
    """`./pkg`, `pkg/` and `/home/me/project/pkg` all give `pkg/`; the root gives ""."""
    absolute = os.path.isabs(place) and "\0" not in place
    path = Path(os.path.realpath(place) if absolute else os.path.normpath(place))
    if path.is_relative_to(root):
        path = path.relative_to(root)
    return "" if path == Path() else path.as_posix() + "/"

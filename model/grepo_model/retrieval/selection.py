"""Which nodes a request allows as results."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from grepo_indexer.arrays import Bools
from grepo_indexer.errors import InputError
from grepo_indexer.git import worktree
from grepo_indexer.git.listing import Listing, why_empty
from grepo_indexer.graph.snapshot import Snapshot
from grepo_indexer.languages import Role, all_languages, language_for, language_of
from grepo_indexer.languages.common.unparsed import purpose_of, text_language, text_languages
from grepo_indexer.languages.parsed import Kind
from grepo_model.request import Request, RequestWithClasses
from grepo_model.retrieval.corpus import Corpus
from grepo_model.retrieval.executions import reproductions

_MOST_LANGUAGES = 6


class Eligible(NamedTuple):
    ranked: Bools  # Functions, and classes too in the GREPO benchmark.
    places: Bools  # The other classes, and modules.


class Selection:
    """A request's `under`, `exclude` and `language`."""

    def __init__(self, root: Path, request: Request, snapshot: Snapshot) -> None:
        self._snapshot, self.has_tests = snapshot, request.include_tests
        self.is_narrowed = bool(request.under or request.language)
        self.languages = set(map(_language_called, request.language))
        self.prefixes = {place: _relative(place, root) for place in request.under}
        self._excludes = _matcher(request.exclude) if request.exclude else None

    def is_under(self, path: str) -> bool:
        return not self.prefixes or f"{path}/".startswith(tuple(self.prefixes.values()))

    def allows(self, path: str) -> bool:
        return not self.why_not(path)

    def why_not(self, path: str) -> str:
        """With what to do about it. It is "" for a file that is allowed."""
        if not self.is_under(path):
            return "it is outside `under`: widen that, or leave it out"
        if self._excludes and self._excludes(path):
            return "`exclude` matches it: take that glob out"
        if self.languages and (language := self.language_of(path)) not in self.languages:
            return f"it is {language}: add that to `language`, or leave it out"
        return ""

    def language_of(self, path: str) -> str:
        """As a result names it."""
        if (file := self._snapshot.file_numbers.get(path)) is not None:
            return language_for(path).name_of(self._snapshot.files[file])
        return language.name if (language := language_of(path)) else text_language(path)

    def check(self, root: Path) -> None:
        """Raises if it asks for a place or for languages that the repository does not have."""
        listing = self._snapshot.listing

        def paths(prefix: str = "") -> Iterator[str]:
            others = (path for path in listing.other_paths if f"{path}/".startswith(prefix))
            yield from (path for path in listing.blobs if f"{path}/".startswith(prefix))
            yield from (path for path in others if _is_there(listing, path))

        for place, prefix in self.prefixes.items():
            if not any(paths(prefix)):
                why = _why_none(listing, prefix) or f": give a path inside {root}"
                raise InputError(f"no source files under {place}{why}")
        if self.languages and self.languages.isdisjoint(map(self.language_of, paths())):
            common = Counter(map(self.language_of, paths())).most_common(_MOST_LANGUAGES)
            raise InputError(
                f"no {' or '.join(sorted(self.languages))} files in this repository: "
                f"choose a language such as {', '.join(name for name, _ in common)}"
            )


def eligible_nodes(corpus: Corpus, root: Path, request: Request) -> Eligible:
    snapshot, selection = corpus.snapshot, Selection(root, request, corpus.snapshot)
    selection.check(root)
    allowed = np.ones(len(snapshot.paths), np.bool_)
    if selection.is_narrowed or request.exclude:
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


def _language_called(name: str) -> str:
    """`cpp`, for `cpp`, `C++` or `.cc`."""
    names = text_languages()
    for language in all_languages():
        names |= dict.fromkeys((suffix[1:].lower() for suffix in language.suffixes), language.name)
    for language in all_languages():
        names |= dict.fromkeys((language.title.lower(), language.name), language.name)
    if (found := names.get(name.strip().lower().removeprefix("."))) is None:
        raise InputError(
            f"unknown language {name[:40]!r}: give a result's `language` or a suffix, "
            "such as python, ts or sql"
        )
    return found


def _is_there(listing: Listing, path: str) -> bool:
    """Whether it is a text file, and neither a link nor outside a sparse checkout."""
    is_text = purpose_of(path) is not None
    return is_text and (listing.root is None or any(worktree.stamps(listing.root, [path])))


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

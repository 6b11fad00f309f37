"""Which of the repository's files a path from another machine may be."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from grepo_indexer.languages import Role, all_languages, language_for, role_of
from grepo_indexer.languages.stacks import Fit


class Ending(NamedTuple):
    paths: list[str]
    shared: int  # How many names, from the end.


class Origin(NamedTuple):
    """The files that a build may have made a path from. Their lines are not its lines."""

    path: str  # As it would be on the other machine.
    ending: Ending


def installed_path(path: str) -> str | None:
    """`pkg/io.py`, for a file of a package that is installed."""
    return next(filter(None, (one.installed_path(path) for one in all_languages())), None)


def standard_path(path: str) -> str | None:
    """`json/decoder.py`, for what looks like a file of the standard library."""
    return next(filter(None, (one.standard_path(path) for one in all_languages())), None)


class ReportedPaths:
    """Give it the files that are not searched too, so that none is taken for its namesake."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for path in paths:
            self._by_name[path.rpartition("/")[2].lower()].append(path)

    def __contains__(self, path: object) -> bool:
        return path in self._by_name.get(str(path).rpartition("/")[2].lower(), ())

    def ending_like(self, path: str) -> Ending:
        """The files that share the longest ending with `path`.

        A copy gives way to its original. Case does not count in a path that has a drive.
        """
        folded = str.lower if path[1:3] == ":/" else str
        wanted = folded(path).split("/")[::-1]
        shared = {}
        for ours in self._by_name.get(wanted[0].lower(), ()):
            names = folded(ours).split("/")[::-1]
            differing = (
                n for n, pair in enumerate(zip(wanted, names, strict=False)) if pair[0] != pair[1]
            )
            shared[ours] = next(differing, min(len(wanted), len(names)))
        longest = max(shared.values(), default=0)
        paths = [ours for ours, count in shared.items() if count == longest > 0]
        originals = [ours for ours in paths if role_of(ours) is not Role.VENDORED]
        return Ending(originals or paths, longest)

    def origin_of(self, path: str) -> Origin | None:
        """None if we have the file itself, unless its source is in another language."""
        best = None
        for language in all_languages():
            for source, least in language.sources_of(path).items():
                ending = self.ending_like(source)
                if ending.shared >= max(least, best.ending.shared + 1 if best else 0):
                    best = Origin(source, ending)
        if best is None:
            return None
        itself = self.ending_like(path)
        if itself.shared != best.ending.shared:
            return best if itself.shared < best.ending.shared else None
        is_compiled = language_for(best.path) is not language_for(itself.paths[0])
        return best if is_compiled or itself.paths == best.ending.paths else None

    def named_as(self, path: str) -> Ending:
        """For a path that someone wrote. One from the root means that file, and no longer one."""
        if origin := self.origin_of(path):
            path = origin.path
        paths, shared = self.ending_like(path)
        return Ending([path] if "/" in path and path in paths else paths, shared)

    def fits(self, path: str) -> dict[str, Fit]:
        """The files that a frame's path may be."""
        paths, shared = self.ending_like(path)
        return {
            ours: fit
            for ours in paths
            if (reader := language_for(ours).stack_reader())
            and (fit := reader.fit(path, ours, shared, self))
        }

"""Which of the repository's files a path from another machine may be."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterable
from enum import Enum, auto
from typing import NamedTuple

from grepo_indexer.languages.python.roles import Role, role_of

# …/site-packages/pkg/io.py
_INSTALLED = re.compile(r".*(?:site|dist)-packages/(?:[^/]*\.egg/)?(.*)")
# /usr/lib/python3.11/json/decoder.py, C:/app/python311.zip/json/decoder.py
_STANDARD = re.compile(
    r".*/(?:lib(?:64)?/(?:python|pypy)\d[\d.]*t?|lib-python/[\d.]+|python\d+\.zip)/(.*)"
)
# C:/Python311/Lib/json/decoder.py; but also /srv/shop/lib/json/decoder.py
_IN_LIB = re.compile(r".*/[Ll]ib/((\w+)(?:\.py|/.*))")
_TEST_FOLDERS = ("test", "tests", "testing")
_SOURCE_ROOTS = ("src", "lib")  # No packages, even with a stray `__init__.py`.


class Fit(Enum):
    """What it takes for a frame to be in one of our files, besides the path's ending."""

    SURE = auto()
    LIKELY = auto()  # The line that it quotes or, without one, a line number close by.
    DOUBTFUL = auto()  # The line that it quotes.


class Ending(NamedTuple):
    paths: list[str]
    shared: int  # How many names, from the end.


def installed_path(path: str) -> str | None:
    """`pkg/io.py`, for a file of a package that is installed."""
    found = _INSTALLED.match(path)
    return found[1] if found else None


def standard_path(path: str) -> str | None:
    """`json/decoder.py`, for what looks like a file of the standard library."""
    if _INSTALLED.match(path):
        return None
    if found := _STANDARD.match(path):
        return found[1]
    found = _IN_LIB.fullmatch(path)
    return found[1] if found and found[2] in sys.stdlib_module_names else None


class ReportedPaths:
    """Give it the files that are not searched too, so that none is taken for its namesake."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for path in paths:
            self._by_name[path.rpartition("/")[2].lower()].append(path)
        self.packages = {path.rpartition("/")[0] for path in self._by_name["__init__.py"]}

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

    def fits(self, path: str) -> dict[str, Fit]:
        """The files that a frame's path may be."""
        paths, shared = self.ending_like(path)
        return {ours: fit for ours in paths if (fit := self._fit(path, ours, shared))}

    def _fit(self, path: str, ours: str, shared: int) -> Fit | None:
        standard, installed = standard_path(path), installed_path(path)
        if standard and shared <= standard.count("/") + 1:
            return Fit.SURE if ours == f"Lib/{standard}" else None  # CPython's own repository.
        if installed and shared <= installed.count("/"):
            return None  # Another package's file of the same name.
        above_ours, above_theirs = ours.split("/")[:-shared], path.split("/")[:-shared]
        in_tests = bool(above_theirs) and above_theirs[-1].lower() in _TEST_FOLDERS
        if not above_ours:
            return Fit.LIKELY if in_tests and shared == 1 else Fit.SURE
        # Then ours is imported by a longer name than the ending that they share.
        in_package = "/".join(above_ours) in self.packages and above_ours[-1] not in _SOURCE_ROOTS
        if shared > 1 and not in_package:
            return Fit.SURE
        if in_tests:
            return None
        is_standard = path.partition("/")[0].removesuffix(".py") in sys.stdlib_module_names
        return Fit.DOUBTFUL if in_package and (installed or is_standard) else Fit.LIKELY

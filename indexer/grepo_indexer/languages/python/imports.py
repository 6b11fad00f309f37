"""Which file or folder an import names, from the paths alone."""

import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from posixpath import basename, dirname, join

from grepo_indexer.languages.python.roles import Role, role_of

_SOURCE_ROOTS = ("", "src", "lib")


def module_of(path: str) -> str:
    """A module is named by its path without `.py` or `/__init__.py`: `src/pkg/io`."""
    return f"/{path}".removesuffix(".py").removesuffix("/__init__")[1:]


class Imports:
    def __init__(self, paths: Sequence[str], roots: Sequence[str] = ()) -> None:
        self._given_roots = roots
        self.of_file = list(map(module_of, paths))
        # A package comes later in path order than a file of its name, and wins, as in Python.
        self.files = {module: file for file, module in enumerate(self.of_file)}
        self._folder_of = list(map(dirname, paths))
        self._found: dict[tuple[str, str], str | None] = {}
        self._packages = {dirname(path) for path in paths if path.endswith("/__init__.py")}
        self._folders = {up for folder in set(self._folder_of) for up in _ancestors(folder)}
        self._top_packages = defaultdict(list)
        for package in sorted(self._packages, key=lambda package: (package.count("/"), package)):
            if dirname(package) not in self._packages:
                self._top_packages[basename(package)].append(package)

    def submodule(self, module: str, name: str) -> str | None:
        path = f"{module}/{name}" if module else name
        return path if path in self.files or path in self._folders else None

    def find(self, dotted: str, importer: int | None) -> str | None:
        """The module that `dotted` names in the file `importer`, or from outside."""
        if importer is None:  # An issue may name anything, so these are not kept.
            return self._find(dotted, "")
        key = dotted, self._folder_of[importer]
        if key not in self._found:
            self._found[key] = self._find(*key)
        return self._found[key]

    def _find(self, dotted: str, folder: str) -> str | None:
        names = dotted.lstrip(".").split(".") if dotted.strip(".") else []
        module: str | None
        if dotted.startswith("."):
            module = folder
            for _ in range(len(dotted) - len(dotted.lstrip(".")) - 1):
                module = dirname(module)
        else:
            module = self._top_level(names.pop(0), folder) if names else None
        for name in names:
            if module is not None:
                module = self.submodule(module, name)
        return module

    def roots(self, path: str) -> list[str]:
        """What a file would need on `sys.path`, nearest first."""
        nearby = [root for root in _ancestors(dirname(path)) if root not in self._packages]
        return list(dict.fromkeys([*nearby, *self._shared_roots]))

    @cached_property
    def _shared_roots(self) -> list[str]:
        """The usual ones, and those that hold a package that is no test or example."""
        tops = (package for named in self._top_packages.values() for package in named)
        above = {dirname(top) for top in tops if role_of(f"{top}/__init__.py") is Role.SOURCE}
        usual = (*self._given_roots, *_SOURCE_ROOTS)
        return [*(root for root in usual if root in self._folders), *sorted(above)]

    def _top_level(self, name: str, folder: str) -> str | None:
        nearby = [root for root in _ancestors(folder) if root not in self._packages]
        for root in nearby:
            if join(root, name) in self.files:
                return join(root, name)
        if name in sys.stdlib_module_names:
            return None
        usual = [join(root, name) for root in _SOURCE_ROOTS]
        # The last two are namespace packages, which Python also tries last.
        found = (
            *filter(None, (self.submodule(root, name) for root in self._given_roots)),
            *(module for module in usual if module in self.files),
            *self._top_packages.get(name, ()),
            *(module for module in usual if module in self._folders),
            *(up for up in _ancestors(folder) if basename(up) == name and dirname(up) in nearby),
        )
        return found[0] if found else None


@lru_cache(maxsize=2)
def imports_of(paths: tuple[str, ...], roots: tuple[str, ...]) -> Imports:
    """A save seldom changes the paths, so the next snapshot takes over what has been found."""
    return Imports(paths, roots)


def _ancestors(folder: str) -> Iterator[str]:
    """a/b -> a/b, a, and the root."""
    while folder:
        yield folder
        folder = dirname(folder)
    yield ""

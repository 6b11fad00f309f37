"""Which file or folder an import names, from the paths alone."""

import sys
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from posixpath import basename, dirname, join

from grepo_indexer.languages import Role, role_of

_SOURCE_ROOTS = ("", "src", "lib")


class _Files:
    """Searches sorted paths, so that a query does not pay for the files that it never meets."""

    def __init__(self, paths: Sequence[str]) -> None:
        self._paths = paths
        self._files: dict[str, int | None] = {}
        self._folders: dict[str, bool] = {}

    def get(self, module: str) -> int | None:
        """A package wins over a file of its name, as in Python."""
        if module in self._files:
            return self._files[module]
        file = self._number(join(module, "__init__.py"))
        if file is None and basename(module) != "__init__":
            file = self._number(f"{module}.py")
        if file is not None:  # An issue may name anything, so the others are not kept.
            self._files[module] = file
        return file

    def __contains__(self, module: str) -> bool:
        return self.get(module) is not None

    def is_package(self, folder: str) -> bool:
        return self._number(f"{folder}/__init__.py") is not None

    def is_folder(self, folder: str) -> bool:
        """With any Python file below it."""
        paths, prefix = self._paths, join(folder, "")
        at = bisect_left(paths, prefix)
        if folder not in self._folders and at < len(paths) and paths[at].startswith(prefix):
            end = bisect_left(paths, f"{folder}0") if folder else len(paths)  # "0" follows "/".
            self._folders[folder] = any(paths[file].endswith(".py") for file in range(at, end))
        return self._folders.get(folder, False)

    def _number(self, path: str) -> int | None:
        file = bisect_left(self._paths, path)
        return file if file < len(self._paths) and self._paths[file] == path else None


class Imports:
    """`paths` are sorted, and may be in any language. A file is a position among them."""

    def __init__(self, paths: Sequence[str], roots: Sequence[str] = ()) -> None:
        self._paths, self._given_roots = paths, roots
        self.files = _Files(paths)
        self._found: dict[tuple[str, str], str | None] = {}

    def submodule(self, module: str, name: str) -> str | None:
        path = f"{module}/{name}" if module else name
        return path if path in self.files or self.files.is_folder(path) else None

    def file(self, dotted: str, importer: int) -> int | None:
        module = self.find(dotted, importer)
        return None if module is None else self.files.get(module)

    def find(self, dotted: str, importer: int | None) -> str | None:
        """The module that `dotted` names in the file `importer`, or from outside."""
        if importer is None:  # An issue may name anything, so these are not kept.
            return self._find(dotted, "")
        key = dotted, self._paths[importer].rpartition("/")[0]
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
        return list(dict.fromkeys([*self._nearby(dirname(path)), *self._shared_roots]))

    def _nearby(self, folder: str) -> list[str]:
        return [root for root in _ancestors(folder) if not self.files.is_package(root)]

    @cached_property
    def _top_packages(self) -> dict[str, list[str]]:
        """By name, the shallowest first."""
        ending = "/__init__.py"
        packages = {path[: -len(ending)] for path in self._paths if path.endswith(ending)}
        tops = (package for package in packages if package.rpartition("/")[0] not in packages)
        named = defaultdict(list)
        for package in sorted(tops, key=lambda package: (package.count("/"), package)):
            named[basename(package)].append(package)
        return named

    @cached_property
    def _shared_roots(self) -> list[str]:
        """The usual ones, and those that hold a package that is no test or example."""
        tops = (package for named in self._top_packages.values() for package in named)
        above = {dirname(top) for top in tops if role_of(f"{top}/__init__.py") is Role.SOURCE}
        usual = (*self._given_roots, *_SOURCE_ROOTS)
        return [*filter(self.files.is_folder, usual), *sorted(above)]

    def _top_level(self, name: str, folder: str) -> str | None:
        nearby = self._nearby(folder)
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
            *filter(self.files.is_folder, usual),
            *(up for up in _ancestors(folder) if basename(up) == name and dirname(up) in nearby),
        )
        return found[0] if found else None


def _ancestors(folder: str) -> Iterator[str]:
    """a/b -> a/b, a, and the root."""
    while folder:
        yield folder
        folder = dirname(folder)
    yield ""

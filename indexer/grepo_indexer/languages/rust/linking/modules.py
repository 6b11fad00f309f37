"""The tree of modules that a crate's files form, and what a path means in it."""

from collections.abc import Sequence
from functools import cached_property
from posixpath import basename, dirname, join, normpath
from typing import NamedTuple

from grepo_indexer.languages.code import Code
from grepo_indexer.languages.common.linking import Named
from grepo_indexer.languages.parsed import Kind, Scope
from grepo_indexer.languages.rust.chains import IN_MODULE, IS_MACRO
from grepo_indexer.languages.rust.linking.cargo import Packages

_DEEPEST = 8  # Imports that lead to others.
_MOST_GLOBBED = 300  # Modules.
_STANDARD = ("std", "core", "alloc")


class Module(NamedTuple):
    file: int  # Negative for all that is outside the repository.
    prefix: str = ""  # Of the names in an inline one: `tests.`


ELSEWHERE = Module(-1)
Item = Module | Named | None


class Modules:
    def __init__(self, snapshot: Code) -> None:
        self.snapshot = snapshot
        self._parents: dict[int, tuple[int, str] | None] = {}
        self._globbed: dict[Module, list[Module]] = {}
        self._items: dict[tuple[Module, str, bool, bool, int], Item] = {}

    @cached_property
    def packages(self) -> Packages:
        return Packages(self.snapshot.manifests)

    def scope(self, file: int) -> Scope:
        return self.snapshot.files[file].module_scope

    # The tree

    def around(self, file: int, name: str) -> Module:
        """The one that a definition of this qualified name is in."""
        while name := name.rpartition(".")[0]:
            if self.scope(file).bindings.get(IN_MODULE + name) == "":
                return Module(file, f"{name}.")
        return Module(file)

    def child(self, module: Module, name: str) -> Module | None:
        declared = self.scope(module.file).bindings.get(IN_MODULE + module.prefix + name)
        if declared == "":
            return Module(module.file, f"{module.prefix}{name}.")
        path = self.snapshot.paths[module.file]
        is_by_path = bool(declared and declared.startswith("./"))
        folders = [path.removesuffix(".rs"), dirname(path)]  # A root's children are beside it.
        if is_by_path and not module.prefix:
            del folders[0]
        elif declared is None and not path.endswith(("/mod.rs", "/lib.rs", "/main.rs")):
            del folders[1]
        for folder in folders:
            for file in [declared or ""] if is_by_path else [f"{name}.rs", f"{name}/mod.rs"]:
                wanted = normpath(join(folder, module.prefix.replace(".", "/"), file))
                if (found := self.snapshot.file_numbers.get(wanted, module.file)) != module.file:
                    return Module(found)
        return None

    def parent(self, file: int) -> tuple[int, str] | None:
        """The file above, and the name that it has for this one. None for a crate's root."""
        if file not in self._parents:
            self._parents[file] = self._find_parent(file)
        return self._parents[file]

    def _find_parent(self, file: int) -> tuple[int, str] | None:
        path, numbers = self.snapshot.paths[file], self.snapshot.file_numbers
        folder, _, name = path.removesuffix(".rs").removesuffix("/mod").rpartition("/")
        usual = [f"{folder}.rs", *(join(folder, f"{it}.rs") for it in ("mod", "lib", "main"))]
        found = [numbers[it] for it in usual if it in numbers and it != path]
        if declaring := [it for it in found if IN_MODULE + name in self.scope(it).bindings]:
            return declaring[0], name
        if name in ("lib", "main"):
            return None
        declared = self.packages.declared(self.packages.around(path))
        beside = [numbers[it] for it in declared if dirname(it) == folder and it in numbers]
        for other in found + beside if path not in declared else ():
            for key, value in self.scope(other).bindings.items():
                is_ours = value == name or (value[:2] == "./" and basename(value) == basename(path))
                if is_ours and key.startswith(IN_MODULE):
                    return other, key.removeprefix(IN_MODULE)
        is_root = basename(folder) in ("bin", "tests", "examples", "benches") or path in declared
        is_root = is_root and not (found and self.snapshot.paths[found[0]].endswith("/main.rs"))
        return (found[0], name) if found and not is_root else None  # A macro may declare it.

    def ancestry(self, file: int) -> tuple[int, list[str]]:
        """The crate's root, and the modules from there down to the file."""
        seen, names = {file}, list[str]()
        while (parent := self.parent(file)) and parent[0] not in seen:
            file, names = parent[0], [*parent[1].split("."), *names]
            seen.add(file)
        return file, names

    def _above(self, module: Module) -> Module | None:
        if module.prefix:
            return self.around(module.file, module.prefix[:-1])
        parent = self.parent(module.file)
        return parent and self.around(*parent)

    def _crate(self, user: int, name: str) -> Module | None:
        packages = self.packages
        folder = packages.dependency(packages.around(self.snapshot.paths[user]), name)
        root = None if folder is None else self.snapshot.file_numbers.get(packages.library(folder))
        return None if root is None else Module(root)

    # Paths. A name that `leads` to another is a module's or a type's, and never a function's.

    def path(
        self, module: Module, steps: Sequence[str], leads: bool, globs: bool = True, depth: int = 0
    ) -> Item:
        """As a `use` in the module has it. A type's member is the type itself."""
        found = self.start(module, steps[0], leads or len(steps) > 1, globs, depth)
        for count, step in enumerate(steps[1:], 2):
            if isinstance(found, Module):
                found = self.item(found, step, leads or count < len(steps), globs, depth)
        return found

    def start(
        self, module: Module, name: str, leads: bool, globs: bool = True, depth: int = 0
    ) -> Item:
        """The first name of a path."""
        if name == "crate":
            return Module(self.ancestry(module.file)[0])
        if name == "self":
            return module
        found = self.item(module, name, leads, False, depth)
        if found or not leads or name[:1].isupper():
            return found or self.item(module, name, leads, globs, depth)
        if name in _STANDARD:
            return ELSEWHERE
        if found := self._crate(module.file, name) or self.item(module, name, leads, globs, depth):
            return found
        root = self.ancestry(module.file)[0]  # Before Rust 2018, a `use` starts there.
        is_there = IN_MODULE + name in self.scope(root).bindings
        return self.child(Module(root), name) if is_there else ELSEWHERE

    def item(
        self, module: Module, name: str, leads: bool, globs: bool = True, depth: int = 0
    ) -> Item:
        if module == ELSEWHERE:
            return module
        if name == "super":
            return self._above(module)
        key = module, name, leads, globs, depth
        if key not in self._items and depth <= _DEEPEST:
            found = self._own(module, name, leads, globs, depth)
            if found is None and globs:
                found = self._by_glob(module, name, leads, depth)
            if found is None and globs and leads and name.islower():
                found = self.child(module, name)
            self._items[key] = found
        return self._items.get(key)

    def _own(self, module: Module, name: str, leads: bool, globs: bool, depth: int) -> Item:
        snapshot, qualified = self.snapshot, module.prefix + name
        bindings = self.scope(module.file).bindings
        is_module = IN_MODULE + qualified in bindings
        if is_module and leads:
            return self.child(module, name)
        node = snapshot.lookup(module.file, qualified)
        if node is not None and (
            int(snapshot.kinds[node]) == Kind.CLASS
            or not (leads or IS_MACRO in snapshot.scope(node).bindings)
        ):
            return Named(module.file, qualified)
        value = bindings.get(qualified)
        if value is None:
            return self.child(module, name) if is_module else None
        if not value.startswith("@"):
            return Named(module.file, qualified)
        steps = steps_of(value)
        if leads and steps[0] == name:  # In `use glob::glob`, the first is the crate.
            return None
        return self.path(module, steps, leads, globs, depth + 1)

    def _by_glob(self, module: Module, name: str, leads: bool, depth: int) -> Item:
        """Only what could be found there is worth opening all those files for."""
        if name in self.snapshot.named or name.isupper() or (leads and name.islower()):
            for other in self.globbed(module):
                if found := self._own(other, name, leads, True, depth + 1):
                    return found
        return None

    def globbed(self, module: Module) -> list[Module]:
        """Those whose items `use …::*` brings in, the nearest first."""
        if module not in self._globbed:
            found, sees_private = [module], {module}
            for one in found:
                for star in self.scope(one.file).stars if len(found) < _MOST_GLOBBED else ():
                    prefix, _, path = star.removeprefix("pub ").partition(":")
                    if prefix == one.prefix and (star.startswith("pub ") or one in sees_private):
                        other = self.path(one, path.split("."), leads=True, globs=False)
                        if isinstance(other, Module) and other != ELSEWHERE and other not in found:
                            found.append(other)
                            if one in sees_private and path.split(".")[-1] in ("super", "crate"):
                                sees_private.add(other)
            self._globbed[module] = found[1:]
        return self._globbed[module]


def steps_of(imported: str) -> list[str]:
    """Of a binding such as `@crate.io:read`."""
    return imported[1:].replace(":", ".").lstrip(".").split(".")

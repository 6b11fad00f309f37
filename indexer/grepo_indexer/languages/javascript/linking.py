"""A module is a file, and what it exports may come from others. Plain scripts share their names."""

from collections.abc import Iterable
from functools import cached_property
from posixpath import dirname

from grepo_indexer.languages.code import Code
from grepo_indexer.languages.common.linking import OUTSIDE, Files, Named, ScopedLinker, Value
from grepo_indexer.languages.javascript.commands import command
from grepo_indexer.languages.javascript.dialects import EXPORTED, NAMESPACE
from grepo_indexer.languages.javascript.packages import Packages, table
from grepo_indexer.languages.javascript.paths import SOURCE_SUFFIXES
from grepo_indexer.languages.language import Language
from grepo_indexer.languages.parsed import Kind, Mark

_DEEPEST = 8  # Re-exports.
_MOST_IN_BARREL = 2000  # Files.
_ENDINGS = (*SOURCE_SUFFIXES, ".vue", ".d.ts")
_HOOKS = ("beforeEach()", "beforeAll()", "before()", "setup()")
_GLOBALS = """
    Array ArrayBuffer BigInt Boolean Buffer Date Error Function Intl JSON Map Math Number Object
    Promise Proxy Reflect RegExp Set String Symbol TypeError URL WeakMap WeakSet clearInterval
    clearTimeout console document expect fetch isNaN localStorage location navigator parseFloat
    parseInt performance process require setInterval setTimeout
"""
_NODE = "node: fs/ path/ stream/ timers/ util/ dns/ readline/ assert/"


class ScriptLinker(ScopedLinker):
    BUILT_IN = frozenset(_GLOBALS.split())

    def __init__(self, snapshot: Code, language: Language) -> None:
        super().__init__(snapshot, language)
        self._imported: dict[tuple[str, str], Files | None] = {}
        self._barrels: dict[int, dict[str, int]] = {}

    @cached_property
    def _packages(self) -> Packages:
        return Packages(self.manifests())

    def _bindings(self, file: int) -> dict[str, str]:
        return self.snapshot.scope(self.module(file)).bindings

    # Modules

    def imported(self, file: int, module: str) -> Files | None:
        path = self.snapshot.paths[file]
        if (key := (dirname(path), module)) not in self._imported:
            found = (self._file_at(it) for it in self._packages.candidates(path, module))
            target = next((it for it in found if it is not None), None)
            unknown = OUTSIDE if target is None and self._is_outside(path, module) else None
            self._imported[key] = unknown if target is None else Files((target,))
        return self._imported[key]

    def _file_at(self, path: str) -> int | None:
        """TypeScript imports `io.ts` as `io.js`."""
        numbers = self.snapshot.file_numbers
        if path in numbers and path.endswith(self.suffixes):
            return numbers[path]
        stem = path.rpartition(".")[0] if path.endswith(SOURCE_SUFFIXES) else path
        bases = (stem, f"{path}/index".removeprefix("./"))
        paths = (base + ending for base in bases for ending in _ENDINGS)
        return next((numbers[it] for it in paths if it in numbers), None)

    def _is_outside(self, path: str, module: str) -> bool:
        """Otherwise it may be an alias that only a bundler's configuration knows."""
        if "/" not in module or module.startswith((".", "http", "npm:", "jsr:", *_NODE.split())):
            return True
        name = "/".join(module.split("/")[: 1 + module.startswith("@")])
        return any(
            name in table(package.get(kind))
            for _, package in self._packages.around(path)
            for kind in ("dependencies", "devDependencies", "peerDependencies")
        )

    def _barrel(self, file: int) -> dict[str, int]:
        """The file that exports each name which this one passes on by `export *`."""
        if file not in self._barrels:
            files, found = [file], dict[str, int]()
            for one in files:
                for star in self.snapshot.scope(self.module(one)).stars:
                    more = (self.imported(one, star) or OUTSIDE).numbers
                    files += [it for it in more if len(files) < _MOST_IN_BARREL and it not in files]
            for one in reversed(files[1:]):
                found |= {key: one for key in self._bindings(one) if key.startswith(EXPORTED)}
            self._barrels[file] = found
        return self._barrels[file]

    def _export(self, file: int, name: str, depth: int) -> Value:
        key = EXPORTED + name
        if key not in self._bindings(file):
            file = self._barrel(file).get(key, file) if name != "default" else file
        value = self._bindings(file).get(key)
        if not value or depth > _DEEPEST:
            return None
        if value.startswith("@"):
            return self.bound(self.module(file), key, value, depth)
        if self.snapshot.lookup(file, value) is not None:
            return Named(file, value)
        return self.resolve(self.module(file), value, depth) or Named(file, value)

    def exported(self, files: Files, name: str, depth: int) -> Value:
        """CommonJS's one export is the default, and a module without a default stands for it."""
        (file,) = files.numbers
        if found := self._export(file, name, depth + 1):
            return found
        if name == "default":
            return files
        whole = self._export(file, "default", depth + 1)
        if isinstance(whole, Named) and (found := self.member(whole, name, depth + 1)):
            return found
        return Named(file, name) if self.snapshot.lookup(file, name) is not None else None

    def bound(self, node: int, name: str, value: str, depth: int) -> Value:
        if not value.startswith("@"):
            return super().bound(node, name, value, depth)
        file = int(self.snapshot.file_of[node])
        module, _, member = value[1:].rpartition(":")
        files = self.imported(file, module)
        if files is None:
            return super().by_name(file, name if member in ("", "default") else member)
        return self.follow(files, filter(None, member.split(".")), depth)

    def _called(self, value: Value, depth: int) -> Value:
        """Calling what `require` gives enters the module's one export."""
        if isinstance(value, Files) and value.numbers:
            return self.exported(value, "default", depth)
        return value

    # Names

    def follow(self, value: Value, steps: Iterable[str], depth: int) -> Value:
        for step in steps:
            if step != "prototype":
                value = self._called(value, depth) if step == "()" else value
                value = super().follow(value, [step], depth)
        return value

    def first(self, node: int, name: str, depth: int) -> Value:
        """What a suite or a namespace defines is seen inside it. A class's members are not."""
        snapshot, file = self.snapshot, int(self.snapshot.file_of[node])
        bound = snapshot.scope(node).bindings.get(name)
        if int(snapshot.kinds[node]) == Kind.CLASS or bound == name:
            bound = None
        if bound is not None or name in (*self.RECEIVERS, *self.PARENTS):
            return super().first(node, name, depth)
        outer = snapshot.names[node]
        while outer := outer.rpartition(".")[0]:
            is_there = snapshot.lookup(file, f"{outer}.{name}") is not None
            if is_there and self._is_scope(file, outer, node):
                return Named(file, f"{outer}.{name}")
        if name in ("exports", "module") and name not in self._bindings(file):
            return Files((file,)) if name == "exports" else None
        return super().first(self.module(file), name, depth)

    def _is_scope(self, file: int, prefix: str, node: int) -> bool:
        """Whether the start of a node's name is a namespace or a suite, and no class or object."""
        traits = self.snapshot.files[file].nodes["traits"][node - self.module(file)]
        is_suite = traits & Mark.TEST_CODE and self.snapshot.lookup(file, prefix) is None
        return bool(is_suite) or NAMESPACE + prefix in self._bindings(file)

    def of_file(self, file: int, name: str, depth: int) -> Value:
        """`export *` gives a module itself no names."""
        is_own = name in self._bindings(file) or self.snapshot.lookup(file, name) is not None
        return super().of_file(file, name, depth) if is_own else None

    def by_name(self, file: int | None, name: str) -> Value:
        """Only what a plain script defines is global."""
        if name in self.BUILT_IN:
            return OUTSIDE
        found = super().by_name(file, name)
        if isinstance(found, Named):
            bindings = self._bindings(found.file).items()
            is_module = any(key.startswith(EXPORTED) or it[:1] == "@" for key, it in bindings)
            return None if is_module else found
        # An object that several scripts add to, as `Shop.total = function` does, is no node.
        return Named(file, name) if file is not None and name[:1].isupper() else None

    def receiver(self, node: int) -> Named | None:
        """Before classes, a constructor was a function with a capital."""
        snapshot = self.snapshot
        if snapshot.own_name(node)[:1].isupper() and not snapshot.is_method(node):
            return self.named(node, True)
        name = snapshot.names[node]
        return super().receiver(node) or (Named(int(snapshot.file_of[node]), "") if name else None)

    def own_member(self, owner: Named, name: str) -> Named | None:
        """In a Vue component or an exported object, `this` has all that stands beside it."""
        if owner.name not in ("", "methods", "computed", "watch"):
            return super().own_member(owner, name)
        wanted = (f"methods.{name}", f"computed.{name}", name)
        found = (it for it in wanted if self.snapshot.lookup(owner.file, it) is not None)
        return next((Named(owner.file, it) for it in found), None)

    def may_hold_members(self, owner: Named, file: int) -> bool:
        """Another file may add to a prototype that it imports, or to a global."""
        head = owner.name.partition(".")[0]
        if self.snapshot.lookup(file, head) is not None:
            return False
        if (value := self._bindings(file).get(head)) is None:
            return head[:1].isupper()
        if not value.startswith("@"):
            return False
        target = self.imported(file, value[1:].rpartition(":")[0])
        return bool(target and target.numbers) and (
            target == Files((owner.file,)) or self.snapshot.lookup(owner.file, head) is None
        )

    def node_of(self, value: Value) -> int | None:
        return super().node_of(value) if isinstance(value, Named) and value.name else None

    def targets(self, node: int, callee: str) -> list[int] | None:
        """`read.call(this)` enters `read`."""
        value = self.resolve(node, callee)
        if isinstance(value, Files) and value.numbers:
            found = self.node_of(self._called(value, 0))
            return [] if found is None else self._entered(found)
        if value is None and callee.endswith((".call", ".apply", ".bind")):
            return super().targets(node, callee.rpartition(".")[0]) or None
        return super().targets(node, callee)

    def bases(self, node: int) -> list[int]:
        if node not in self._bases:
            self._bases[node] = []  # A base may be spelled through the class itself.
            module = self.module(int(self.snapshot.file_of[node]))
            found = [
                self.node_of(
                    self._enclosing(node, base) or self._called(self.resolve(module, base), 0)
                )
                for base in self.snapshot.scope(node).bases
            ]
            self._bases[node] = [base for base in found if base is not None and base != node]
        return self._bases[node]

    # Tests

    def before(self, test: int) -> list[int]:
        file, suites = int(self.snapshot.file_of[test]), self.snapshot.names[test].split(".")[:-1]
        names = (".".join([*suites[:end], it]) for end in range(len(suites) + 1) for it in _HOOKS)
        return [node for name in names if (node := self.snapshot.lookup(file, name)) is not None]

    def command(self, test: int) -> str:
        snapshot = self.snapshot
        bound = self._bindings(int(snapshot.file_of[test])).values()
        imports = {value[1:].rpartition(":")[0] for value in bound if value.startswith("@")}
        titles = (
            snapshot.names[test].split(".") if int(snapshot.kinds[test]) == Kind.FUNCTION else []
        )
        return command(self._packages, snapshot.path(test), titles, imports)

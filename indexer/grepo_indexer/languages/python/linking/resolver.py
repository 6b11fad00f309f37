"""The fast resolver: what a name means, by scopes, imports, re-exports, `self` and bases."""

import weakref
from collections.abc import Callable, Iterable
from enum import Enum, auto
from functools import cache, cached_property
from typing import TYPE_CHECKING, NamedTuple

from grepo_indexer.languages.code import Code
from grepo_indexer.languages.linker import Linker, Snippet, Uses, Variable
from grepo_indexer.languages.parsed import Kind, ParsedFile, Trait
from grepo_indexer.languages.python import LANGUAGE
from grepo_indexer.languages.python.linking.exports import export_rule, listed_terms
from grepo_indexer.languages.python.linking.imports import Imports
from grepo_indexer.languages.python.linking.memo import Memo
from grepo_indexer.languages.python.paths import module_of

if TYPE_CHECKING:
    from grepo_indexer.languages.python.linking.testing import Tests


class ValueKind(Enum):
    MODULE = auto()
    FUNCTION = auto()
    CLASS = auto()
    INSTANCE = auto()
    SUPER = auto()
    EXTERNAL = auto()  # Imported from outside the snapshot.


class Value(NamedTuple):
    kind: ValueKind
    node: int = -1
    module: str = ""


_EXTERNAL = Value(ValueKind.EXTERNAL)


class Resolver(Linker):
    IS_LOCAL = True

    def __init__(self, snapshot: Code) -> None:
        super().__init__(snapshot, LANGUAGE)
        self.imports = Imports(snapshot.paths, snapshot.listing.source_roots)
        # Views give plain integers, and copy nothing.
        self._kinds, self._parents = snapshot.kinds.data, snapshot.parents.data
        self._file_of, self._modules = snapshot.file_of.data, snapshot.modules.data
        self.forget()

    def forget(self) -> None:
        super().forget()
        self._file: Callable[[int], ParsedFile] = cache(self.snapshot.files.__getitem__)
        self._exports: dict[int, Callable[[str], bool]] = {}
        self._stars: dict[int, list[int]] = {}
        self._memo = Memo()

    def interface(self, file: int) -> list[object]:
        return [*super().interface(file), listed_terms(self.snapshot.files[file])]

    def reads(self, node: int) -> list[int]:
        reads: list[int] = []
        for read in self.snapshot.scope(node).reads:
            first, *names = read.split(".")
            value = self._name(node, first)
            for name in names:
                if value is None:
                    break
                value = self.attribute(self.got(value), name)
                if value is not None and value.kind is ValueKind.FUNCTION:
                    reads.append(value.node)
            if value is not None and value.kind in (ValueKind.FUNCTION, ValueKind.CLASS):
                reads.append(value.node)
        return reads

    def targets(self, node: int, callee: str) -> list[int] | None:
        value = self.evaluate(node, callee)
        return None if value is None else self.called(value)

    def hints(self, target: int) -> list[int]:
        """The nodes that may use one without spelling any name for it. Only Jedi finds such."""
        return []

    def called(self, value: Value) -> list[int]:
        """The nodes that calling a value enters."""
        if value.kind is ValueKind.FUNCTION:
            return [value.node]
        by_kind = {ValueKind.CLASS: LANGUAGE.constructors, ValueKind.INSTANCE: ("__call__",)}
        names = by_kind.get(value.kind, ())
        methods = (self.attribute(value, name) for name in names)
        entered = [
            method.node for method in methods if method and method.kind is ValueKind.FUNCTION
        ]
        return [value.node, *entered] if value.kind is ValueKind.CLASS else entered

    def bases(self, node: int) -> list[int]:
        found = (self.base(node, base) for base in self.snapshot.scope(node).bases)
        return [
            base.node
            for base in found
            if base and base.kind is ValueKind.CLASS and base.node != node
        ]

    def lineage(self, node: int) -> tuple[int, ...]:
        """A class and its ancestors, each before its own bases."""

        def linearize() -> tuple[int, ...]:
            inherited = [up for base in self.bases(node) for up in self.lineage(base) if up != node]
            return node, *reversed(dict.fromkeys(reversed(inherited)))

        return self._memo.answer((node, "@lineage"), linearize, (node,))

    def overridden(self, node: int) -> int | None:
        if self._kinds[self._parents[node]] != Kind.CLASS:
            return None
        name = self.snapshot.own_name(node)
        value = self.attribute(Value(ValueKind.SUPER, self._parents[node]), name)
        return value.node if value and value.kind is ValueKind.FUNCTION else None

    def method(self, owner: int, name: str) -> int | None:
        value = self.attribute(Value(ValueKind.CLASS, owner), name)
        return value.node if value and value.kind is ValueKind.FUNCTION else None

    def suspects(self, node: int) -> Iterable[int]:
        from grepo_indexer.languages.python.linking.users import Search

        return Search(self, node).suspects()

    def variables(self, name: str) -> dict[Variable, list[tuple[int, ...]]]:
        from grepo_indexer.languages.python.linking.variables import named

        return named(self.snapshot, name)

    def uses(self, variable: Variable) -> Uses:
        from grepo_indexer.languages.python.linking.variables import uses

        return uses(self, variable)

    def snippet(self, code: str) -> Snippet:
        from grepo_indexer.languages.python.linking.snippets import read_snippet

        return read_snippet(self, code)

    @cached_property
    def _tests(self) -> "Tests":
        from grepo_indexer.languages.python.linking.testing import Tests

        return Tests(weakref.proxy(self))  # A cycle would keep a replaced snapshot mapped.

    def before(self, test: int) -> list[int]:
        return self._tests.before(test)

    def is_collected(self, test: int) -> bool:
        return self._tests.is_collected(test)

    def command(self, test: int) -> str:
        return self._tests.command(test)

    def evaluate(self, node: int, chain: str) -> Value | None:
        """The value of a chain such as `self.reader().read` inside a node."""
        if chain.startswith("super()") and self._kinds[self._parents[node]] == Kind.CLASS:
            return self.follow(Value(ValueKind.SUPER, self._parents[node]), chain[7:])
        first = chain.partition(".")[0].partition("(")[0]
        return self.follow(self._name(node, first), chain[len(first) :])

    def follow(self, value: Value | None, steps: str) -> Value | None:
        """Applies steps such as `().read` to a value."""
        for step in steps.replace("()", ".()").split(".")[1:]:
            if value is None:
                break
            value = self._result(value) if step == "()" else self.attribute(self.got(value), step)
        return value

    def attribute(self, value: Value | None, name: str) -> Value | None:
        if value is None or value.kind is ValueKind.FUNCTION:
            return None
        if value.kind is ValueKind.EXTERNAL:
            return value
        if value.kind is ValueKind.MODULE:
            file = self.imports.files.get(value.module)
            found = None if file is None else self._global(file, name)
            return found or self._submodule(value.module, name)
        if name == "__class__":
            return Value(ValueKind.CLASS, value.node)
        for owner in self.lineage(value.node)[value.kind is ValueKind.SUPER :]:
            if found := self._local(owner, name):
                return found
        return None

    def module(self, dotted: str, importer: int | None = None) -> Value | None:
        module = self.imports.find(dotted, importer)
        return None if module is None else Value(ValueKind.MODULE, module=module)

    def value_of(self, node: int) -> Value:
        return Value(
            ValueKind.CLASS if self._kinds[node] == Kind.CLASS else ValueKind.FUNCTION, node
        )

    def base(self, node: int, base: str) -> Value | None:
        around = self._parents[node]
        if base != self.snapshot.own_name(node):
            return self.evaluate(around, base)
        # In `class Reader(Reader)`, the base is what the name meant before.
        if self._kinds[around] != Kind.MODULE:
            return self._global(self._file_of[node], base)
        return self.bound(around, base)

    def _submodule(self, module: str, name: str) -> Value | None:
        found = self.imports.submodule(module, name)
        return None if found is None else Value(ValueKind.MODULE, module=found)

    def got(self, value: Value) -> Value | None:
        """What reading a value gives: for a property, its result."""
        if value.kind is not ValueKind.FUNCTION:
            return value
        file = self._file_of[value.node]
        traits = self._file(file).nodes["traits"][value.node - self._modules[file]]
        return self._result(value) if traits & Trait.PROPERTY.value else value

    def _result(self, value: Value) -> Value | None:
        if value.kind is ValueKind.CLASS:
            return Value(ValueKind.INSTANCE, value.node)
        if value.kind is not ValueKind.FUNCTION:
            return None
        returns = self.snapshot.scope(value.node).returns
        return self._memo.answer(
            (value.node, "@result"), lambda: self.evaluate(value.node, returns), None
        )

    def _name(self, node: int, name: str) -> Value | None:
        if self._kinds[node] != Kind.MODULE:
            found = self._local(node, name)
            shadowed = (
                self._kinds[node] == Kind.FUNCTION and name in self.snapshot.scope(node).bindings
            )
            if found or shadowed:
                return found
        return self._global(self._file_of[node], name)

    def _global(self, file: int, name: str) -> Value | None:
        for source in self.star_sources(file, name):
            if found := self._local(self._modules[source], name):
                return found
        return None

    def star_sources(self, file: int, name: str) -> list[int]:
        """A file, and those that `import *` may take a name from, nearest and latest first."""
        if file not in self._stars:
            sources = [file]
            for source in sources:
                for star in reversed(self._file(source).scopes[0].stars):
                    found = self.imports.file(star, source)
                    if found is not None and found not in sources:
                        sources.append(found)
            self._stars[file] = sources
        own, *others = self._stars[file]
        return [own, *(other for other in others if self._may_export(other, name))]

    def _may_export(self, file: int, name: str) -> bool:
        if file not in self._exports:
            self._exports[file] = export_rule(self._file(file))
        return self._exports[file](name)

    def _local(self, node: int, name: str) -> Value | None:
        """What a node itself defines or binds under a name."""
        file = self._file_of[node]
        parsed, module = self._file(file), self._modules[file]
        owner = parsed.names[node - module]
        if name and (defined := parsed.positions.get(f"{owner}.{name}" if owner else name)):
            return self.value_of(module + defined)
        return self.bound(node, name)

    def bound(self, node: int, name: str) -> Value | None:
        """What a node assigns to a name, or imports under it."""
        file = self._file_of[node]
        bound = self._file(file).scopes[node - self._modules[file]].bindings.get(name)
        if not bound:
            return None
        return self._memo.answer((node, name), lambda: self._meaning(node, name, bound), None)

    def _meaning(self, node: int, name: str, bound: str) -> Value | None:
        file = self._file_of[node]
        if bound[0] != "@":
            return self.evaluate(node, bound)
        if bound in ("@self", "@class"):
            return Value(
                ValueKind.INSTANCE if bound == "@self" else ValueKind.CLASS, self._parents[node]
            )
        dotted, is_import, imported = bound[1:].partition(":")
        if not is_import:
            return self._local(self._modules[file] + int(dotted), "." + name)
        module = self.module(dotted, file)
        if module is None or not imported:
            return module or _EXTERNAL
        if module.module == module_of(
            self.snapshot.paths[file]
        ):  # `from . import io`, in a package
            return self._submodule(module.module, imported)
        return self.attribute(module, imported)

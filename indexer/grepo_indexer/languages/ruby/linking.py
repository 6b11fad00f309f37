"""Ruby has one namespace: a constant is looked up outwards, and any file may reopen a class."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from posixpath import dirname, normpath

from grepo_indexer.languages import Role, role_of
from grepo_indexer.languages.code import Code
from grepo_indexer.languages.common.linking import OUTSIDE, Files, Named, ScopedLinker, Value
from grepo_indexer.languages.language import Language
from grepo_indexer.languages.parsed import Kind

_DEEPEST = 6  # Bindings that lead to others.
_MOST_OPENINGS = 12  # A module that more files open is a namespace.
_OF_EVERY_CLASS = ("name", "to_s", "inspect", "hash", "class", "send", "instance_methods")
_KERNEL = "puts print p pp warn format sprintf loop lambda proc sleep open system exit fail catch"
# A file that adds a method to one of these is not what `String.new` enters.
_CORE = """
    Object Kernel Module Class String Symbol Array Hash Range Regexp Integer Float Numeric Time
    Struct Proc Thread IO File Dir Exception StandardError NilClass TrueClass FalseClass
"""
_STEP = re.compile(r"\(\)|[^.(]+")


def outwards(name: str, joint: str = ".") -> Iterator[str]:
    """`Shop.Cart.`, `Shop.` and ``, for `Shop.Cart`."""
    while name:
        yield name + joint
        name = name.rpartition(joint)[0]
    yield ""


class RubyLinker(ScopedLinker):
    RECEIVERS, PARENTS = ("self",), ()
    SEES_MEMBERS = True
    BUILT_IN = frozenset([*_KERNEL.split(), *_CORE.split()])

    def __init__(self, snapshot: Code, language: Language) -> None:
        super().__init__(snapshot, language)
        self._by_own_name: dict[str, dict[str, list[int]]] = {}
        self._ancestors: dict[int, list[int]] = {}

    def imported(self, file: int, module: str) -> Files:
        """`require` looks in the `lib` of the file's own gem, and then in the root's."""
        snapshot, wanted = self.snapshot, module.removesuffix(".rb") + ".rb"
        folder = dirname(snapshot.paths[file])
        if module.startswith("./"):
            paths = [normpath(f"./{folder}/{wanted}")]
        else:
            paths = [f"{it}{root}{wanted}" for it in outwards(folder, "/") for root in ("lib/", "")]
        return Files(
            tuple(snapshot.file_numbers[it] for it in paths if it in snapshot.file_numbers)
        )

    def openings(self, file: int | None, name: str) -> list[int]:
        """All of a qualified name that a file may mean, the likeliest first."""
        snapshot, own = self.snapshot, name.rpartition(".")[2]
        if own not in self._by_own_name:
            self._by_own_name[own] = defaultdict(list)
            for node in self.ours(snapshot.named.get(own, ())):
                self._by_own_name[own][snapshot.names[node]].append(node)
        found = self._by_own_name[own].get(name, [])
        if not found or not self.is_in_tests(file):
            found = [it for it in found if not self.is_in_tests(int(snapshot.file_of[it]))]
        if len(found) < 2:
            return found
        home, required = f"/{own.lower()}.rb", self.required(file)

        def distance(node: int) -> tuple[bool, ...]:
            there = int(snapshot.file_of[node])
            is_home = own[0].isupper() and f"/{snapshot.path(node)}".replace("_", "").endswith(home)
            return not is_home, there != file, there not in required, self.is_in_tests(there)

        return sorted(found, key=distance)

    def required(self, file: int | None) -> set[int]:
        if file is None:
            return set()
        modules = self.snapshot.scope(self.module(file)).stars
        return {it for module in modules for it in self.imported(file, module).numbers}

    def is_in_tests(self, file: int | None) -> bool:
        return file is not None and role_of(self.snapshot.paths[file]) is Role.TEST

    def own_member(self, owner: Named, name: str) -> Named | None:
        found = self.openings(owner.file, f"{owner.name}.{name}".removeprefix("."))
        return self.named(found[0]) if found else None

    def by_name(self, file: int | None, name: str) -> Value:
        """A method outside any class. Scripts often have namesakes, so it takes a `require`."""
        found = self.openings(file, name)
        if len(found) > 1 or name in self.BUILT_IN:
            seen = {file, *self.required(file)}
            found = [it for it in found if int(self.snapshot.file_of[it]) in seen]
        return self.named(found[0]) if found else None

    def owner(self, node: int) -> int | None:
        snapshot = self.snapshot
        if snapshot.kinds[parent := int(snapshot.parents[node])] == Kind.CLASS:
            return parent
        file, name = int(snapshot.file_of[node]), snapshot.names[node].rpartition(".")[0]
        found = self.openings(file, name) if name and not self.is_in_tests(file) else []
        return found[0] if found and snapshot.kinds[found[0]] == Kind.CLASS else None

    def bases(self, node: int) -> list[int]:
        """With those that other files add. What includes a module gets its `ClassMethods` too."""
        snapshot = self.snapshot
        if node not in self._ancestors and int(snapshot.kinds[node]) == Kind.CLASS:
            self._ancestors[node] = []  # A base may be spelled through the class itself.
            this = self.named(node)
            found = [
                self._base(opening, chain)
                for opening in self._reopened(node)
                for chain in snapshot.scope(opening).bases
            ]
            found.append(self.node_of(self.own_member(this, "ClassMethods")))
            others = (it for it in found if it is not None and snapshot.names[it] != this.name)
            self._ancestors[node] = list(dict.fromkeys(others))
        return self._ancestors.get(node, [])

    def _reopened(self, node: int) -> list[int]:
        """Tests reuse names such as `App`, and reopen nothing."""
        file, name, _ = self.named(node)
        others = [] if self.is_in_tests(file) else self.openings(file, name)
        return list(dict.fromkeys([node, *others[: 1 if len(others) > _MOST_OPENINGS else None]]))

    def _base(self, node: int, chain: str) -> int | None:
        """By nesting alone, since what a class inherits depends on it."""
        file, name, _ = self.named(node)
        prefixes = [""] if chain.startswith("Object.") else outwards(name)
        for wanted in (prefix + chain.removeprefix("Object.") for prefix in prefixes):
            if wanted != name and (found := self.openings(file, wanted)):
                return found[0] if self.snapshot.kinds[found[0]] == Kind.CLASS else None
        return None

    def resolve(self, node: int, chain: str, depth: int = 0) -> Value:
        steps = _STEP.findall(chain)
        if depth > _DEEPEST or not steps or steps[0] == "?":
            return None
        if steps[0] == "Object" and steps[1:] and steps[1][0].isupper():
            value = self._constant(int(self.snapshot.file_of[node]), steps[1], depth) or OUTSIDE
            return self.follow(value, steps[2:], depth)
        if steps[0] == "self" and steps[1:] and steps[1] != "class":
            return self.follow(self.sent_to_self(node, steps[1], depth), steps[2:], depth)
        return self.follow(self.first(node, steps[0], depth), steps[1:], depth)

    def first(self, node: int, name: str, depth: int) -> Value:
        snapshot = self.snapshot
        if name == "self":
            return self.receiver(node)
        if not name[0].isupper():
            local = snapshot.scope(node).bindings.get(name)
            if local is None:
                return self.sent_to_self(node, name, depth)
            return self.bound(node, name, local, depth) if local else None
        file = int(snapshot.file_of[node])
        for prefix in list(outwards(snapshot.names[node]))[:-1]:
            if found := self._constant(file, prefix + name, depth):
                return found
        receiver = self.receiver(node)
        inherited = self.member(receiver, name, depth) if receiver else None
        return inherited or self._constant(file, name, depth) or OUTSIDE

    def _constant(self, file: int, name: str, depth: int) -> Value:
        if found := self.openings(file, name):
            return self.named(found[0])
        owner, _, own = name.rpartition(".")
        holders = self.openings(file, owner)[:1] if owner else [self.module(file)]
        if (here := self.snapshot.lookup(file, owner)) is not None:
            holders = [here, *holders]
        return self._variable(holders, own, depth)

    def sent_to_self(self, node: int, name: str, depth: int) -> Value:
        receiver = self.receiver(node)
        found = self.member(receiver, name, depth) if receiver else None
        return found or self.by_name(int(self.snapshot.file_of[node]), name)

    def follow(self, value: Value, steps: Iterable[str], depth: int) -> Value:
        """Whatever leads up to a dot has been called."""
        for step in steps:
            node = self.node_of(value)
            if node is not None and int(self.snapshot.kinds[node]) == Kind.FUNCTION:
                value = self.resolve(node, self.snapshot.scope(node).returns, depth + 1)
            if not isinstance(value, Named):
                break
            if step == "()":
                value = None if value.is_instance else value._replace(is_instance=True)
            elif step == "class" and value.is_instance:
                value = value._replace(is_instance=False)
            elif step in _OF_EVERY_CLASS and not value.is_instance:
                value = OUTSIDE
            else:
                value = self.member(value, step, depth)
        return value

    def member(self, owner: Named, name: str, depth: int) -> Value:
        """A method comes before an instance variable of its name."""
        if (node := self.node_of(owner)) is None:
            return self.own_member(owner, name)
        lineage = self.lineage(node)
        for ancestor in lineage:
            if found := self.own_member(self.named(ancestor), name):
                return found
        return self._variable((it for one in lineage for it in self._reopened(one)), name, depth)

    def _variable(self, holders: Iterable[int], name: str, depth: int) -> Value:
        """An attribute, a constant or an alias."""
        for holder in holders:
            if int(self.snapshot.kinds[holder]) == Kind.FUNCTION:
                continue
            if (chain := self.snapshot.scope(holder).bindings.get(name)) is not None:
                file, owner, _ = self.named(holder)
                value = self.resolve(holder, chain, depth + 1)
                return value or Named(file, f"{owner}.{name}".removeprefix("."))
        return None

    def targets(self, node: int, callee: str) -> list[int] | None:
        receiver, _, name = callee.rpartition(".")
        if receiver == "super":
            found = self.overridden(node) if name == self.snapshot.own_name(node) else None
            return [] if found is None else [found]
        value = self._unless_core(self.resolve(node, callee))
        if (found := self.node_of(value)) is not None and isinstance(value, Named):
            return [] if value.is_instance else self._entered(found)
        is_known = value or name == "initialize" or (receiver == "self" and name in self.BUILT_IN)
        return [] if is_known or value == OUTSIDE else None

    def _unless_core(self, value: Value) -> Value:
        is_core = (
            isinstance(value, Named) and value.name in self.BUILT_IN and value.name[0].isupper()
        )
        return OUTSIDE if is_core else value

    def reads(self, node: int) -> list[int]:
        """Constants. Any other name is a call or a variable."""
        known, chains = self.snapshot.named, self.snapshot.scope(node).reads
        constants = (it for it in chains if it[0].isupper() and it.rpartition(".")[2] in known)
        values = (self._unless_core(self.resolve(node, it)) for it in constants)
        nodes = (self.node_of(it) for it in values if isinstance(it, Named) and not it.is_instance)
        return [it for it in nodes if it is not None]

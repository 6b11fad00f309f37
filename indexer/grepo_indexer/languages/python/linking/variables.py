"""Module-level names and attributes: where each is assigned, and who reads it.

They are not nodes. A property is one, but it is read as an attribute is.
"""

from collections.abc import Iterator

from grepo_indexer.languages.code import Code
from grepo_indexer.languages.linker import Uses, Variable
from grepo_indexer.languages.parsed import Kind
from grepo_indexer.languages.python.linking.resolver import Resolver, ValueKind

_RECEIVERS = ("@self", "@class")


def named(snapshot: Code, name: str) -> dict[Variable, list[tuple[int, ...]]]:
    """The variables of one name, with the lines on which their own module or class assigns them."""
    found: dict[Variable, list[tuple[int, ...]]] = {}
    for node in snapshot.spelling(name):
        if not snapshot.path(node).endswith(".py"):
            continue
        for target, spans in snapshot.access(node).assigns.items():
            receiver, _, assigned = target.rpartition(".")
            if assigned == name and (owner := _owner(snapshot, node, receiver)) is not None:
                found.setdefault(Variable(owner, name), []).extend(map(tuple, spans))
    return {variable: sorted(set(spans)) for variable, spans in found.items()}


def _owner(snapshot: Code, node: int, receiver: str) -> int | None:
    if receiver:
        is_own = snapshot.scope(node).bindings.get(receiver) in _RECEIVERS
        return int(snapshot.parents[node]) if is_own else None
    if snapshot.kinds[node] == Kind.FUNCTION:  # It has declared the name `global`.
        return int(snapshot.modules[snapshot.file_of[node]])
    return node


def uses(resolver: Resolver, variable: Variable) -> Uses:
    return _Search(resolver, variable).uses()


class _Search:
    def __init__(self, resolver: Resolver, variable: Variable) -> None:
        self._resolver, self._snapshot, self._variable = resolver, resolver.snapshot, variable
        self._is_attribute = self._snapshot.kinds[variable.owner] == Kind.CLASS
        self._names = [variable.name]  # And those that it is imported under.

    def uses(self) -> Uses:
        snapshot = self._snapshot
        nodes: set[int] = set()
        for name in self._names:
            for node in self._resolver.sweep(self._resolver.ours(snapshot.spelling(name))):
                nodes.add(node)
                self._names += [
                    alias
                    for alias, bound in snapshot.scope(node).bindings.items()
                    if bound.endswith(f":{name}")
                    and alias not in self._names
                    and self._is_imported(node, alias, set())
                ]
        found = Uses([], [], [])
        for node in self._resolver.sweep(sorted(nodes)):
            reads = {self._means(node, chain) for chain in self._read_chains(node)}
            if True in reads:
                found.readers.append(node)
            elif None in reads and self._is_attribute:
                found.possible_readers.append(node)
            if any(self._means(node, target) for target in snapshot.access(node).assigns):
                found.writers.append(node)
        return found

    def _read_chains(self, node: int) -> Iterator[str]:
        """`a.b.c = d.e()` reads `a`, `a.b`, `d` and `d.e`."""
        access = self._snapshot.access(node)
        receivers = (target.rpartition(".")[0] for target in access.assigns)
        for chain in (*access.loads, *self._snapshot.scope(node).calls, *receivers):
            while "." in chain:
                yield chain.rstrip("()")
                chain = chain.rpartition(".")[0]
        yield from (chain for chain in access.loads if "." not in chain)

    def _means(self, node: int, chain: str) -> bool | None:
        """Whether a chain ends in the variable; None if its receiver is unknown."""
        resolver, snapshot = self._resolver, self._snapshot
        receiver, _, name = chain.rpartition(".")
        if name not in self._names:
            return False
        if not receiver:
            return self._is_bare_name(node, name)
        value = resolver.evaluate(node, receiver)
        value = value and resolver.got(value)
        if value is None:
            return None
        if value.kind is ValueKind.MODULE:
            return self._is_global(resolver.imports.files.get(value.module), name, set())
        if not self._is_attribute or value.kind in (ValueKind.FUNCTION, ValueKind.EXTERNAL):
            return False
        owner = self._variable.owner
        for ancestor in resolver.lineage(value.node)[value.kind is ValueKind.SUPER :]:
            if ancestor == owner:
                return True
            if self._declares(ancestor, name):
                break
        # A base class's `self` may be an instance of the owner.
        is_own = snapshot.scope(node).bindings.get(receiver) in _RECEIVERS
        return is_own and value.node in resolver.lineage(owner)

    def _is_bare_name(self, node: int, name: str) -> bool:
        snapshot, owner = self._snapshot, self._variable.owner
        file = int(snapshot.file_of[node])
        if self._is_attribute:  # In the class's own code, or in a method's decorators and defaults.
            is_near = node == owner or (
                snapshot.parents[node] == owner
                and name not in snapshot.files[file].scopes[0].bindings
            )
            return bool(is_near) and self._declares(owner, name)
        if snapshot.kinds[node] != Kind.MODULE:
            bound = snapshot.scope(node).bindings.get(name)
            if bound and ":" in bound:
                return self._is_imported(node, name, set())
            # In a class, `size = 1` hides the module's name, but `size = size` reads it.
            if snapshot.kinds[node] == Kind.CLASS and self._declares(node, name) and bound != name:
                return False
        return self._is_global(file, name, set())

    def _declares(self, node: int, name: str) -> bool:
        """Whether a class's own code defines or assigns a name."""
        snapshot = self._snapshot
        member = snapshot.lookup(int(snapshot.file_of[node]), f"{snapshot.names[node]}.{name}")
        return member is not None or name in snapshot.access(node).assigns

    def _is_global(self, file: int | None, name: str, seen: set[tuple[int, str]]) -> bool:
        for source in [] if file is None else self._resolver.star_sources(file, name):
            module = int(self._snapshot.modules[source])
            if (module, name) == self._variable:
                return True
            if name in self._snapshot.scope(module).bindings:
                return self._is_imported(module, name, seen)
        return False

    def _is_imported(self, node: int, name: str, seen: set[tuple[int, str]]) -> bool:
        dotted, _, imported = self._snapshot.scope(node).bindings[name][1:].partition(":")
        if not imported or (node, name) in seen:
            return False
        file = self._resolver.imports.file(dotted, int(self._snapshot.file_of[node]))
        return self._is_global(file, imported, seen | {(node, name)})

"""The code that may use a node.

Only code that spells its name, or another name for it, can. So a question resolves just that.
"""

from collections.abc import Iterable, Iterator

from grepo_indexer.languages.parsed import Kind
from grepo_indexer.languages.python.linking.resolver import Resolver, Value, ValueKind

_MOST_NAMES = 100  # Each is a search of all files. Past this, resolving everything is quicker.


class Search:
    """Follows a node through aliases, functions that return it and classes that inherit it."""

    def __init__(self, resolver: Resolver, target: int) -> None:
        self._resolver, self._snapshot, self._target = resolver, resolver.snapshot, target
        self._factories: set[Value] = set()  # Functions whose result leads to the target.
        self._visited: set[int] = set()

    def suspects(self) -> Iterable[int]:
        """Every node that uses the target, among others, in order."""
        snapshot, ours = self._snapshot, self._resolver.ours
        found: set[int] = set()
        names: set[str] = set()
        waiting = [(self._target, ""), (int(snapshot.parents[self._target]), "")]
        while waiting:
            new: set[str] = set()
            for node, spelled in self._resolver.sweep(waiting):
                new.update(self._names(node, spelled))
                waiting += [(other, "") for other in self._insiders(node)]
                found.add(node)
            new -= names
            names |= new
            if len(names) > _MOST_NAMES:
                return range(len(snapshot))
            waiting = [
                (node, name) for name in sorted(new) for node in ours(snapshot.spelling(name))
            ]
        return sorted(found)

    def _insiders(self, node: int) -> list[int]:
        """Those that may use a node without a name, as a class's methods do with `cls`."""
        if node in self._visited or not self._leads(self._resolver.value_of(node)):
            return []
        self._visited.add(node)
        return [*self._snapshot.members(node), *self._resolver.hints(node)]

    def _names(self, node: int, spelled: str) -> Iterator[str]:
        """Those under which a node passes the target on to other code."""
        resolver, snapshot = self._resolver, self._snapshot
        is_function = snapshot.kinds[node] == Kind.FUNCTION
        if is_function and self._leads(resolver.follow(resolver.value_of(node), "()")):
            self._factories.add(resolver.value_of(node))
        if snapshot.kinds[node] != Kind.MODULE and self._leads(resolver.value_of(node)):
            yield snapshot.own_name(node)
            if not is_function:
                yield "__class__"
        for name, bound in snapshot.scope(node).bindings.items():
            if name[0] == ".":
                if self._leads(resolver.evaluate(node, bound)):
                    yield name[1:]
            elif not is_function and spelled in bound and self._leads(resolver.bound(node, name)):
                yield name

    def _leads(self, value: Value | None) -> bool:
        """Whether calling a value, or what that gives, enters the target."""
        if value is None:
            return False
        entered = self._resolver.called(value)
        if value.kind is ValueKind.CLASS:
            entered += self._resolver.called(Value(ValueKind.INSTANCE, value.node))
        return self._target in entered or value in self._factories

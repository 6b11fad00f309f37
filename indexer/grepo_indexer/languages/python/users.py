"""The edges that lead to a node. The resolver gives those that leave it.

None is stored. Only code that spells a node's name, or another name for it, can reach it, so
a question resolves just that code.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from grepo_indexer.languages.parsed import Kind
from grepo_indexer.languages.python.resolver import Resolver, Value, ValueKind

_MOST_NAMES = 100  # Each is a search of all files. Past this, resolving everything is quicker.


class Users(NamedTuple):
    """What uses one node: the reverse of `Links`, and of `Resolver.bases`."""

    callers: list[int]
    readers: list[int]
    subclasses: list[int]
    possible_callers: list[int]  # They call a method of this name on a receiver of unknown type.


def users(resolver: Resolver, node: int) -> Users:
    snapshot = resolver.snapshot
    found = Users([], [], [], [])
    if snapshot.kinds[node] == Kind.MODULE:
        return found
    name = snapshot.own_name(node)
    for other in resolver.sweep(_Search(resolver, node).suspects()):
        links = resolver.links(other)
        if node in links.calls:
            found.callers.append(other)
        elif name in links.open and snapshot.is_method(node):
            found.possible_callers.append(other)
        if node in resolver.bases(other):
            found.subclasses.append(other)
        elif node in links.reads:
            found.readers.append(other)
    return found


def overriders(resolver: Resolver, method: int) -> list[int]:
    """The methods of the same name in every descendant of the method's class."""
    snapshot = resolver.snapshot
    if not snapshot.is_method(method):
        return []
    return [
        other
        for other in resolver.sweep(snapshot.named[snapshot.own_name(method)])
        if snapshot.is_method(other)
        and snapshot.parents[method] in resolver.lineage(int(snapshot.parents[other]))[1:]
    ]


class _Search:
    """Follows a node through aliases, functions that return it and classes that inherit it."""

    def __init__(self, resolver: Resolver, target: int) -> None:
        self._resolver, self._snapshot, self._target = resolver, resolver.snapshot, target
        self._factories: set[Value] = set()  # Functions whose result leads to the target.
        self._visited: set[int] = set()

    def suspects(self) -> Iterable[int]:
        """Every node that uses the target, among others, in order."""
        snapshot = self._snapshot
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
            waiting = [(node, name) for name in sorted(new) for node in snapshot.spelling(name)]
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

"""The edges of one language's nodes, found by name. A language that knows better subclasses it."""

from collections.abc import Callable, Iterable, Iterator
from posixpath import dirname
from typing import NamedTuple, TypeVar

from grepo_indexer.languages import all_languages, language_for
from grepo_indexer.languages.code import Code
from grepo_indexer.languages.common.interface import interface_of
from grepo_indexer.languages.language import Language
from grepo_indexer.languages.parsed import Kind

_NODES_PER_SHRINK = 100
_MOST_LINKS_IN_SWEEP = 2000
_T = TypeVar("_T")


class Links(NamedTuple):
    """What one node uses."""

    calls: tuple[int, ...]  # Calling a class also calls its constructor.
    reads: tuple[int, ...]  # Properties, and functions or classes that are named but not called.
    open: tuple[str, ...]  # Methods called on a receiver of unknown type.
    family: Language | None = None  # The node's own, where the snapshot has others too.


class Users(NamedTuple):
    """What uses one node: the reverse of `Links`, and of `Linker.bases`."""

    callers: list[int]
    readers: list[int]
    subclasses: list[int]
    possible_callers: list[int]  # They call a method of this name on a receiver of unknown type.


class Variable(NamedTuple):
    """A module-level name or an attribute. It is no node."""

    owner: int  # A module or a class.
    name: str

    def qualified(self, snapshot: Code) -> str:
        return f"{snapshot.names[self.owner]}.{self.name}".removeprefix(".")


class Uses(NamedTuple):
    """Of a variable."""

    readers: list[int]
    writers: list[int]
    possible_readers: list[int]  # They read an attribute of this name on an unknown receiver.


class Meaning(NamedTuple):
    """One thing that a chain in an issue may be."""

    node: int | None  # A module, class or function. None if it is no node, as a folder is not.
    is_instance: bool  # Of that class.
    entered: list[int]  # By calling it.


class Snippet(NamedTuple):
    """An issue's own code, read against the snapshot."""

    calls: list[str]  # Chains that end in `()`, roughly in the order in which they run.
    meanings: Callable[[str], list[Meaning]]  # Of any chain, given what the code binds.


class Linker:
    """It works on demand, so a query pays only for the nodes that it looks at.

    An answer never depends on what was asked before.
    """

    # Whether a node's edges depend only on the paths, and on the `files` that it has read since
    # `forget`. Else those that are stored hold only until any file's `interface` changes.
    IS_LOCAL = False
    # What other files look for among a function's bindings, though it is spelled like a variable.
    MARKS: tuple[str, ...] = ()

    def __init__(self, snapshot: Code, language: Language) -> None:
        self.snapshot, self.language = snapshot, language
        self._links: dict[int, Links] = {}
        self._swept = 0
        kin = (other for other in all_languages() if other.family is language.family)
        self.suffixes = tuple(suffix for other in kin for suffix in other.suffixes)

    def sweep(self, items: Iterable[_T]) -> Iterator[_T]:
        """For a loop that may resolve most of a repository: it forgets as it goes.

        A process keeps the memory of its highest peak, so one wide search would swell a server.
        """
        for item in items:
            yield item
            self._swept += 1
            if self._swept % _NODES_PER_SHRINK == 0:
                self.snapshot.shrink()
                if len(self._links) > _MOST_LINKS_IN_SWEEP:
                    self.forget()

    def forget(self) -> None:
        self._links = {}

    def ours(self, nodes: Iterable[int]) -> Iterator[int]:
        """Those in this language, or another of its family."""
        return (node for node in nodes if self.snapshot.path(node).endswith(self.suffixes))

    def interface(self, file: int) -> list[object]:
        """All that it reads of a file, to find the edges from a node of another."""
        return interface_of(self.snapshot.files[file], self.MARKS)

    # From a node

    def links(self, node: int) -> Links:
        if node not in self._links:
            calls: list[int] = []
            unresolved = []
            for callee in self.snapshot.scope(node).calls:
                if (entered := self.targets(node, callee)) is not None:
                    calls += entered
                elif "." in callee and not callee.endswith(")"):
                    unresolved.append(callee.rpartition(".")[2])
            reads = dict.fromkeys(self.reads(node))
            self._links[node] = Links(
                tuple(dict.fromkeys(calls)),
                tuple(read for read in reads if read != node and read not in calls),
                tuple(dict.fromkeys(unresolved)),
            )
        return self._links[node]

    def targets(self, node: int, callee: str) -> list[int] | None:
        """The nodes that one of a node's calls enters, or None if it stays open."""
        found = self._by_name(node, callee)
        return None if found is None else self._entered(found)

    def reads(self, node: int) -> list[int]:
        found = (self._by_name(node, read) for read in self.snapshot.scope(node).reads)
        return [read for read in found if read is not None]

    def bases(self, node: int) -> list[int]:
        found = (self._by_name(node, base) for base in self.snapshot.scope(node).bases)
        return [base for base in found if base is not None and base != node]

    def owner(self, node: int) -> int | None:
        """A member's class. Where another file defines that, only the member's name tells."""
        parent = int(self.snapshot.parents[node])
        if int(self.snapshot.kinds[parent]) == Kind.CLASS:
            return parent
        return self._nearest(node, self.snapshot.names[node].rpartition(".")[0])

    def lineage(self, node: int) -> tuple[int, ...]:
        """A class and its ancestors, the nearest first."""
        found = [node]
        for known in found:
            found += [base for base in self.bases(known) if base not in found]
        return tuple(found)

    def method(self, owner: int, name: str) -> int | None:
        """What a class defines or inherits under a name."""
        return self._method_among(self.lineage(owner), name)

    def overridden(self, node: int) -> int | None:
        """The method of a base class that this one replaces."""
        owner = self.owner(node)
        ancestors = () if owner is None else self.lineage(owner)[1:]
        return self._method_among(ancestors, self.snapshot.own_name(node))

    # To a node. None of these edges is stored.

    def suspects(self, node: int) -> Iterable[int]:
        """Every node that uses this one, among others, in order."""
        name, owner = self.snapshot.own_name(node), self.owner(node)
        if owner is not None and name in self._constructors(owner):
            return sorted({*self.suspects(owner), *self.snapshot.spelling(name)})
        return self.snapshot.spelling(name)

    def users(self, node: int) -> Users:
        found = Users([], [], [], [])
        if int(self.snapshot.kinds[node]) == Kind.MODULE:
            return found
        name, is_method = self.snapshot.own_name(node), self._is_method(node)
        for other in self.sweep(self.ours(self.suspects(node))):
            links = self.links(other)
            if node in links.calls:
                found.callers.append(other)
            elif name in links.open and is_method:
                found.possible_callers.append(other)
            if node in self.bases(other):
                found.subclasses.append(other)
            elif node in links.reads:
                found.readers.append(other)
        return found

    def overriders(self, method: int) -> list[int]:
        """The methods of the same name in every descendant of the method's class."""
        if not self._is_method(method):
            return []
        return [
            other
            for other in self.sweep(self.ours(self.snapshot.named[self.snapshot.own_name(method)]))
            if int(self.snapshot.kinds[other]) == Kind.FUNCTION
            and (owner := self.owner(other)) is not None
            and self.owner(method) in self.lineage(owner)[1:]
        ]

    # Variables

    def variables(self, name: str) -> dict[Variable, list[tuple[int, ...]]]:
        """Those of one name, with the lines on which their own module or class assigns them."""
        return {}

    def uses(self, variable: Variable) -> Uses:
        return Uses([], [], [])

    # Issues and tests

    def snippet(self, code: str) -> Snippet:
        """`code` is an issue's code blocks, which may be in any language, or empty."""

        def meanings(chain: str) -> list[Meaning]:
            found = self._nearest(None, chain)
            return [] if found is None else [Meaning(found, False, self._entered(found))]

        scopes = self.language.parse(code.encode(errors="replace")).scopes if code else []
        return Snippet([f"{call}()" for scope in scopes for call in scope.calls], meanings)

    def before(self, test: int) -> list[int]:
        """The setup that runs before a test."""
        return []

    def is_collected(self, test: int) -> bool:
        """Whether a runner really takes it. This may cost more than `Snapshot.is_test` can."""
        return True

    def command(self, test: int) -> str:
        """Runs just this test, class or file, in a shell at the root. Empty if there is none."""
        return ""

    def _is_method(self, node: int) -> bool:
        return int(self.snapshot.kinds[node]) == Kind.FUNCTION and self.owner(node) is not None

    def _by_name(self, node: int, chain: str) -> int | None:
        receiver, _, name = chain.rpartition(".")
        if self.snapshot.scope(node).bindings.get(receiver) != "@self":
            return self._nearest(node, chain)
        owner = self.owner(node)
        return None if owner is None else self.method(owner, name)

    def _nearest(self, user: int | None, name: str) -> int | None:
        """The only one of a qualified name in the user's file, or in its folder, or anywhere."""
        snapshot = self.snapshot
        namesakes = self.ours(snapshot.named.get(name.rpartition(".")[2], ()))
        found = [node for node in namesakes if snapshot.names[node] == name]
        if user is not None:
            path = snapshot.path(user)
            beside = [node for node in found if dirname(snapshot.path(node)) == dirname(path)]
            found = [node for node in beside if snapshot.path(node) == path] or beside or found
        return found[0] if len(found) == 1 else None

    def _entered(self, node: int) -> list[int]:
        names = self._constructors(node) if int(self.snapshot.kinds[node]) == Kind.CLASS else ()
        methods = (self.method(node, name) for name in names)
        return [node, *(method for method in methods if method is not None)]

    def _constructors(self, owner: int) -> tuple[str, ...]:
        snapshot = self.snapshot
        return language_for(snapshot.path(owner)).constructors_of(snapshot.own_name(owner))

    def _method_among(self, owners: Iterable[int], name: str) -> int | None:
        methods = {self.owner(node): node for node in self.ours(self.snapshot.named.get(name, ()))}
        return next((methods[owner] for owner in owners if owner in methods), None)

"""Which class a name means in a file, and what each class inherits from."""

from collections.abc import Callable, Iterator
from posixpath import commonpath

from grepo_indexer.languages.code import Code
from grepo_indexer.languages.java.bindings import PACKAGE
from grepo_indexer.languages.parsed import Kind, Scope

_MOST_ANCESTORS = 100


class Classes:
    """Classes are nodes. A package is what its files declare, wherever they lie."""

    def __init__(self, snapshot: Code) -> None:
        self._snapshot = snapshot
        self._by_package: dict[str, dict[str, list[int]]] = {}
        self._qualified: dict[tuple[int, str], int | None] = {}
        self._bases: dict[int, list[int]] = {}
        self._lineages: dict[int, tuple[int, ...]] = {}

    def package(self, file: int) -> str:
        return self._header(file).bindings.get(PACKAGE, "")[1:-1]

    def enclosing(self, node: int) -> Iterator[int]:
        """The classes that it stands in, from the inside out. A class stands in itself."""
        snapshot = self._snapshot
        file, name = int(snapshot.file_of[node]), snapshot.names[node]
        while name:
            if (found := self._class(file, name)) is not None:
                yield found
            name = name.rpartition(".")[0]

    def imported_from(self, file: int, name: str) -> Iterator[int]:
        """The classes whose member of this name the file may import."""
        header = self._header(file)
        single = header.bindings.get(name)
        outers = [single[1:].partition(":")[0]] if single else header.stars
        found = (self.qualified(file, outer) for outer in outers)
        return (owner for owner in found if owner is not None)

    def top_level(self, file: int, name: str) -> int | None:
        """The file's own, one that it imports by name, its package's, or one behind a star."""
        if (own := self._class(file, name)) is not None or name not in self._snapshot.named:
            return own
        header = self._header(file)
        single = header.bindings.get(name)
        outers = [single[1:].partition(":")[0]] if single else [self.package(file), *header.stars]
        found = (self.qualified(file, f"{outer}.{name}".lstrip(".")) for outer in outers)
        return next((node for node in found if node is not None), None)

    def qualified(self, file: int, dotted: str) -> int | None:
        """`org.shop.Cart.Item`. Of several copies, the one that lies nearest to the file."""
        if (file, dotted) not in self._qualified:
            snapshot, parts, found = self._snapshot, dotted.split("."), None
            for at, part in enumerate(parts):
                if copies := self._packages_with(part).get(".".join(parts[:at])):
                    path = snapshot.paths[file]
                    nearest = max(copies, key=lambda it: len(commonpath([path, snapshot.path(it)])))
                    found = self._class(int(snapshot.file_of[nearest]), ".".join(parts[at:]))
                    break
            self._qualified[file, dotted] = found
        return self._qualified[file, dotted]

    def bases(self, node: int) -> list[int]:
        if node not in self._bases:
            found = (self.base(node, name) for name in self._snapshot.scope(node).bases)
            self._bases[node] = [base for base in found if base is not None and base != node]
        return self._bases[node]

    def base(self, node: int, name: str) -> int | None:
        """It may be a member that a class around it inherits."""
        if (found := self._declared(node, name)) is not None:
            return found
        _, *outers = self.enclosing(node) if self._is_class(node) else [node]
        ancestors = (it for outer in outers for it in _ancestry(outer, self._declared_bases))
        members = (self._member(ancestor, name) for ancestor in ancestors)
        return next((member for member in members if member is not None), None)

    def lineage(self, node: int) -> tuple[int, ...]:
        if node not in self._lineages:
            self._lineages[node] = _ancestry(node, self.bases)
        return self._lineages[node]

    def _declared_bases(self, node: int) -> list[int]:
        found = (self._declared(node, name) for name in self._snapshot.scope(node).bases)
        return [base for base in found if base is not None]

    def _declared(self, node: int, dotted: str) -> int | None:
        """A base, found without asking what anything inherits, which could go round in a circle."""
        file, (first, _, rest) = int(self._snapshot.file_of[node]), dotted.partition(".")
        members = (self._member(outer, first) for outer in self.enclosing(node) if outer != node)
        found = next((member for member in members if member is not None), None)
        if found is None and (found := self.top_level(file, first)) is None:
            return self.qualified(file, dotted) if rest else None
        return self._member(found, rest) if rest else found

    def _packages_with(self, name: str) -> dict[str, list[int]]:
        """The top-level classes of a name, by their package."""
        if name not in self._by_package:
            snapshot, found = self._snapshot, self._by_package.setdefault(name, {})
            for node in snapshot.named.get(name, ()):
                is_top = snapshot.names[node] == name and self._is_class(node)
                if is_top and snapshot.path(node).endswith(".java"):
                    found.setdefault(self.package(int(snapshot.file_of[node])), []).append(node)
        return self._by_package[name]

    def _member(self, owner: int, name: str) -> int | None:
        snapshot = self._snapshot
        return self._class(int(snapshot.file_of[owner]), f"{snapshot.names[owner]}.{name}")

    def _class(self, file: int, name: str) -> int | None:
        node = self._snapshot.lookup(file, name)
        return node if node is not None and self._is_class(node) else None

    def _is_class(self, node: int) -> bool:
        return int(self._snapshot.kinds[node]) == Kind.CLASS

    def _header(self, file: int) -> Scope:
        return self._snapshot.scope(int(self._snapshot.modules[file]))


def _ancestry(node: int, bases: Callable[[int], list[int]]) -> tuple[int, ...]:
    """Depth first, since a superclass's method, however far up, wins over an interface's."""
    found: dict[int, None] = {}
    waiting = [node]
    while waiting and len(found) < _MOST_ANCESTORS:
        if (ancestor := waiting.pop()) not in found:
            found[ancestor] = None
            waiting += reversed(bases(ancestor))
    return tuple(found)

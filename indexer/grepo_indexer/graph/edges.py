"""The edges of a snapshot, in any language. Those that are not stored are resolved on demand."""

from collections.abc import Iterable

from grepo_indexer.graph.snapshot import Snapshot
from grepo_indexer.graph.stored_edges import StoredEdges
from grepo_indexer.languages import Language, language_for
from grepo_indexer.languages.linker import Linker, Links, Snippet, Users, Uses, Variable
from grepo_indexer.languages.parsed import Kind


class Edges:
    """Each question goes to the `Linker` of the node's language, which documents it."""

    def __init__(self, snapshot: Snapshot, linkers: Iterable[Linker] = ()) -> None:
        """`linkers` take the place of their languages' own."""
        self.snapshot = snapshot
        self.stored: StoredEdges | None = None
        self._linkers = {linker.language: linker for linker in linkers}

    def linker(self, language: Language) -> Linker:
        if (family := language.family) not in self._linkers:
            self._linkers[family] = family.linker(self.snapshot)
        return self._linkers[family]

    def _all(self) -> Iterable[Linker]:
        return dict.fromkeys(map(self.linker, self.snapshot.languages))

    def of(self, node: int) -> Linker:
        return self.linker(language_for(self.snapshot.path(node)))

    def links(self, node: int) -> Links:
        found = self.stored and self.stored.of(node)
        return found.links if found else self.of(node).links(node)

    def targets(self, node: int, callee: str) -> list[int] | None:
        return self.of(node).targets(node, callee)

    def bases(self, node: int) -> list[int]:
        return self.of(node).bases(node)

    def lineage(self, node: int) -> tuple[int, ...]:
        if self._is_class(node) and (found := self.stored and self.stored.of(node)):
            return node, *found.inherited
        return self.of(node).lineage(node)

    def _is_class(self, node: int) -> bool:
        return int(self.snapshot.kinds[node]) == Kind.CLASS

    def method(self, owner: int, name: str) -> int | None:
        return self.of(owner).method(owner, name)

    def overridden(self, node: int) -> int | None:
        if not self._is_class(node) and (found := self.stored and self.stored.of(node)):
            return found.inherited[0] if found.inherited else None
        return self.of(node).overridden(node)

    def overriders(self, node: int) -> list[int]:
        return self.of(node).overriders(node)

    def users(self, node: int) -> Users:
        return self.of(node).users(node)

    def uses(self, variable: Variable) -> Uses:
        return self.of(variable.owner).uses(variable)

    def variables(self, name: str) -> dict[Variable, list[tuple[int, ...]]]:
        found = (linker.variables(name) for linker in self._all())
        return {variable: lines for some in found for variable, lines in some.items()}

    def snippets(self, code: str) -> list[Snippet]:
        """An issue's code, as each of the snapshot's languages reads it."""
        return [linker.snippet(code) for linker in self._all()]

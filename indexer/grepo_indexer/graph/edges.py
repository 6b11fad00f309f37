"""The edges of a snapshot, in any language. Those that are not stored are resolved on demand."""

from collections.abc import Iterable
from functools import cached_property

from grepo_indexer.graph.offers import Offers, is_mixed, offers_in
from grepo_indexer.graph.snapshot import Snapshot
from grepo_indexer.graph.stored_edges import StoredEdges
from grepo_indexer.languages import Language, language_for
from grepo_indexer.languages.linker import Linker, Links, Snippet, Users, Uses, Variable
from grepo_indexer.languages.parsed import Kind


class Edges:
    """Each question goes to the `Linker` of the node's language, which documents it.

    Calls that leave a family of languages are added here, and only which nodes have none is stored.
    """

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
        links = found.links if found else self.of(node).links(node)
        if not self._is_mixed:
            return links
        links = links._replace(family=self.snapshot.language(node).family)
        if (self.stored and self.stored.calls_no_offer(node)) or not self.offers:
            return links
        return self._with_offers(node, links, self.offers)

    @cached_property
    def _is_mixed(self) -> bool:
        return is_mixed(self.snapshot)

    @cached_property
    def offers(self) -> Offers | None:
        return offers_in(self.snapshot)

    def _with_offers(self, node: int, links: Links, offers: Offers) -> Links:
        calls, is_open = [*links.calls, *offers.declared(node)], dict.fromkeys(links.open, True)
        for callee in self.snapshot.scope(node).calls:
            offered = offers.called(node, callee)
            if offered != [] and not self.of(node).targets(node, callee):
                calls += offered or ()
                is_open[callee.rpartition(".")[2]] = offered is None
        still_open = tuple(name for name in is_open if is_open[name])
        return links._replace(calls=tuple(dict.fromkeys(calls)), open=still_open)

    def targets(self, node: int, callee: str) -> list[int] | None:
        own = self.of(node).targets(node, callee)
        return own if own or not self.offers else self.offers.called(node, callee) or own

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
        found, family = self.of(node).users(node), self.snapshot.language(node).family
        names = self.offers.names_of(node) if self.offers else []
        for other in self.offers.suspects(names) if self.offers else ():
            if self.snapshot.language(other).family is not family:
                links = self.links(other)
                if node in links.calls:
                    found.callers.append(other)
                elif not self._is_class(node) and any(name in links.open for name in names):
                    found.possible_callers.append(other)
        return found

    def uses(self, variable: Variable) -> Uses:
        return self.of(variable.owner).uses(variable)

    def variables(self, name: str) -> dict[Variable, list[tuple[int, ...]]]:
        found = (linker.variables(name) for linker in self._all())
        return {variable: lines for some in found for variable, lines in some.items()}

    def snippets(self, code: str) -> list[Snippet]:
        """An issue's code, as each of the snapshot's languages reads it."""
        return [linker.snippet(code) for linker in self._all()]

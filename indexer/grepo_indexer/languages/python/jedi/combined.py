"""The fast resolver, with Jedi's stored answers wherever it has none of its own."""

from grepo_indexer.languages.code import Code
from grepo_indexer.languages.python.linking.resolver import Resolver, Value
from grepo_indexer.languages.refiner import Stored

Question = tuple[str, str]
"""A node's qualified name, and one of its callees or bases as a chain."""


class PreciseResolver(Resolver):
    def __init__(self, snapshot: Code, answers: Stored) -> None:
        super().__init__(snapshot)
        self.answers = answers

    def targets(self, node: int, callee: str) -> list[int] | None:
        found = super().targets(node, callee)
        if found is None and (values := self._answer(node, callee)) is not None:
            return [entered for value in values for entered in self.called(value)]
        return found

    def base(self, node: int, base: str) -> Value | None:
        return super().base(node, base) or next(iter(self._answer(node, base) or ()), None)

    def hints(self, target: int) -> list[int]:
        snapshot = self.snapshot
        symbol = f"{snapshot.path(target)}::{snapshot.names[target]}"
        nodes = (
            snapshot.lookup(snapshot.file_numbers[path], name)
            for path in self.answers.naming(symbol)
            for name, chains in self.answers.of(path).items()
            if any(symbol in symbols for symbols in chains.values())
        )
        return [node for node in nodes if node is not None]

    def _answer(self, node: int, chain: str) -> list[Value] | None:
        snapshot = self.snapshot
        symbols = self.answers.of(snapshot.path(node)).get(snapshot.names[node], {}).get(chain)
        if symbols is None:
            return None
        places = (symbol.rpartition("::") for symbol in symbols)
        files = snapshot.file_numbers  # It may lack the tests.
        nodes = (snapshot.lookup(files[path], name) for path, _, name in places if path in files)
        return [self.value_of(other) for other in nodes if other is not None]

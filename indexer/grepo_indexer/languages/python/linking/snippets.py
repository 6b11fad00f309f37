"""An issue's own code, resolved against the repository.

With `from pkg import SVC` and `SVC().predict(x)`, the issue means `BaseSVC.predict`, which it
never names. Imports, aliases, re-exports, constructors and inherited members lead there.
"""

from grepo_indexer.languages.linker import Meaning, Snippet
from grepo_indexer.languages.python.linking.resolver import Resolver, Value, ValueKind

_MOST_MEANINGS = 3
_MOST_STARS = 10
_LONGEST_ALIAS_CHAIN = 4


def read_snippet(resolver: Resolver, code: str) -> Snippet:
    names = _Names(resolver)
    return Snippet(names.read(code) if code else [], names.meanings)


class _Names:
    def __init__(self, resolver: Resolver) -> None:
        self._resolver, self._snapshot = resolver, resolver.snapshot
        self._bindings: dict[str, str] = {}
        self._stars: list[str] = []

    def read(self, code: str) -> list[str]:
        """Takes the names that the code binds, and returns what it calls."""
        parsed = self._resolver.language.parse(code.encode(errors="replace"))
        for name, scope in zip(parsed.names, parsed.scopes, strict=True):
            self._stars += scope.stars[: _MOST_STARS - len(self._stars)]
            if scope.bases:  # The issue's own class stands for its base.
                self._bindings.setdefault(name, scope.bases[0])
            for bound, value in scope.bindings.items():
                if value and (value[0] != "@" or ":" in value):
                    self._bindings.setdefault(bound, value)
        scopes = [*parsed.scopes[1:], parsed.scopes[0]]
        return [f"{callee}()" for scope in scopes for callee in scope.calls]

    def meanings(self, chain: str) -> list[Meaning]:
        return list(map(self._meaning, self._values(chain, _LONGEST_ALIAS_CHAIN)))

    def _meaning(self, value: Value) -> Meaning:
        node = None if value.node < 0 else value.node
        if value.kind is ValueKind.MODULE:
            file = self._resolver.imports.files.get(value.module)
            node = None if file is None else int(self._snapshot.modules[file])
        return Meaning(node, value.kind is ValueKind.INSTANCE, self._resolver.called(value))

    def _values(self, chain: str, aliases: int) -> list[Value]:
        resolver = self._resolver
        first = chain.partition(".")[0].partition("(")[0]
        steps = chain[len(first) :]
        bound = self._bindings.get(first, "")
        roots: list[Value | None]
        if bound.startswith("@"):
            dotted, _, imported = bound[1:].partition(":")
            module = resolver.module(dotted)
            if module is None and not dotted.startswith("."):
                return []  # Another package.
            roots = [resolver.attribute(module, imported) if imported else module]
        elif bound and aliases:
            roots = [*self._values(bound, aliases - 1)]
        else:
            roots = [resolver.attribute(resolver.module(star), first) for star in self._stars]
            roots.append(resolver.module(first) if steps.startswith(".") else None)
        if not any(roots):
            roots = [*self._top_level(first)]
        values = [value for root in roots if (value := resolver.follow(root, steps))]
        if not values and steps.startswith(".") and first not in ("self", "?") and not bound:
            return self._values(steps[1:], 0) if steps[1:2].isupper() else []  # `models.Q`
        return list(dict.fromkeys(values))

    def _top_level(self, name: str) -> list[Value]:
        snapshot = self._snapshot
        namesakes = self._resolver.ours(snapshot.named.get(name, ()))
        nodes = [node for node in namesakes if snapshot.names[node] == name]
        return [self._resolver.value_of(node) for node in nodes if len(nodes) <= _MOST_MEANINGS]

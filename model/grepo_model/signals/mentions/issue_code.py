"""The issue's own code, resolved against the repository.

With `from pkg import SVC` and `SVC().predict(x)`, the issue means `BaseSVC.predict`, which it
never names. Imports, aliases, re-exports, constructors and inherited members lead there.
"""

import math
from textwrap import dedent
from typing import ClassVar

from grepo_indexer.languages.python.parsing.extract import parse
from grepo_indexer.languages.python.resolver import Value, ValueKind
from grepo_model.issue.reader import Part
from grepo_model.issue.rewriter import Occurrences
from grepo_model.results import Reason
from grepo_model.retrieval.columns import Columns
from grepo_model.signals.base import Earlier, Signal
from grepo_model.signals.mentions.names import strength

_LONGEST_SNIPPET = 20_000
_MOST_MEANINGS = 3
_MOST_CLASSES = 12
_MOST_STARS = 10
_LONGEST_ALIAS_CHAIN = 4
_IN_CODE = 0.5


class IssueCode(Signal):
    FEATURES = (
        "used",
        "used_in_code",
        "used_last",
        "used_constructor",
        "used_member",
        "used_class",
        "used_ancestor",
        "used_file",
    )
    PRIOR_WEIGHTS: ClassVar = {
        "used": 0.3,
        "used_member": 0.4,
        "used_constructor": 0.4,
        "used_ancestor": 0.4,
        "used_file": 0.7,
    }

    def weigh(self, earlier: Earlier) -> Columns:
        columns = self.zeros()
        self._resolver = self.corpus.resolver
        self._classes: dict[int, float] = {}
        self._bindings: dict[str, str] = {}
        self._stars: list[str] = []
        calls = self._read_code()
        for number, chain in enumerate(calls):
            for node in self._follow(columns, chain, _IN_CODE):
                columns.raise_to("used_in_code", node, 1)
                columns.raise_to("used_last", node, 1 / (len(calls) - number))
        entities = [(entity, strength(entity)) for entity in self.query.entities]
        for entity, weight in entities:
            if weight >= _IN_CODE:
                self._follow(columns, entity.text, weight)
        self._mark_classes(columns, entities)
        columns.inherit("used_file", "used_file", self.corpus.own_modules)
        for column in ("used_class", "used_ancestor"):
            columns[column] += columns[column][self.snapshot.parents] * self.corpus.functions
        return columns

    def _read_code(self) -> list[str]:
        """Takes the names that the code blocks bind, and returns what they call."""
        blocks = map(dedent, self.query.issue.code_blocks)
        code = "\n".join(blocks)[:_LONGEST_SNIPPET]
        if not code:
            return []
        parsed = parse(code.encode(errors="replace"))
        for name, scope in zip(parsed.names, parsed.scopes, strict=True):
            self._stars += scope.stars[: _MOST_STARS - len(self._stars)]
            if scope.bases:  # The issue's own class stands for its base.
                self._bindings.setdefault(name, scope.bases[0])
            for bound, value in scope.bindings.items():
                if value and (value[0] != "@" or ":" in value):
                    self._bindings.setdefault(bound, value)
        scopes = [*parsed.scopes[1:], parsed.scopes[0]]
        return [f"{callee}()" for scope in scopes for callee in scope.calls][-200:]

    def _follow(self, columns: Columns, chain: str, weight: float) -> list[int]:
        """Marks what a chain ends in, and returns those nodes."""
        marked = []
        written = chain.removesuffix("()")
        values = self._values(written, _LONGEST_ALIAS_CHAIN)
        share = weight / math.sqrt(len(values) or 1)
        for value in values:
            if value.kind is ValueKind.MODULE:
                if (file := self._resolver.imports.files.get(value.module)) is not None:
                    columns.raise_to("used_file", self.snapshot.modules[file], share)
                continue
            if value.kind is ValueKind.EXTERNAL:
                continue
            columns.raise_to(
                "used_file", self.snapshot.modules[self.snapshot.file_of[value.node]], share
            )
            if value.kind is not ValueKind.FUNCTION:
                self._classes[value.node] = max(self._classes.get(value.node, 0), share)
            if value.kind is ValueKind.INSTANCE and chain == written:
                continue
            for node in self._resolver.called(value):
                is_constructor = value.kind is ValueKind.CLASS and node != value.node
                columns.raise_to("used_constructor" if is_constructor else "used", node, share)
                if not f".{written}".endswith("." + self.snapshot.names[node]):
                    self.note(node, share, Reason("mention", f"{written} leads here"))
                marked.append(node)
        return marked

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
        snapshot = self.snapshot
        nodes = [node for node in snapshot.named.get(name, ()) if snapshot.names[node] == name]
        return [self._resolver.value_of(node) for node in nodes if len(nodes) <= _MOST_MEANINGS]

    def _mark_classes(self, columns: Columns, entities: list[tuple[Occurrences, float]]) -> None:
        """A class and a word, anywhere in the issue, may together name a member."""
        snapshot = self.snapshot
        for entity, weight in entities:
            for name in entity.text.split(".")[:-1]:
                for value in self._top_level(name) if weight >= _IN_CODE else ():
                    if value.kind is ValueKind.CLASS:
                        self._classes[value.node] = max(self._classes.get(value.node, 0), weight)
        members: dict[str, float] = {}
        for entity, weight in entities:
            name = entity.text.rpartition(".")[2]
            if name in snapshot.named and entity.counts[Part.TRACE] < sum(entity.counts):
                members[name] = max(members.get(name, 0), weight)
        for owner, weight in sorted(self._classes.items(), key=lambda item: -item[1])[
            :_MOST_CLASSES
        ]:
            columns.raise_to("used_class", owner, weight)
            for distance, ancestor in enumerate(self._resolver.lineage(owner)[1:]):
                columns.raise_to("used_ancestor", ancestor, weight / math.sqrt(1 + distance))
            for name, member_weight in members.items():
                member = self._resolver.attribute(Value(ValueKind.CLASS, owner), name)
                if member and member.kind is ValueKind.FUNCTION:
                    share = math.sqrt(weight * member_weight)
                    columns.raise_to("used_member", member.node, share)
                    if snapshot.parents[member.node] != owner and share >= _IN_CODE:
                        text = f"{snapshot.names[owner]}.{name} leads here"
                        self.note(member.node, share / 2, Reason("mention", text))

"""From the captures of one file to its `ParsedFile`."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import TYPE_CHECKING

import numpy as np
from tree_sitter import Node

from grepo_indexer.arrays import run_starts
from grepo_indexer.languages.common.assembling import Span, assemble
from grepo_indexer.languages.common.syntax.structure import Match
from grepo_indexer.languages.parsed import OFFERED, Access, Field, Kind, Mark, ParsedFile, Scope

if TYPE_CHECKING:
    from grepo_indexer.languages.common.syntax.grammar import Grammar

_FIELDS = {
    "string": Field.STRING,
    "raise": Field.RAISE,
    "condition": Field.CONDITION,
    "return": Field.RETURN,
    "assigned": Field.ASSIGNED,
}
# In `f(this.size, LIMIT).name`: `f(`, `this.size` and `LIMIT`
_SPELLED = re.compile(r"[A-Za-z_$](?<![\w$.].)[\w$]*+(?:\.[A-Za-z_$][\w$]*+)*+\(?", re.ASCII)


@dataclass(slots=True)
class Names:
    """A scope while it is being gathered. Dicts serve as ordered sets."""

    parameters: dict[str, None] = field(default_factory=dict)
    bases: dict[str, None] = field(default_factory=dict)
    returns: str = ""
    bindings: dict[str, str] = field(default_factory=dict)
    stars: dict[str, None] = field(default_factory=dict)
    calls: dict[str, None] = field(default_factory=dict)
    assigns: dict[str, list[list[int]]] = field(default_factory=dict)

    def bind(self, name: str, value: str) -> None:
        """The first known value wins."""
        if name and not self.bindings.get(name):
            self.bindings[name] = value


class Reading:
    """A match with the capture `@x` is given to the method `on_x`, with that node's `Names`."""

    spelled = _SPELLED  # Finds the chains in code. Those that end in `(` are no reads.

    def __init__(self, grammar: Grammar, source: bytes) -> None:
        self.grammar, self.source = grammar, source
        self.tree, clean = grammar.tree(source)
        self._matches = grammar.matches(self.tree, with_uses=True)
        self.structure = structure = grammar.structure_of(source, self._matches, clean)
        self.definitions = structure.definitions
        self.names = [Names() for _ in self.definitions]
        self.fields: dict[Field, list[Span]] = defaultdict(list)
        self.owners = np.zeros(len(source) + 1, np.int32)
        for one in structure.placed:
            self.owners[one.documented_from : one.span[1]] = one.node
        self.owner_at = self.owners.data
        self._line_starts = (np.frombuffer(b"\n" + source, np.uint8) == 10).nonzero()[0].data

    def parsed(self) -> ParsedFile:
        self.gather()
        fields = self.fields
        if self.grammar.is_generated(self.source):
            for definition in self.definitions:
                definition.traits |= int(Mark.GENERATED)
        counted = (Field.ASSIGNED, Field.CONDITION, Field.RETURN, Field.RAISE)
        return assemble(
            self.source,
            self.definitions,
            [self._scope(node, spelled) for node, spelled in enumerate(self.spellings())],
            [Access(names.assigns, []) for names in self.names],
            owners=self.owners,
            fields=fields,
            statements=[start for kind in counted for start, _ in fields[kind]],
            calls=[start for start, _ in fields[Field.CALL]],
            clean=self.structure.clean,
        )

    def gather(self) -> None:
        """Fills `names` and `fields`."""
        structure, fields, names, owner_at = self.structure, self.fields, self.names, self.owner_at
        spans = {capture: fields[kind] for capture, kind in _FIELDS.items()}
        handlers = self._handlers()
        for _, match in self._matches:
            for capture, nodes in match.items():
                if capture in spans:
                    spans[capture] += [node.byte_range for node in nodes]
                if capture in handlers:
                    for node in nodes:
                        handlers[capture](self, names[owner_at[node.start_byte]], node, match)
        fields[Field.COMMENT], fields[Field.DECORATOR] = structure.comments, structure.decorators
        for one in structure.placed:
            fields[Field.DOCSTRING].append((one.documented_from, one.span[0]))
            start, end = one.name_span[1], one.span[1]
            brace = one.body[0] if one.body else self.source.find(b"{", start, end)
            fields[Field.SIGNATURE].append((start, end if brace < 0 else brace))
        for one in structure.nested:
            names[one.node].bind(one.name.rpartition(".")[2], "")

    @classmethod
    @cache
    def _handlers(cls) -> dict[str, Callable[[Reading, Names, Node, Match], None]]:
        return {name[3:]: getattr(cls, name) for name in dir(cls) if name.startswith("on_")}

    def text(self, node: Node) -> str:
        return self.source[node.start_byte : node.end_byte].decode(errors="replace")

    def chain(self, node: Node | None) -> str:
        return self.grammar.chain(self.source, node)

    def instance(self, type_node: Node) -> str:
        found = self.chain(type_node)
        return f"{found}()" if found and found[0] != "?" else ""

    def value(self, match: Match) -> str:
        """By the match's `@type`, or else its `@value`."""
        typed = self.instance(match["type"][0]) if "type" in match else ""
        found = typed or (self.chain(match["value"][0]) if "value" in match else "")
        return "" if found.startswith("?") else found

    def lines(self, span: Span) -> list[int]:
        starts = self._line_starts
        return [bisect_right(starts, span[0]), bisect_right(starts, max(span[0], span[1] - 1))]

    def on_call(self, names: Names, node: Node, match: Match) -> None:
        """`@call` is the callee. Where no node holds all of that, `@receiver` is its start."""
        callee = self.chain(node)
        if callee and "receiver" in match:
            callee = f"{self.chain(match['receiver'][0]) or '?'}.{callee}"
        if callee:
            names.calls[callee] = None
            start, end = node.byte_range
            last = callee.rpartition(".")[2].encode()
            if (at := self.source.rfind(last, start, end)) >= 0:
                self.fields[Field.CALL].append((at, at + len(last)))

    def on_base(self, names: Names, node: Node, match: Match) -> None:
        if self._kind_at(node) is Kind.CLASS and (base := self.chain(node)) and base[0] != "?":
            names.bases[base] = None

    def on_parameter(self, names: Names, node: Node, match: Match) -> None:
        if self._kind_at(node) is Kind.FUNCTION:
            names.parameters[self.text(node)] = None
            names.bind(self.text(node), self.value(match))

    def on_self(self, names: Names, node: Node, match: Match) -> None:
        names.bindings[self.text(node)] = "@self"
        names.parameters.pop(self.text(node), None)

    def on_returns(self, names: Names, node: Node, match: Match) -> None:
        names.returns = names.returns or self.instance(node)

    def on_variable(self, names: Names, node: Node, match: Match) -> None:
        """A declaration: of a local, of a class's field, or of the module's own."""
        name = self.text(node)
        names.bind(name, self.value(match))
        self.fields[Field.ASSIGNED].append(node.byte_range)
        if self._kind_at(node) is not Kind.FUNCTION:
            end = match["value"][0].end_byte if "value" in match else node.end_byte
            self._assigns(names, name, (node.start_byte, end))

    def on_assigned(self, names: Names, node: Node, match: Match) -> None:
        """The target of an assignment. `this.reader = new Reader()` also types the field."""
        target = self.chain(node)
        if not target or target[0] == "?":
            return
        owner = self.owner_at[node.start_byte]
        end = match["value"][0].end_byte if "value" in match else node.end_byte
        if target not in names.bindings or self.definitions[owner].kind is not Kind.FUNCTION:
            self._assigns(names, target, (node.start_byte, end))
        receiver, _, name = target.partition(".")
        if target in names.bindings:
            names.bind(target, self.value(match))
        elif receiver in self.grammar.receivers and name.isidentifier():
            value, parent = self.value(match), self.definitions[owner].parent
            value = names.bindings.get(value, value)  # `this.reader = reader`
            if parent and not value.startswith("@"):
                self.names[parent].bind(name, value if value.endswith("()") else "")

    def on_module(self, names: Names, node: Node, match: Match) -> None:
        """An import. It binds `@alias`, or `@imported`; with `@everything`, all that is there."""
        module = self.text(node).strip("\"'`<>")
        imported = self.text(match["imported"][0]) if "imported" in match else ""
        if "everything" in match:
            names.stars[module] = None
        else:
            alias = self.text(match["alias"][0]) if "alias" in match else imported
            names.bind(alias, f"@{module}:{imported}")

    def on_offered(self, names: Names, node: Node, match: Match) -> None:
        """The name by which other languages call `@offers`, or else the function around it."""
        around = self.definitions[self.owner_at[node.start_byte]].name
        function = self.chain(match["offers"][0]) if "offers" in match else around
        if function:
            self.names[0].bind(OFFERED + self.text(node).strip('"'), function)

    def _kind_at(self, node: Node) -> Kind:
        return self.definitions[self.owner_at[node.start_byte]].kind

    def _assigns(self, names: Names, target: str, span: Span) -> None:
        found = names.assigns.setdefault(target, [])
        if (lines := self.lines(span)) not in found[-1:]:
            found.append(lines)

    @cached_property
    def code(self) -> bytearray:
        """With zeros for strings, comments and defined names. It needs `fields` to be filled."""
        code = bytearray(self.source)
        for start, end in (*self.fields[Field.STRING], *self.fields[Field.COMMENT]):
            code[start:end] = bytes(end - start)
        for one in self.structure.placed:
            code[slice(*one.name_span)] = bytes(one.name_span[1] - one.name_span[0])
        return code

    def spellings(self) -> list[list[str]]:
        """The chains that each node's own code spells."""
        code = self.code
        own: list[list[bytearray]] = [[] for _ in self.definitions]
        starts = run_starts(self.owners).tolist()
        for start, end in zip(starts, [*starts[1:], len(code)], strict=True):
            own[self.owner_at[start]].append(code[start:end])
        texts = (b" ".join(pieces).replace(b"->", b".").replace(b"::", b".") for pieces in own)
        return [self.spelled.findall(text.decode("latin-1")) for text in texts]

    def _scope(self, node: int, spelled: list[str]) -> Scope:
        names, definition, keywords = (
            self.names[node],
            self.definitions[node],
            self.grammar.keywords,
        )
        local = names.bindings if definition.kind is Kind.FUNCTION else {}
        reads = [
            chain
            for chain in dict.fromkeys(spelled)
            if chain[-1] != "(" and chain not in keywords and chain not in local
        ]
        return Scope(
            [self.lines(span) for span in definition.spans],
            list(names.parameters),
            list(names.bases),
            names.returns,
            names.bindings,
            list(names.stars),
            list(names.calls),
            reads,
        )

"""What the nodes of C mean."""

import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import ClassVar

from tree_sitter import Node, Parser, Tree

from grepo_indexer.languages.c.marks import IS_STATIC
from grepo_indexer.languages.c.parsing.layout import MACRO, Layout
from grepo_indexer.languages.c.parsing.macros import parsable
from grepo_indexer.languages.c.parsing.offers import offers
from grepo_indexer.languages.common.syntax.grammar import Grammar
from grepo_indexer.languages.common.syntax.reading import Names, Reading
from grepo_indexer.languages.common.syntax.structure import Match, Structure
from grepo_indexer.languages.parsed import OFFERED, Field, Kind

_KEYWORDS = """
    auto break case char const continue default do double else enum extern float for goto if inline
    int long register restrict return short signed sizeof static struct switch typedef union
    unsigned void volatile while bool true false NULL size_t
    define defined elif endif ifdef ifndef include pragma undef
"""
_INCLUDED = re.compile(rb'["<]([^">\n]{1,300})[">]')
# In a macro: `read(`, `io::read (`, `reader->read(`; but not `name##_read(`
_CALLED = re.compile(rb"(?<![\w#.>:])([A-Za-z_]\w*+(?:(?:\.|->|::)\w++){0,8})\s*+\(")
# C has no `raise`: `abort`, `assert`, `report_error`, `KIT_THROW`, `PyErr_SetString`, `errmsg`
_FAILS = re.compile(
    r"(?:^|_)(?:abort|assert|die|errmsg|error|fail|fatal|panic|raise|throw)$|Err_(?:Set|Format)",
    re.IGNORECASE,
)
_NAMES = ("identifier", "field_identifier", "type_identifier")
_DEEPEST_DECLARATOR = 8
_LONGEST_CALLEE, _LONGEST_FAILURE = 60, 1000  # Bytes.

layout_of = lru_cache(maxsize=1)(Layout)  # One parse asks for it several times.


class CReading(Reading):
    def gather(self) -> None:
        self.layout = layout = layout_of(self.source)
        self._defined_at = {one.name_span[1] for one in layout.found}
        self.fields[Field.STRING] += layout.lexed.strings
        for at in layout.lexed.includes:
            if included := _INCLUDED.match(self.source, at):
                self.names[0].stars[included[1].decode(errors="replace")] = None
                self.fields[Field.STRING].append(included.span())
        for _, at, text in layout.lexed.defines:
            self._read_macro(at, text)
        for one in self.structure.placed:
            if "static" in one.flags:
                self.names[one.node].bind(IS_STATIC, "")
        for name, function, at in offers(layout):
            if function := function or self.definitions[self.owner_at[at]].name:
                self.names[0].bind(OFFERED + name, function)
        super().gather()
        for names in self.names:  # `noexcept(…)` and `static_cast<T>(…)` only look like calls.
            for keyword in self.grammar.keywords.intersection(names.calls):
                del names.calls[keyword]

    def _read_macro(self, at: int, text: bytes) -> None:
        """Its body need be no expression or statement, so only its calls are taken."""
        if not (macro := MACRO.match(text)):
            return
        node, name = self.owner_at[at], macro["name"].decode()
        names = self.names[node]
        if macro["parameters"] is None:
            self.fields[Field.ASSIGNED].append((at, at + macro.end()))
            if self.definitions[node].kind is not Kind.FUNCTION:
                self.names[0].assigns.setdefault(name, []).append(self.lines((at, at + len(text))))
        elif self.definitions[node].name == name:
            for parameter in re.findall(r"\w+", macro["parameters"].decode("latin-1")):
                names.parameters[parameter] = None
                names.bind(parameter, "")
        for call in _CALLED.finditer(text, macro.end()):
            callee = call[1].decode().replace("::", ".").replace("->", ".")
            names.calls[callee] = None
            self.fields[Field.CALL].append((at + call.start(), at + call.end(1)))

    def declared(self, node: Node | None) -> tuple[Node | None, list[str]]:
        """The name in a declarator, and the kinds of what is around it, from the outside in."""
        around: list[str] = []
        while node is not None and len(around) < _DEEPEST_DECLARATOR:
            if (kind := node.type) in _NAMES:
                return node, around
            around.append(kind)
            inner = node.child_by_field_name("declarator")
            if inner is None and kind.endswith("_declarator") and node.named_child_count:
                inner = node.named_child(0)
            node = inner
        return None, around

    def instance(self, type_node: Node) -> str:
        found = "" if type_node.type == "primitive_type" else super().instance(type_node)
        return "" if found[:-2] in self.grammar.keywords else found

    def is_in_function(self, node: Node) -> bool:
        return self.definitions[self.owner_at[node.start_byte]].kind is Kind.FUNCTION

    def on_call(self, names: Names, node: Node, match: Match) -> None:
        """The parser may have taken a function's head for one."""
        start, end = node.byte_range
        if end not in self._defined_at:
            super().on_call(names, node, match)
            if _is_failure(self.source[max(start, end - _LONGEST_CALLEE) : end]):
                stop = self.layout.code.find(b";", end, end + _LONGEST_FAILURE)
                self.fields[Field.RAISE].append((start, max(stop, end)))

    def on_header(self, names: Names, node: Node, match: Match) -> None:
        if (kind := node.child_by_field_name("type")) and self.is_in_function(kind):
            self.on_returns(self.names[self.owner_at[kind.start_byte]], kind, match)

    def on_parameters(self, names: Names, node: Node, match: Match) -> None:
        if self.is_in_function(node):
            name, _ = self.declared(node.child_by_field_name("declarator"))
            if name and (kind := node.child_by_field_name("type")):
                self.on_parameter(names, name, {"type": [kind]})

    def on_declaration(self, names: Names, node: Node, match: Match) -> None:
        if kind := node.child_by_field_name("type"):
            for declarator in node.children_by_field_name("declarator"):
                self.declare(names, kind, declarator)

    def declare(self, names: Names, kind: Node, declarator: Node) -> None:
        name, around = self.declared(declarator)
        if name and around[-1:] != ["function_declarator"]:  # A prototype is no variable.
            value = declarator.child_by_field_name("value")
            self.on_variable(names, name, {"type": [kind]} | ({"value": [value]} if value else {}))

    def on_alias(self, names: Names, node: Node, match: Match) -> None:
        name = (
            node.child_by_field_name("name")
            or self.declared(node.child_by_field_name("declarator"))[0]
        )
        meant = self.chain(node.child_by_field_name("type"))
        if (
            name
            and name.end_byte not in self._defined_at
            and not f".{meant}".endswith(f".{self.text(name)}")
        ):
            names.bind(self.text(name), "" if meant.startswith("?") else meant)


@lru_cache(maxsize=1 << 12)
def _is_failure(callee: bytes) -> bool:
    return bool(_FAILS.search(callee.decode("latin-1")))


class CGrammar(Grammar):
    members: ClassVar = {"field_expression": ("argument", "field")}
    calls: ClassVar[dict[str, str | None]] = {"call_expression": "function"}
    wrappers: ClassVar[dict[str, str | None]] = {
        "parenthesized_expression": None,
        "pointer_expression": "argument",
        "struct_specifier": "name",
        "union_specifier": "name",
    }
    keywords = frozenset(_KEYWORDS.split())
    receivers: ClassVar[tuple[str, ...]] = ()
    reader: ClassVar[type[Reading]] = CReading

    def __init__(self, pointer: object, *folders: Path) -> None:
        super().__init__(pointer, Path(__file__).parent, *folders)

    def query_text(self, names: Sequence[str]) -> str:
        return super().query_text(["uses"])

    def prepared(self, source: bytes) -> bytes:
        return parsable(layout_of(source))

    def tree(self, source: bytes) -> tuple[Tree, bool]:
        """An error in it is most often a macro, and no fault of the file."""
        return Parser(self.language).parse(self.prepared(source)), layout_of(source).lexed.clean

    def structure(self, source: bytes) -> Structure:
        return Layout(source).structure

    def structure_of(
        self, source: bytes, matches: list[tuple[int, Match]], clean: bool
    ) -> Structure:
        return layout_of(source).structure

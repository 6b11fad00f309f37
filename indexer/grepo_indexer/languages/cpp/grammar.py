"""What the nodes of C++ mean, besides those of C."""

import re
from pathlib import Path
from typing import ClassVar

import tree_sitter_cpp
from tree_sitter import Node

from grepo_indexer.languages.c.marks import IS_CPP, NAMESPACE, QUALIFIER
from grepo_indexer.languages.c.parsing.grammar import CGrammar, CReading
from grepo_indexer.languages.common.syntax.reading import Names
from grepo_indexer.languages.common.syntax.structure import Match

_KEYWORDS = """
    and catch class const_cast constexpr decltype delete dynamic_cast explicit final friend mutable
    namespace new noexcept not nullptr operator or override private protected public
    reinterpret_cast requires static_assert static_cast template this throw try typename using
    virtual
"""
_ONLY_CPP = re.compile(rb"::|template\s*+<|namespace\b[\w\s]{0,80}\{|class\s[\w\s]{1,80}[{:]")
_REVERSED_QUALIFIER = re.compile(rb"::(\w++)(?!::)")  # A fixed start is many times faster.
# What stands for its first argument: `std::unique_ptr<Reader>`, `make_shared<Reader>`, `RefPtr<…>`
_POINTER = re.compile(r"(?:_ptr|Ptr|\boptional|\bmake_(?:unique|shared)|_cast)$")
_MOST_QUALIFIERS = 100


class CppReading(CReading):
    def gather(self) -> None:
        super().gather()
        code, module = self.layout.code, self.names[0]
        for name in self.layout.opened:
            module.bind(NAMESPACE + name, "")
        macros = (text for _, _, text in self.layout.lexed.defines)
        for name in dict.fromkeys(_REVERSED_QUALIFIER.findall(b" ".join([code, *macros])[::-1])):
            module.bind(QUALIFIER + name[::-1].decode(), "")
        if _ONLY_CPP.search(code):
            module.bind(IS_CPP, "")

    def instance(self, type_node: Node) -> str:
        return super().instance(self._pointee(type_node) or type_node)

    def value(self, match: Match) -> str:
        """Of `auto reader = std::make_unique<Reader>()` too."""
        found = super().value(match)
        callee = match["value"][0].child_by_field_name("function") if "value" in match else None
        is_made = callee and _POINTER.search(found.removesuffix("()"))
        return self.instance(callee) if callee and is_made else found

    def _pointee(self, node: Node) -> Node | None:
        """The `Reader` of `std::unique_ptr<Reader>`."""
        if self.source[node.end_byte - 1] != ord(">") or not _POINTER.search(self.chain(node)):
            return None
        template = node.child_by_field_name("name") if node.type == "qualified_identifier" else node
        arguments = template and template.child_by_field_name("arguments")
        return arguments.named_child(0) if arguments and arguments.named_child_count else None

    def on_call(self, names: Names, node: Node, match: Match) -> None:
        made = (
            self._pointee(node) if self.source.startswith(b"std::make_", node.start_byte) else None
        )
        super().on_call(names, made or node, match)

    def on_made(self, names: Names, node: Node, match: Match) -> None:
        if kind := node.child_by_field_name("type"):
            self.on_call(names, kind, match)

    def on_initializer(self, names: Names, node: Node, match: Match) -> None:
        """Of a member or, since that looks the same, of a base class."""
        if target := node.named_child(0):
            self.on_call(names, target, match)

    def on_bases(self, names: Names, node: Node, match: Match) -> None:
        for base in node.named_children:
            if base.type != "access_specifier":
                self.on_base(names, base, match)

    def on_placeholder(self, names: Names, node: Node, match: Match) -> None:
        """A template's parameter hides any class of its name."""
        if node.named_child_count and (name := node.named_child(0)) and names is not self.names[0]:
            names.bind(self.text(name), "")

    def declare(self, names: Names, kind: Node, declarator: Node) -> None:
        """In a function, `Reader reader(path);` is no prototype, and calls a constructor."""
        name, around = self.declared(declarator)
        is_object = around in ([], ["function_declarator"]) or (
            around == ["init_declarator"]
            and self.source[declarator.end_byte - 1] in b")}"
            and declarator.child_count == 2
        )
        if name and is_object and kind.type != "primitive_type" and self.is_in_function(name):
            self.on_variable(names, name, {"type": [kind]})
            self.on_call(names, kind, {})
        else:
            super().declare(names, kind, declarator)


class CppGrammar(CGrammar):
    members: ClassVar = CGrammar.members | {"qualified_identifier": ("scope", "name")}
    calls: ClassVar = CGrammar.calls | {
        "new_expression": "type",
        "compound_literal_expression": "type",
    }
    wrappers: ClassVar = CGrammar.wrappers | {
        "template_function": "name",
        "template_method": "name",
        "template_type": "name",
        "type_descriptor": "type",
        "dependent_name": None,
        "dependent_type": None,
    }
    keywords = CGrammar.keywords.union(_KEYWORDS.split())
    receivers = ("this",)
    reader = CppReading

    def __init__(self) -> None:
        super().__init__(tree_sitter_cpp.language(), Path(__file__).parent)

    def chain(self, source: bytes, node: Node | None) -> str:
        """`a::b::c` nests to the right, where a chain is followed by recursion."""
        if node is not None and node.end_byte - node.start_byte > 3 * _MOST_QUALIFIERS:
            is_qualified = node.type == "qualified_identifier"
            if is_qualified and source.count(b"::", *node.byte_range) > _MOST_QUALIFIERS:
                return ""
        return super().chain(source, node)

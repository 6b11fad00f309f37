"""What Go's nodes mean."""

import re
from pathlib import Path
from typing import ClassVar

import tree_sitter_go
from tree_sitter import Node

from grepo_indexer.languages.common.syntax.grammar import Grammar
from grepo_indexer.languages.common.syntax.reading import Names, Reading
from grepo_indexer.languages.common.syntax.structure import Match

_KEYWORDS = """
    break case chan const continue default defer else fallthrough for func go goto if import
    interface map package range return select struct switch type var nil true false iota _
    any bool byte error float64 int int32 int64 rune string uint uint32 uint64
"""
# example.org/go-yaml/v3 and example.org/yaml.v3 are both used as `yaml`
_PACKAGE = re.compile(r"(\w+)(?:-go)?(?:[./]v\d+)?$")


class GoReading(Reading):
    def on_import(self, names: Names, node: Node, match: Match) -> None:
        path, alias = node.child_by_field_name("path"), node.child_by_field_name("name")
        module = self.text(path).strip('"`') if path else ""
        if alias and self.text(alias) == ".":
            names.stars[module] = None
        elif package := _PACKAGE.search(module[-200:]):
            names.bind(self.text(alias) if alias else package[1], f"@{module}:")

    def on_parameters(self, names: Names, node: Node, match: Match) -> None:
        """`a, b int`. The receiver is none."""
        kind = node.child_by_field_name("type")
        for name in node.children_by_field_name("name") if kind else ():
            if kind and names.bindings.get(self.text(name)) != "@self":
                self.on_parameter(names, name, {"type": [kind]})

    def on_result(self, names: Names, node: Node, match: Match) -> None:
        """Of `(*Reader, error)`, the first."""
        first = (
            node.named_child(0) if node.type == "parameter_list" and node.named_children else None
        )
        self.on_returns(names, (first and first.child_by_field_name("type")) or node, match)

    def on_declaration(self, names: Names, node: Node, match: Match) -> None:
        """In `reader, err := Open()`, only the first has what `Open` returns."""
        left, kind = node.child_by_field_name("left"), node.child_by_field_name("type")
        right = node.child_by_field_name("right") or node.child_by_field_name("value")
        values = right.named_children if right and node.type != "range_clause" else []
        declared = left.named_children if left else node.children_by_field_name("name")
        for position, name in enumerate(it for it in declared if it.type == "identifier"):
            known = {"type": [kind] if kind else [], "value": values[position : position + 1]}
            self.on_variable(names, name, {key: nodes for key, nodes in known.items() if nodes})


class GoGrammar(Grammar):
    members: ClassVar = {"selector_expression": ("operand", "field")}
    calls: ClassVar = {
        "call_expression": "function",
        "composite_literal": "type",
        "type_assertion_expression": "type",
    }
    wrappers: ClassVar = {
        "pointer_type": None,
        "parenthesized_type": None,
        "parenthesized_expression": None,
        "generic_type": "type",
        "unary_expression": "operand",
    }
    keywords = frozenset(_KEYWORDS.split())
    receivers = ()
    reader = GoReading

    def __init__(self) -> None:
        super().__init__(tree_sitter_go.language(), Path(__file__).parent)

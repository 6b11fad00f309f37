"""One tree-sitter pass, and the definitions that it finds."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np
import tree_sitter_python
from tree_sitter import Language, Node, Parser, Query, QueryCursor

from grepo_indexer.arrays import Ints
from grepo_indexer.parsed import Kind
from grepo_indexer.parsing.repair import isolate_errors

_PYTHON = Language(tree_sitter_python.language())
_QUERY = Query(
    _PYTHON,
    """
    [(function_definition) (class_definition)] @definition
    (comment) @comment
    (string_content) @string
    (expression_statement (string) @docstring)
    (call function: (_) @callee)
    (if_statement condition: (_) @condition)
    (elif_clause condition: (_) @condition)
    (while_statement condition: (_) @condition)
    (raise_statement) @raise
    (return_statement) @return
    (assignment) @assignment
    (augmented_assignment left: (_) @target)
    (for_statement left: (_) @target)
    (for_in_clause left: (_) @target)
    (named_expression name: (_) @target)
    (as_pattern_target) @target
    (lambda_parameters) @target
    [(import_statement) (import_from_statement)] @import
    """,
)
_NAME = re.compile(r"\w+")


@dataclass(slots=True)
class Definition:
    """A node: every `def` or `class` of one qualified name, or the module itself."""

    name: str
    kind: Kind
    parent: int
    syntax: list[Node] = field(default_factory=list)
    spans: list[tuple[int, int]] = field(default_factory=list)  # Bytes, decorators included.


class Syntax:
    """The captures of a file, in source order, and the definition that owns each byte."""

    def __init__(self, source: bytes) -> None:
        self.source = source
        parser = Parser(_PYTHON)
        tree = parser.parse(source)
        self.clean = not tree.root_node.has_error
        if not self.clean and (repaired := isolate_errors(source, tree, parser)) is not source:
            self.source, tree = repaired, parser.parse(repaired)
        self.captures: dict[str, list[Node]] = defaultdict(list)
        for name, nodes in QueryCursor(_QUERY).captures(tree.root_node).items():
            self.captures[name] = sorted(nodes, key=lambda node: node.start_byte)
        self.definitions = [Definition("", Kind.MODULE, 0, spans=[(0, len(source))])]
        self.nested: list[Node] = []  # Definitions inside functions, which are not nodes.
        self.owners = np.zeros(len(source) + 1, np.int32)
        self._find_definitions()

    def text(self, node: Node | None) -> str:
        if node is None:
            return ""
        return self.source[node.start_byte : node.end_byte].decode(errors="replace")

    def owners_of(self, nodes: list[Node]) -> Ints:
        return self.owners[[node.start_byte for node in nodes]]

    def owned(self, capture: str) -> list[tuple[int, Node]]:
        nodes = self.captures[capture]
        return list(zip(self.owners_of(nodes).tolist(), nodes, strict=True))

    def _find_definitions(self) -> None:
        positions: dict[str, int] = {}
        enclosing = [(len(self.source) + 1, 0, Kind.MODULE)]
        for node in self.captures["definition"]:
            while enclosing[-1][0] <= node.start_byte:
                enclosing.pop()
            _, parent, parent_kind = enclosing[-1]
            name = self.text(node.child_by_field_name("name"))
            if parent_kind is Kind.FUNCTION or not _NAME.fullmatch(name):
                self.nested.append(node)
                continue
            kind = Kind.CLASS if node.type == "class_definition" else Kind.FUNCTION
            name = f"{self.definitions[parent].name}.{name}" if parent else name
            position = positions.setdefault(name, len(self.definitions))
            if position == len(self.definitions):
                self.definitions.append(Definition(name, kind, parent))
            start, end = decorated(node).start_byte, _end_of_code(node)
            self.definitions[position].syntax.append(node)
            self.definitions[position].spans.append((start, end))
            self.owners[start:end] = position
            enclosing.append((node.end_byte, position, kind))


def decorated(definition: Node) -> Node:
    """The definition with its decorators."""
    previous = definition.prev_named_sibling
    if previous is not None and previous.type in ("decorator", "comment"):
        parent = definition.parent
        if parent is not None and parent.type == "decorated_definition":
            return parent
    return definition


def _end_of_code(node: Node) -> int:
    """Where a definition's last statement ends. Tree-sitter includes comments after it."""
    while code := [child for child in node.children if child.type != "comment"]:
        node = code[-1]
        if node.type != "block" and not node.type.endswith(
            ("_statement", "_clause", "_definition")
        ):
            break
    return node.end_byte

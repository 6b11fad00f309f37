"""One tree-sitter pass, and the definitions that it finds."""

from collections import defaultdict
from dataclasses import dataclass, field
from operator import attrgetter

import numpy as np
import tree_sitter_python
from tree_sitter import Language, Node, Parser, Query, QueryCursor

from grepo_indexer.arrays import Ints
from grepo_indexer.languages.parsed import Kind
from grepo_indexer.languages.python.limits import why_unparsable
from grepo_indexer.languages.python.parsing.dedents import tree_despite_dedents
from grepo_indexer.languages.python.parsing.outline import Block, blocks_by_indent, blocks_by_tree
from grepo_indexer.languages.python.parsing.repair import repair

_PYTHON = Language(tree_sitter_python.language())
_START = attrgetter("start_byte")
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
    (augmented_assignment left: (_) @target @updated)
    (for_statement left: (_) @target @bound)
    (for_in_clause left: (_) @target @passing)
    (named_expression name: (_) @target @bound)
    (as_pattern_target) @target @bound
    (lambda_parameters) @target @passing
    (global_statement (identifier) @global)
    (attribute object: (call)) @after_call
    [(import_statement) (import_from_statement)] @import
    """,
)


@dataclass(slots=True)
class Definition:
    """A node: every `def` or `class` of one qualified name, or the module itself."""

    name: str
    kind: Kind
    parent: int
    syntax: list[Node] = field(default_factory=list)
    spans: list[tuple[int, int]] = field(default_factory=list)  # Bytes, decorators included.
    name_spans: list[tuple[int, int]] = field(default_factory=list)


class Syntax:
    """The captures of a file, in source order, and the definition that owns each byte."""

    def __init__(self, source: bytes) -> None:
        self.source = source
        parser = Parser(_PYTHON)
        # An index skips such a file. An issue's code and an editor's buffer come here unchecked.
        tree = parser.parse(b"" if why_unparsable(source) else source)
        self.clean = not tree.root_node.has_error
        if not self.clean:
            self.source, lines = repair(source)
            if self.source != source:
                tree = parser.parse(self.source)
            elif whole := tree_despite_dedents(parser, source, lines):
                tree, self.clean = whole, True
        self.captures: dict[str, list[Node]] = defaultdict(list)
        for name, nodes in QueryCursor(_QUERY).captures(tree.root_node).items():
            self.captures[name] = sorted(nodes, key=_START)
        self.definitions = [Definition("", Kind.MODULE, 0, spans=[(0, len(source))])]
        self.nested: list[Node] = []  # Definitions inside functions, which are not nodes.
        self.owners = np.zeros(len(source) + 1, np.int32)
        found = self.captures["definition"]
        self._find_definitions(
            blocks_by_tree(found) if self.clean else blocks_by_indent(self.source, lines, found)
        )

    def text(self, node: Node | None) -> str:
        if node is None:
            return ""
        return self.source[node.start_byte : node.end_byte].decode(errors="replace")

    def owners_of(self, nodes: list[Node]) -> Ints:
        return self.owners[list(map(_START, nodes))]

    def owned(self, capture: str) -> list[tuple[int, Node]]:
        nodes = self.captures[capture]
        return list(zip(self.owners_of(nodes).tolist(), nodes, strict=True)) if nodes else []

    def _find_definitions(self, blocks: list[Block]) -> None:
        positions: dict[str, int] = {}
        enclosing = [(len(self.source) + 1, 0, Kind.MODULE)]
        for block in blocks:
            while enclosing[-1][0] <= block.name[0]:
                enclosing.pop()
            _, parent, parent_kind = enclosing[-1]
            name = self.source[slice(*block.name)].decode(errors="replace")
            if parent_kind is Kind.FUNCTION or not name.isidentifier():
                if block.node:
                    self.nested.append(block.node)
                continue
            name = f"{self.definitions[parent].name}.{name}" if parent else name
            position = positions.setdefault(name, len(self.definitions))
            if position == len(self.definitions):
                self.definitions.append(Definition(name, block.kind, parent))
            definition = self.definitions[position]
            if block.node:
                definition.syntax.append(block.node)
            definition.name_spans.append(block.name)
            definition.spans.append((block.start, block.end))
            self.owners[block.start : block.end] = position
            enclosing.append((block.end, position, block.kind))

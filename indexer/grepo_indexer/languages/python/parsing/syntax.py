"""One tree-sitter pass, and the definitions that it finds."""

from collections import defaultdict
from functools import cached_property
from operator import attrgetter
from pathlib import Path

import numpy as np
import tree_sitter_python
from tree_sitter import Language, Node, Parser, Query, QueryCursor

from grepo_indexer.languages.assembling import Definition, Span
from grepo_indexer.languages.parsed import Kind
from grepo_indexer.languages.python.limits import why_unparsable
from grepo_indexer.languages.python.parsing.blocks import (
    Block,
    Header,
    blocks_by_indent,
    blocks_by_tree,
)
from grepo_indexer.languages.python.parsing.dedents import tree_despite_dedents
from grepo_indexer.languages.python.parsing.repair import repair

_PYTHON = Language(tree_sitter_python.language())
_START = attrgetter("start_byte")
_RANGE = attrgetter("byte_range")
_QUERY = Query(_PYTHON, (Path(__file__).parents[1] / "query.scm").read_text("utf-8"))


class Syntax:
    """The captures of a file, and the definition that owns each byte."""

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
        # Where bytes are characters, slicing this spares decoding each piece.
        self._ascii = self.source.decode() if self.source.isascii() else ""
        self._captures = defaultdict(list, QueryCursor(_QUERY).captures(tree.root_node))
        self.definitions = [Definition("", Kind.MODULE, 0, spans=[(0, len(source))])]
        self.headers: list[list[Header]] = [[]]  # Of each definition.
        self.nested: list[Node] = []  # Definitions inside functions, which are not nodes.
        self.owners = np.zeros(len(source) + 1, np.int32)
        self.owner_at = self.owners.data  # Quicker, for one byte.
        self._captures["definition"].sort(key=_START)
        blocks = blocks_by_tree(self.source, self._captures)
        self._find_definitions(
            blocks if self.clean else blocks_by_indent(self.source, lines, blocks)
        )

    def text(self, node: Node | None) -> str:
        if node is None:
            return ""
        start, end = node.byte_range
        return self._ascii[start:end] or self.source[start:end].decode(errors="replace")

    def spans(self, capture: str) -> list[Span]:
        return list(map(_RANGE, self._captures[capture]))

    def starts(self, *captures: str) -> list[int]:
        return [node.start_byte for capture in captures for node in self._captures[capture]]

    def owned(self, capture: str) -> list[tuple[int, Node]]:
        """In source order, each with the definition that it is in."""
        nodes, owner_at = self._captures[capture], self.owner_at
        nodes.sort(key=_START)
        return [(owner_at[node.start_byte], node) for node in nodes]

    @cached_property
    def assignments(self) -> list[tuple[int, Node, Node | None]]:
        """Those of `owned`, each with its left side."""
        found = self.owned("assignment")
        return [(owner, node, node.child_by_field_name("left")) for owner, node in found]

    def _find_definitions(self, blocks: list[Block]) -> None:
        positions: dict[str, int] = {}
        enclosing = [(len(self.source) + 1, 0, Kind.MODULE)]
        for block in blocks:
            while enclosing[-1][0] <= block.name[0]:
                enclosing.pop()
            _, parent, parent_kind = enclosing[-1]
            name = self.source[slice(*block.name)].decode(errors="replace")
            if parent_kind is Kind.FUNCTION or not name.isidentifier():
                if block.header:
                    self.nested.append(block.header.node)
                continue
            name = f"{self.definitions[parent].name}.{name}" if parent else name
            position = positions.setdefault(name, len(self.definitions))
            if position == len(self.definitions):
                self.definitions.append(Definition(name, block.kind, parent))
                self.headers.append([])
            definition = self.definitions[position]
            if block.header:
                self.headers[position].append(block.header)
            definition.name_spans.append(block.name)
            definition.spans.append((block.start, block.end))
            self.owners[block.start : block.end] = position
            enclosing.append((block.end, position, block.kind))

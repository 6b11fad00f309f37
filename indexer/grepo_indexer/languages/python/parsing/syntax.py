"""One tree-sitter pass, and the definitions that it finds."""

from collections import defaultdict
from functools import cached_property
from operator import attrgetter
from pathlib import Path

import numpy as np
import tree_sitter_python
from tree_sitter import Language, Node, Parser, Query, QueryCursor

from grepo_indexer.languages.common.assembling import Definition, Span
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

LONGEST_PLAIN = 200
_CONSTANTS = frozenset(["None", "True", "False"])
_PYTHON = Language(tree_sitter_python.language())
_START = attrgetter("start_byte")
_RANGE = attrgetter("byte_range")
_QUERY = Query(_PYTHON, (Path(__file__).parents[1] / "query.scm").read_text("utf-8"))


Assignment = tuple[int, Node, Node, Span, str]
"""Its definition, itself, its left side, and where that is and what `Syntax.plain` makes of it."""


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
        self._letters = self.source.decode("latin-1")  # Right wherever the source is ASCII.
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
        text = self._letters[start:end]
        return text if text.isascii() else self.source[start:end].decode(errors="replace")

    def plain(self, start: int, end: int) -> str:
        """An expression that is only names and dots, as most are; or else "".

        Reading that from the text costs a fraction of asking the tree.
        """
        text = self._letters[start:end] if end - start < LONGEST_PLAIN and self.clean else ""
        is_plain = text.replace(".", "").isidentifier() and text.isascii()
        return text if is_plain and text not in _CONSTANTS else ""

    def spans(self, capture: str) -> list[Span]:
        return list(map(_RANGE, self._captures[capture]))

    def starts(self, capture: str) -> list[int]:
        return list(map(_START, self._captures[capture]))

    def owned(self, capture: str) -> list[tuple[int, Node]]:
        """Each with the definition that it is in."""
        return [(self.owner_at[node.start_byte], node) for node in self.ordered(capture)]

    def ordered(self, capture: str) -> list[Node]:
        return sorted(self._captures[capture], key=_START)

    @cached_property
    def assignments(self) -> list[Assignment]:
        found = []
        for node in self.ordered("assignment"):
            left = node.child_by_field_name("left") or node
            span = left.byte_range
            found.append((self.owner_at[span[0]], node, left, span, self.plain(*span)))
        return found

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

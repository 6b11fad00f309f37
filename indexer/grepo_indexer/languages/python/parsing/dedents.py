"""Valid Python that tree-sitter rejects: a line in brackets that stands left of its statement.

After an operator, tree-sitter's scanner takes such a line for the end of the block.
"""

import re

from tree_sitter import Parser, Tree

from grepo_indexer.languages.python.parsing.repair import Line, without_text

_MOST_LINE_ENDS = 5_000  # Putting one back takes time that grows with the depth of the tree.
# From the end of a line's code to the next code. Comments are blank by now.
_BREAK = re.compile(rb"(?<![ \t\f])(?:[ \t\f]*+\\?\n)++(?P<indent>[ \t\f]*+)")


def tree_despite_dedents(parser: Parser, source: bytes, lines: list[Line]) -> Tree | None:
    """The tree of `source`, if such lines are all that is wrong with it."""
    code, joined = without_text(source), bytearray(source)
    for line in lines:
        for gap in _BREAK.finditer(code, line.start, line.end):
            if len(gap["indent"].expandtabs()) < line.indent:
                joined[gap.start() : gap.end()] = b" " * len(gap[0])
    if not 0 < source.count(b"\n") - joined.count(b"\n") <= _MOST_LINE_ENDS:
        return None
    tree = parser.parse(bytes(joined))
    if tree.root_node.has_error:
        return None
    start = 0
    for row, line_end in enumerate(re.finditer(rb"\n", source)):
        at, end = line_end.span()
        if joined[at] != source[at]:  # The nodes after it get their rows and columns back.
            tree.edit(at, end, end, (row, at - start), (row, end - start), (row + 1, 0))
        start = end
    return tree

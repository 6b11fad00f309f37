"""Where each `def` and `class` stands: by the tree, or by indentation if the tree has errors."""

from collections.abc import Mapping
from dataclasses import dataclass

from tree_sitter import Node

from grepo_indexer.languages.parsed import Kind
from grepo_indexer.languages.python.parsing.repair import HEADER, Line


@dataclass(slots=True)
class Header:
    """A `def` or `class` that the tree has."""

    node: Node
    start: int  # Of its decorators.
    name: tuple[int, int]


@dataclass(slots=True)
class Block:
    """One `def` or `class`, in bytes."""

    kind: Kind
    name: tuple[int, int]
    start: int  # Decorators included.
    end: int
    header: Header | None  # None if it does not parse.


def blocks_by_tree(source: bytes, captures: Mapping[str, list[Node]]) -> list[Block]:
    comment_ends = {comment.end_byte for comment in captures["comment"]}
    starts = {
        node.start_byte: decorated.start_byte
        for decorated in captures["decorated"]
        if (node := decorated.child_by_field_name("definition"))
    }
    blocks = []
    for node in captures["definition"]:
        if name := node.child_by_field_name("name"):
            kind = Kind.CLASS if node.type == "class_definition" else Kind.FUNCTION
            start, end = node.byte_range
            if end in comment_ends or source[end - 1 : end].isspace():
                end = _end_of_code(node)
            header = Header(node, starts.get(start, start), name.byte_range)
            blocks.append(Block(kind, header.name, header.start, end, header))
    return blocks


def blocks_by_indent(source: bytes, lines: list[Line], by_tree: list[Block]) -> list[Block]:
    parsed = {block.name: block.header for block in by_tree}
    blocks: list[Block] = []
    unfinished: list[tuple[int, Block]] = []
    decorators: list[Line] = []
    for line in lines:
        # `) -> None:` goes on with the line above, though its opening bracket is gone.
        if source[line.start] != ord(" "):
            while unfinished and unfinished[-1][0] >= line.indent:
                unfinished.pop()
        if header := HEADER.match(source, line.start):
            kind, name = Kind.FUNCTION if header["def"] else Kind.CLASS, header.span("name")
            start = next((up for up in decorators if up.indent == line.indent), line).start
            blocks.append(Block(kind, name, start, line.end, parsed.get(name)))
            unfinished.append((line.indent, blocks[-1]))
        if source[line.start] == ord("@"):
            decorators.append(line)
        else:
            decorators.clear()
        for _, block in unfinished:
            block.end = line.end
    return blocks


def _end_of_code(node: Node) -> int:
    """Where a definition's last statement ends. Tree-sitter includes comments after it."""
    while code := [child for child in node.children if child.type != "comment"]:
        node = code[-1]
        if node.type != "block" and not node.type.endswith(
            ("_statement", "_clause", "_definition")
        ):
            break
    return node.end_byte

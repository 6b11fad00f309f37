"""Where each `def` and `class` stands: by the tree, or by indentation if the tree has errors."""

from dataclasses import dataclass

from tree_sitter import Node

from grepo_indexer.languages.parsed import Kind
from grepo_indexer.languages.python.parsing.repair import HEADER, Line


@dataclass(slots=True)
class Block:
    """One `def` or `class`, in bytes."""

    kind: Kind
    name: tuple[int, int]
    start: int  # Decorators included.
    end: int
    node: Node | None  # None if its header does not parse.


def blocks_by_tree(definitions: list[Node]) -> list[Block]:
    return [
        Block(
            Kind.CLASS if node.type == "class_definition" else Kind.FUNCTION,
            name.byte_range,
            decorated(node).start_byte,
            _end_of_code(node),
            node,
        )
        for node in definitions
        if (name := node.child_by_field_name("name"))
    ]


def blocks_by_indent(source: bytes, lines: list[Line], definitions: list[Node]) -> list[Block]:
    nodes = {block.name: block.node for block in blocks_by_tree(definitions)}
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
            blocks.append(Block(kind, name, start, line.end, nodes.get(name)))
            unfinished.append((line.indent, blocks[-1]))
        if source[line.start] == ord("@"):
            decorators.append(line)
        else:
            decorators.clear()
        for _, block in unfinished:
            block.end = line.end
    return blocks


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

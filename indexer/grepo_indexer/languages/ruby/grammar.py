"""What Ruby's nodes mean."""

import re
from pathlib import Path

import tree_sitter_ruby
from tree_sitter import Node, Parser, Tree

from grepo_indexer.languages.common.syntax.grammar import Grammar
from grepo_indexer.languages.common.syntax.repair import blanked, conflict_markers
from grepo_indexer.languages.common.syntax.structure import Found, Match
from grepo_indexer.languages.parsed import Kind
from grepo_indexer.languages.ruby import blocks
from grepo_indexer.languages.ruby.reading import RubyReading
from grepo_indexer.languages.ruby.repair import broken_lines

_LONGEST_CHAIN = 10
_LONGEST_NAME = 200
_MOST_ENCLOSING = 24  # Nodes that are looked through for a class's name.
_MAKES_CLASS = re.compile(rb"(?:::)?(?:(?:Struct|Class|Module)\.new|Data\.define)\b")
_MAKES_FUNCTION = re.compile(rb"->|(?:lambda|proc|Proc\.new) *+(?:\{|do\b)")
# total, @cart, Shop::Cart, ::Shop
_NAME = re.compile(
    rb"(?:@@?|::)?[A-Za-z_\x80-\xff][\w\x80-\xff]*+(?:::[A-Z][\w\x80-\xff]*+)*+[?!]?"
)


def _text(source: bytes, node: Node) -> str:
    start, end = node.byte_range
    return source[start : min(end, start + 4 * _LONGEST_NAME)].decode(errors="replace")


def _is_sound(tree: Tree) -> bool:
    """The grammar takes an `end` too many for a name."""
    root = tree.root_node
    is_stray = (it.type == "identifier" and it.text == b"end" for it in root.named_children)
    return not root.has_error and not any(is_stray)


class RubyGrammar(Grammar):
    receivers = ("self",)
    reader = RubyReading

    def __init__(self) -> None:
        super().__init__(tree_sitter_ruby.language(), Path(__file__).parent)

    def tree(self, source: bytes) -> tuple[Tree, bool]:
        """A repair may cost the broken definition itself, but no more."""
        parse = Parser(self.language).parse
        tree = parse(source)
        if _is_sound(tree):
            return tree, True
        source = blanked(source, conflict_markers(source))
        faults = broken_lines(source, lambda piece: _is_sound(parse(piece + b"\n")))
        repaired = parse(blanked(source, faults))
        is_worse = self.count_definitions(repaired) + 1 < self.count_definitions(tree)
        return tree if is_worse else repaired, False

    def count_definitions(self, tree: Tree) -> int:
        matches = self.matches(tree, with_uses=False)
        return sum("function" in match or "class" in match for _, match in matches)

    def found(self, source: bytes, match: Match) -> Found | None:
        if "given_block" in match:
            return self._block(source, match)
        if "made" in match:
            made = match["made"]
            if _MAKES_CLASS.match(source, made[0].start_byte):
                shape = "class"
            elif _MAKES_FUNCTION.match(source, made[0].start_byte):
                shape = "function"
            else:
                return None
            match = {shape: [made[0].parent or made[0]], "name": match["name"], "body": made}
        one = super().found(source, match)
        if one is None:
            return None
        if "holder" in match and (holder := _text(source, match["holder"][0])) != "self":
            one.name = f"{holder.replace('::', '.')}.{one.name}" if holder[0] != "(" else one.name
        if "." in one.name or one.kind is None:
            self._place(source, match["name"][0], one)
        return one

    def name(self, source: bytes, node: Node) -> str:
        """An operator may be a backtick, and a symbol's colon is no part of it."""
        text = "".join(_text(source, node).split())
        return text.replace("::", ".").removeprefix(":")

    def _place(self, source: bytes, name: Node, one: Found) -> None:
        """In `module Shop`, `class Shop::Cart` and `def Shop.open` do not mean `Shop::Shop`."""
        if one.name.startswith("."):
            one.name = one.name[1:]
            one.flags.add("absolute")
            return
        enclosing: list[str] = []
        node = name.parent and name.parent.parent
        for _ in range(_MOST_ENCLOSING):
            if node is None:
                break
            if node.type in ("class", "module") and (own := node.child_by_field_name("name")):
                enclosing[:0] = filter(None, self.name(source, own).split("."))
            node = node.parent
        enclosing = list(dict.fromkeys(enclosing))  # Those around it may repeat a name too.
        if (first := one.name.partition(".")[0]) in enclosing:
            one.name = ".".join([*enclosing[: enclosing.index(first)], one.name])
            one.flags.add("absolute")

    def _block(self, source: bytes, match: Match) -> Found | None:
        callee, call = match["name"][0], match["given_block"][0]
        if source[callee.start_byte : callee.end_byte] not in blocks.CALLEES:
            return None
        receiver, arguments = map(call.child_by_field_name, ("receiver", "arguments"))
        first = arguments.named_child(0) if arguments and arguments.named_child_count else None
        if first and first.type == "pair":  # task build: :clean
            first = first.child_by_field_name("key")
        block = blocks.defined_by(
            (self.chain(source, receiver) or "?").removeprefix("Object.") if receiver else "",
            _text(source, callee),
            first and blocks.Argument(first.type, _text(source, first)),
        )
        if block is None or not block.name or not all(block.name.split(".")):
            return None
        name = first if first and block.name != _text(source, callee) else callee
        name_span = name.start_byte, min(name.end_byte, name.start_byte + _LONGEST_NAME)
        body = match["body"][0].byte_range
        one = Found(block.kind, block.name, call.byte_range, name_span, body)
        if block.kind is not Kind.FUNCTION:
            self._place(source, callee, one)
        return one

    def chain(self, source: bytes, node: Node | None) -> str:
        """Every step is a call, so only `new` is `()`. `@cart` is `self.cart`."""
        steps = ""
        for _ in range(_LONGEST_CHAIN):
            if node is None:
                break
            start, end = node.byte_range
            if end - start <= _LONGEST_NAME and _NAME.fullmatch(source, start, end):
                return _joined(source[start:end].decode(errors="replace"), steps)
            if node.type == "call" and (method := node.child_by_field_name("method")):
                if (node := node.child_by_field_name("receiver")) is None:
                    return _joined(_text(source, method), steps)
                steps = f".{_text(source, method)}{steps}"
            elif node.type == "parenthesized_statements" and node.named_child_count == 1:
                node = node.named_child(0)
            else:
                break
        return "?" + steps if steps else ""


def _joined(first: str, steps: str) -> str:
    if first[0] == "@":
        first = f"self.{first.lstrip('@')}"
    elif first == "new":
        first = "self.class()"
    elif "::" in first:
        first = ("Object" * first.startswith("::") + first).replace("::", ".")
    if ".new" in steps:
        steps = re.sub(r"\.new(?![^.])", "()", steps)
    return first + steps

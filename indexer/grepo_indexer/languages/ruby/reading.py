"""What a Ruby file's definitions bind and use."""

import re

from tree_sitter import Node

from grepo_indexer.languages.common.assembling import Span
from grepo_indexer.languages.common.syntax.reading import Names, Reading
from grepo_indexer.languages.common.syntax.structure import Match
from grepo_indexer.languages.parsed import Field, Kind, Trait

_KEYWORDS = """
    alias and begin break case class def defined? do else elsif end ensure false for if in module
    next nil not or redo rescue retry return self then true undef unless until when while yield
    private protected public module_function include extend prepend require require_relative raise
    attr_reader attr_writer attr_accessor alias_method define_method
"""
_NO_CALLS = frozenset(_KEYWORDS.encode().split())
# In `total(@cart, rate: Shop::RATE).net :gross`: `total`, `@cart` and `Shop::RATE`
_WORD = re.compile(
    rb"[A-Za-z_@](?<![\w.@$%\x80-\xff].)(?<![^:]:.)(?<![\w)]::.)@?[\w\x80-\xff]*+"
    rb"(?:::[A-Z]\w*+)*+(?:[?!](?!=))?+(?!:[^:])"
)
_SET = re.compile(rb" *+=(?![=~>])")
_CALLBACKS = ("before_", "after_", "around_")
_SENDERS = ("send", "public_send", "__send__", "try", "method", "validate")


class RubyReading(Reading):
    def gather(self) -> None:
        self._aliases: list[Span] = []
        super().gather()
        for one in self.structure.placed:
            if one.kind is Kind.FUNCTION and one.body:
                self._note_result(self.names[one.node], one.body)
        for names in self.names:  # Ruby looks in the last mixin first, and in the superclass last.
            names.bases = dict.fromkeys(reversed(names.bases))
        self._read_words()

    def _read_words(self) -> None:
        """A name with no receiver is a call unless it is local, and no parser can tell which."""
        code, calls, owner_at = self.code, self.fields[Field.CALL], self.owner_at
        for start, end in (*calls, *self._aliases):
            code[start:end] = bytes(end - start)
        starts = {one.span[0] for one in self.structure.placed if one.kind is Kind.FUNCTION}
        self._reads: list[list[str]] = [[] for _ in self.names]
        for found in _WORD.finditer(bytes(code)):
            if found[0] in _NO_CALLS:
                continue
            word, at = found[0].decode(errors="replace"), found.start()
            names = self.names[node := owner_at[at]]
            if word[0].isupper():
                root = "Object." if code[at - 2 : at] == b"::" else ""
                self._reads[node].append(root + word.replace("::", "."))
            elif word in names.bindings or at in starts:  # `it` only starts a definition.
                continue
            elif word[0] == "@":
                self._reads[node].append(f"self.{word.lstrip('@')}")
            elif word == "super":
                names.calls["super." + self.definitions[node].name.rpartition(".")[2]] = None
            else:
                names.calls["self.initialize" if word == "new" else f"self.{word}"] = None
                calls.append(found.span())

    def spellings(self) -> list[list[str]]:
        return self._reads

    def _note_result(self, names: Names, body: Span) -> None:
        """Its last expression, if that is `self`, `Cart.new` or `@cart ||= Cart.new`."""
        node = self.tree.root_node.named_descendant_for_byte_range(*body)
        while node and node.type in ("block", "do_block", "block_body", "body_statement"):
            node = node.named_child(node.named_child_count - 1) if node.named_child_count else None
        if node and node.type.endswith("assignment"):
            node = node.child_by_field_name("right")
        if (chain := self.chain(node)) == "self" or chain.endswith("()"):
            names.returns = chain

    def on_call(self, names: Names, node: Node, match: Match) -> None:
        receiver, method = node.child_by_field_name("receiver"), node.child_by_field_name("method")
        if method is None or (name := self.text(method)) == "class":
            return
        if receiver:
            self.fields[Field.CALL].append(method.byte_range)
            callee = self.chain(node)
            if name == "new":
                callee = "self.initialize" if callee == "self.class()" else callee[:-2]
            elif _SET.match(self.source, method.end_byte):
                callee += "="
            names.calls[callee] = None
        else:
            self._declare(names, name, node)
        if name in _SENDERS or name.startswith(_CALLBACKS):
            to = (self.chain(receiver) or "?") if receiver else "self"
            for symbol in self._arguments(node, "simple_symbol"):
                if symbol.prev_named_sibling is None or name not in _SENDERS:
                    names.calls[f"{to}.{self.text(symbol)[1:]}"] = None

    def _declare(self, names: Names, callee: str, call: Node) -> None:
        """What other languages have statements for."""
        if callee in ("raise", "fail"):
            self.fields[Field.RAISE].append(call.byte_range)
        elif callee in ("include", "extend", "prepend"):
            for mixin in reversed(self._arguments(call, "constant", "scope_resolution")):
                self.on_base(names, mixin, {})
        elif callee in ("require", "require_relative"):
            for path in self._arguments(call, "string"):
                start = "./" if callee == "require_relative" else ""
                self.names[0].stars[start + self.text(path)[1:-1]] = None
        elif callee in ("attr_reader", "attr_writer", "attr_accessor"):
            for symbol in self._arguments(call, "simple_symbol"):
                names.bind(name := self.text(symbol)[1:], "")
                names.assigns.setdefault(name, []).append(self.lines(symbol.byte_range))
        elif callee == "alias_method" and len(pair := self._arguments(call, "simple_symbol")) == 2:
            self._alias(names, *pair)

    def _arguments(self, call: Node, *kinds: str) -> list[Node]:
        arguments = call.child_by_field_name("arguments")
        return [it for it in arguments.named_children if it.type in kinds] if arguments else []

    def _alias(self, names: Names, new: Node, old: Node) -> None:
        names.bind(self.text(new).lstrip(":"), f"self.{self.text(old).lstrip(':')}")

    def on_alias(self, names: Names, node: Node, match: Match) -> None:
        new, old = node.child_by_field_name("name"), node.child_by_field_name("alias")
        if new and old:
            self._alias(names, new, old)
            self._aliases.append(node.byte_range)

    def on_passed(self, names: Names, node: Node, match: Match) -> None:
        """`map(&:price)`"""
        names.calls[f"?.{self.text(node)[1:]}"] = None

    def on_modified(self, names: Names, node: Node, match: Match) -> None:
        if condition := node.child_by_field_name("condition"):
            self.fields[Field.CONDITION].append(condition.byte_range)

    def on_parameters(self, names: Names, node: Node, match: Match) -> None:
        """Those of a block are only locals."""
        for parameter in node.named_children:
            kind = parameter.type
            name = parameter if kind == "identifier" else parameter.child_by_field_name("name")
            if kind == "destructured_parameter":
                for part in parameter.named_children:
                    self.on_local(names, part, match)
            elif name and node.type == "method_parameters":
                value = parameter.child_by_field_name("value")
                self.on_parameter(names, name, {})
                names.bind(self.text(name), self._made(value))
            elif name:
                self.on_local(names, name, match)
            if kind in ("hash_splat_parameter", "forward_parameter"):
                owner = self.definitions[self.owner_at[node.start_byte]]
                owner.traits |= int(Trait.FORWARDS) * (node.type == "method_parameters")

    def _made(self, value: Node | None) -> str:
        chain = self.chain(value)
        return chain if chain.endswith("()") and chain[0] != "?" else ""

    def on_local(self, names: Names, node: Node, match: Match) -> None:
        if node.type == "identifier":
            names.bind(self.text(node), "")

    def on_assignment(self, names: Names, node: Node, match: Match) -> None:
        left, right = node.child_by_field_name("left"), node.child_by_field_name("right")
        if left is None or right is None:
            return
        if left.type == "constant" and self.source.startswith(b"Class.new(", right.start_byte):
            for base in self._arguments(right, "constant", "scope_resolution"):
                self.on_base(names, base, match)
        self.on_target(names, left, {} if right.type == "nil" else {"value": [right]})

    def on_target(self, names: Names, node: Node, match: Match) -> None:
        kind = node.type
        if kind in ("identifier", "constant"):
            if self.definitions[self.owner_at[node.start_byte]].name_spans[-1:] != [
                node.byte_range
            ]:
                self.on_variable(names, node, match)
        elif kind != "left_assignment_list":
            self.fields[Field.ASSIGNED].append(node.byte_range)
            self.on_assigned(names, node, match)

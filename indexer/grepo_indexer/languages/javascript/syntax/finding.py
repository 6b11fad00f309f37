"""Finds definitions from the top down, since most functions are named by what stands around them.

It enters only what holds a function or a class, and no function that is more than a wrapper.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, NamedTuple

from tree_sitter import Node

from grepo_indexer.languages.common.assembling import Span
from grepo_indexer.languages.common.syntax.structure import Found
from grepo_indexer.languages.javascript.syntax import names
from grepo_indexer.languages.javascript.syntax.shapes import (
    CALLS,
    EXPORTS,
    FUNCTIONS,
    STRINGS,
    arguments_of,
    callee_of,
    invoked_at_once,
    parts,
    unwrapped,
)
from grepo_indexer.languages.parsed import Kind

if TYPE_CHECKING:
    from grepo_indexer.languages.common.syntax.grammar import Grammar

_DEEPEST = 70
_FEWEST_INSTALLED = 3  # Methods, for a function to be a wrapper around them.
_LONGEST_NAME = 200
_DECLARATIONS = ("function_declaration", "generator_function_declaration", "function_signature")
_METHODS = ("method_definition", "method_signature", "abstract_method_signature")
_CLASSES = ("class", "class_declaration", "abstract_class_declaration", "interface_declaration")
_LISTS = ("lexical_declaration", "variable_declaration", "expression_statement")
_FIELDS = ("pair", "field_definition", "public_field_definition")
_CHOICES = ("ternary_expression", "binary_expression", "array", "template_substitution")
_NO_CODE = ("decorator", "type_annotation", "type_arguments", "type_parameters", "object_type")
_MERGERS = ("assign", "extend", "mixin", "merge", "defineProperties", "defineProperty")
_PAGE_EVENTS = ("DOMContentLoaded", "load", "ready")


class Label(NamedTuple):
    """What a value is bound to."""

    name: str
    name_span: Span
    span: Span  # The whole statement, or member.


class Place(NamedTuple):
    """What a node is in."""

    depth: int = 0
    label: Label | None = None  # Of the value that it is part of.
    whole: Span | None = None  # The statement that holds nothing else, with its `export`.
    returned: Label | None = None  # What the wrapper's result is bound to.
    in_function: bool = False  # One that is a node. Its plain callbacks are part of it.

    def inner(self, label: Label | None = None, whole: Span | None = None) -> Place:
        return Place(self.depth + 1, label, whole, self.returned, self.in_function)

    def member(self, name: str) -> str:
        is_owned = self.label and self.label.name not in EXPORTS
        return f"{self.label.name}.{name}" if self.label and is_owned else name


class Finder:
    def __init__(self, grammar: Grammar, source: bytes, starts: list[int]) -> None:
        """`starts` are those of all functions and classes, in order."""
        self._grammar, self._source, self._starts = grammar, source, [*starts, len(source) + 1]
        self._found: list[Found] = []

    def find(self, root: Node) -> list[Found]:
        self._visit(root.named_children, Place())
        return self._found

    def _count_in(self, node: Node) -> int:
        start, end = node.byte_range
        return bisect_left(self._starts, end) - bisect_left(self._starts, start)

    def _visit(self, nodes: Iterable[Node | None], place: Place) -> None:
        starts = self._starts
        for node in nodes if place.depth < _DEEPEST else ():
            if node is None or starts[bisect_left(starts, node.start_byte)] >= node.end_byte:
                continue
            if handler := _HANDLERS.get(node.type):
                handler(self, node, place)
            elif node.type not in _NO_CODE:
                self._visit(node.named_children, place.inner(place.label))

    def _chain(self, node: Node | None) -> str:
        return self._grammar.chain(self._source, node)

    def _key(self, node: Node) -> str:
        """Of `[Symbol.iterator]`, the last name."""
        if node.type == "computed_property_name":
            node = next(iter(parts(node)), node)
        if node.type in STRINGS:
            return names.of_title(self._source[slice(*node.byte_range)].decode(errors="replace"))
        if node.type == "number":
            return self._grammar.name(self._source, node).replace(".", "_")
        return self._chain(node).rpartition(".")[2]

    def _own(self, node: Node, place: Place) -> Label | None:
        name = node.child_by_field_name("name")
        return name and Label(self._key(name), name.byte_range, place.whole or node.byte_range)

    def _add(self, kind: Kind | None, label: Label, body: Node | None, *flags: str) -> bool:
        name, name_span, span = label
        is_named = 0 < len(name) <= _LONGEST_NAME and not name.endswith(".")
        if is_named:
            found = Found(kind, name, span, name_span, body and body.byte_range, set(flags))
            self._found.append(found)
        return is_named

    # Statements

    def _statement(self, node: Node, place: Place) -> None:
        inside = parts(node)
        whole = (place.whole or node.byte_range) if len(inside) == 1 else None
        self._visit(inside, place.inner(whole=whole))

    def _export(self, node: Node, place: Place) -> None:
        word = next((it for it in node.children if it.type in ("default", "=")), None)
        declaration, span = node.child_by_field_name("declaration"), node.byte_range
        if word and not declaration:
            self._bind(parts(node)[-1], Label("default", word.byte_range, span), place)
        else:
            self._visit([declaration], place.inner(whole=span))

    def _return(self, node: Node, place: Place) -> None:
        for value in parts(node):
            self._result(value, node.byte_range, place)

    def _result(self, value: Node, span: Span, place: Place) -> None:
        if place.returned is None:
            self._visit([value], place.inner())
        else:  # Its name stands elsewhere.
            self._bind(value, Label(place.returned.name, (span[0], span[0]), span), place)

    def _namespace(self, node: Node, place: Place) -> None:
        body, name = node.child_by_field_name("body"), node.child_by_field_name("name")
        if name and name.type != "string":
            self._add(None, Label(self._chain(name), name.byte_range, node.byte_range), None)
        self._visit([body], place.inner())

    # Values, and what they are bound to

    def _binding(self, node: Node, place: Place) -> None:
        """A variable, a field, or a pair of an object."""
        field = node.child_by_field_name
        key, value = field("name") or field("key") or field("property"), field("value")
        if key and value and (name := self._key(key)):
            label = Label(place.member(name), key.byte_range, place.whole or node.byte_range)
            self._bind(value, label, place)
        else:
            self._visit([value], place.inner())

    def _assignment(self, node: Node, place: Place) -> None:
        self._bind(node, Label("", (0, 0), place.whole or node.byte_range), place)

    def _target(self, node: Node) -> str:
        if node.type != "subscript_expression":
            return names.of_target(self._chain(node))
        owner, index = map(node.child_by_field_name, ("object", "index"))
        key = self._key(index) if index else ""
        return names.of_target(f"{self._chain(owner) or '?'}.{key}".removesuffix("."))

    def _bind(self, value: Node, label: Label, place: Place) -> None:
        """Of `module.exports = read = window.read = value`, the first real name counts."""
        value = unwrapped(value)
        while value.type.endswith("assignment_expression"):
            left, right = map(value.child_by_field_name, ("left", "right"))
            if not left or not right:
                return
            if not label.name or label.name in EXPORTS:
                name, end = self._target(left), left.end_byte
                start = self._source.rfind(name.rpartition(".")[2].encode(), left.start_byte, end)
                label = Label(name or label.name, (max(start, left.start_byte), end), label.span)
            value = unwrapped(right)
        defined = self._defined_in(value, place.depth, place.in_function) if label.name else None
        if defined is None:
            self._visit([value], place.inner(label if label.name else None))
            return
        own = self._own(defined, Place(whole=label.span)) if label.name in EXPORTS else None
        if defined.type == "class":
            self._class(defined, place, own or label)
        else:
            is_module = label.name in EXPORTS and not own and defined == value
            self._function(defined, place, own or label, *["open"] * is_module)

    def _defined_in(self, value: Node, depth: int, in_function: bool) -> Node | None:
        """The function or class that a value is, also as in `memo(…)` or `native || …`."""
        kind = value.type
        if kind in FUNCTIONS or kind == "class":
            return value
        if depth > _DEEPEST or not self._count_in(value):
            return None
        if kind in _CHOICES:
            inside = map(unwrapped, parts(value))
        elif kind in CALLS and not in_function and not invoked_at_once(value):
            inside = map(unwrapped, [*arguments_of(value), callee_of(value)])
        elif kind == "member_expression":
            inside = map(unwrapped, parts(value)[:1])
        else:
            return None
        return next(
            filter(None, (self._defined_in(it, depth + 1, in_function) for it in inside)), None
        )

    # Functions and classes

    def _declared(self, node: Node, place: Place) -> None:
        if label := self._own(node, place):
            self._function(node, place, label)

    def _method(self, node: Node, place: Place) -> None:
        if label := self._own(node, place):
            before = self._source[node.start_byte : label.name_span[0]].split()[-1:]
            flags = ["property"] if before in ([b"get"], [b"set"]) else []
            label = label._replace(name=place.member(label.name))
            self._add(Kind.FUNCTION, label, node.child_by_field_name("body"), *flags)

    def _function(self, node: Node, place: Place, label: Label, *flags: str) -> None:
        body = node.child_by_field_name("body")
        if body and self._wraps_definitions(body):
            flags += ("open",)
        if self._add(Kind.FUNCTION, label, body, *flags) and "open" in flags:
            self._visit([body], Place(place.depth + 1, in_function=True))

    def _wraps_definitions(self, body: Node) -> bool:
        """As a mixin does its class, or a plugin the methods that it installs.

        History cuts the inner functions' bodies out, so nothing in those may count.
        """
        if self._count_in(body) < 2:
            return False
        if body.type != "statement_block":
            return unwrapped(body).type == "class"
        installed = 0
        for statement in body.named_children:
            if statement.type == "class_declaration":
                return True
            first = statement.named_child(0) if statement.named_child_count else statement
            if first.type == "class" and statement.type == "return_statement":
                return True
            if first.type == "assignment_expression" and self._count_in(first):
                left, right = map(first.child_by_field_name, ("left", "right"))
                owner, dot, _ = self._chain(left).partition(".")
                installed += bool(dot and owner != "this" and right and right.type in FUNCTIONS)
        return installed >= _FEWEST_INSTALLED

    def _class(self, node: Node, place: Place, label: Label | None = None) -> None:
        body = node.child_by_field_name("body")
        if (label := label or self._own(node, place)) and self._add(Kind.CLASS, label, body):
            self._visit(parts(body), Place(place.depth + 1))

    # Calls

    def _call(self, node: Node, place: Place) -> None:
        callee, arguments = callee_of(node), arguments_of(node)
        chain = self._chain(callee)
        functions = [it for it in arguments if it.type in FUNCTIONS]
        if wrapper := invoked_at_once(node):  # UMD gives it another, with the module's code.
            self._wrapper(wrapper, place, None if functions else place.label)
        if wrapper or chain == "define":
            exported = Label("default", (0, 0), (0, 0))
            for factory in functions:
                self._wrapper(factory, place, exported if wrapper is None else place.label)
            self._visit([it for it in arguments if it not in functions], place.inner(place.label))
            return
        self._visit([callee], place.inner(place.label))
        title, at = self._title(arguments), arguments[0].byte_range if arguments else (0, 0)
        span = place.whole or node.byte_range
        if self._count_in(callee):  # Of `load().then(…).catch(…)`, each has its own part.
            span = (callee.child_by_field_name("property") or callee).start_byte, node.end_byte
        if self._test(chain, arguments, Label(title, at, span), place):
            return
        last = (callee.child_by_field_name("property") or callee).byte_range
        label = Label(names.of_callback(chain, title), at if title else last, span)
        found = (self._defined_in(it, place.depth, False) for it in arguments)
        function = next((it for it in found if it and it.type != "class"), None)
        if function and chain and (title or not place.in_function):
            own = self._own(function, Place(whole=span))
            is_open = not own and (not title or title in _PAGE_EVENTS)
            self._function(function, place, own or label, *["open"] * is_open)
        elif function:  # It may hold tests, which a loop makes.
            self._visit([function.child_by_field_name("body")], place.inner())
        else:
            owner = place.label or self._extended(chain, arguments, label) or label
            self._visit(arguments, place.inner(owner))

    def _wrapper(self, function: Node, place: Place, returned: Label | None) -> None:
        """Its code is the module's own."""
        body = function.child_by_field_name("body")
        inside = Place(place.depth + 1, returned=returned, in_function=place.in_function)
        if own := self._own(function, Place()):
            self._function(function, place, own, "open")
        elif body and body.type != "statement_block":
            self._result(body, body.byte_range, inside)
        else:
            self._visit([body], inside)

    def _title(self, arguments: list[Node]) -> str:
        return self._key(arguments[0]) if arguments and arguments[0].type in STRINGS else ""

    def _test(self, chain: str, arguments: list[Node], label: Label, place: Place) -> bool:
        """Adds a test or a suite of them, if that is what the call makes."""
        is_test = bool(names.TEST.fullmatch(chain))
        if len(arguments) < 2 or not (is_test or names.SUITE.fullmatch(chain)):
            return False
        found = (self._defined_in(it, place.depth, False) for it in reversed(arguments[1:]))
        if (function := next(filter(None, found), None)) is None:
            return False
        if not label.name:
            if chain in ("test", "context"):
                return False  # Any function may have such a name.
            label = label._replace(name=f"${{{self._key(arguments[0])}}}")
        body = function.child_by_field_name("body")
        if is_test:
            self._add(Kind.FUNCTION, label, body, "test", "test_code")
        elif self._add(None, label, None, "test_code"):
            self._visit([body], Place(place.depth + 1))
        return True

    def _extended(self, chain: str, arguments: list[Node], label: Label) -> Label | None:
        """`Reader`, in `Object.assign(Reader.prototype, {…})`."""
        if chain.rpartition(".")[2] not in _MERGERS or len(arguments) < 2:
            return None
        key = self._title(arguments[1:])
        name = names.of_target(f"{self._chain(arguments[0])}.{key}".strip("."))
        return label._replace(name=name) if name else None


_HANDLERS: dict[str, Callable[[Finder, Node, Place], None]] = {
    **dict.fromkeys((*_LISTS, "ambient_declaration"), Finder._statement),
    "export_statement": Finder._export,
    "return_statement": Finder._return,
    **dict.fromkeys(("internal_module", "module"), Finder._namespace),
    **dict.fromkeys((*_FIELDS, "variable_declarator"), Finder._binding),
    **dict.fromkeys(
        ("assignment_expression", "augmented_assignment_expression"), Finder._assignment
    ),
    **dict.fromkeys((*_DECLARATIONS, *FUNCTIONS), Finder._declared),
    **dict.fromkeys(_METHODS, Finder._method),
    **dict.fromkeys((*_CLASSES, "enum_declaration", "type_alias_declaration"), Finder._class),
    **dict.fromkeys(CALLS, Finder._call),
}

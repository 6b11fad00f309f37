"""What Java's declarations bind, and which methods are tests."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from tree_sitter import Node

from grepo_indexer.languages.common.syntax.reading import Names, Reading
from grepo_indexer.languages.common.syntax.structure import Found, Match
from grepo_indexer.languages.java.bindings import HELD, PACKAGE, SUPERCLASS
from grepo_indexer.languages.parsed import Field, Kind, Mark

if TYPE_CHECKING:
    from grepo_indexer.languages.common.syntax.grammar import Grammar

# `read`, `this.reader.read`
_DOTTED = re.compile(rb"[\w$.]{1,200}+")
# `@org.junit.Test(timeout = 5)`, `@ParameterizedTest`, `@SlowTest`; but not `@BeforeTest`
_TEST = re.compile(
    rb"@[a-z.]*+(?!Before|After|Visible)(?:\w*Test|TestFactory|TestTemplate|Theory)\b"
)
# In `Map.@Nullable Entry`
_ANNOTATION = re.compile(r"@[\w.]++\s*+")
_LITERALS = ("string_literal", "class_literal")
_TYPES = ("type_identifier", "scoped_type_identifier", "generic_type")


def anonymous_body(value: Node | None) -> Node | None:
    if value is None or value.type != "object_creation_expression":
        return None
    return next((child for child in value.children if child.type == "class_body"), None)


class JavaReading(Reading):
    def __init__(self, grammar: Grammar, source: bytes) -> None:
        super().__init__(grammar, source)
        self._disputed: list[tuple[Names, str]] = []
        self._name_spans = {one.name_span for one in self.structure.placed}
        self._starts = {one.span[0] for one in self.structure.placed}

    def gather(self) -> None:
        super().gather()
        structure = self.structure
        for names, name in self._disputed:
            names.bindings[name] = ""
        for one in structure.nested:
            if one.kind is not None:
                self.names[one.node].bindings[f"{one.name}()"] = ""
        for one in structure.placed:
            owner = self.definitions[self.definitions[one.node].parent]
            if one.kind is Kind.FUNCTION and self._is_anonymous(owner.name):
                self.names[one.node].bindings[f"{one.name}()"] = ""
        if b"junit." in self.source or b"testng." in self.source:
            self._mark_tests()

    def _is_anonymous(self, name: str) -> bool:
        """Of a class. What a field's value holds deeper down has none, but only the module."""
        outer = self.definitions[self.structure.positions[name]].parent
        return not name or self.names[outer].bindings.get(name.rpartition(".")[2]) == HELD

    def _mark_tests(self) -> None:
        """TestNG's annotation on a class makes a test of each public method that has no other."""
        placed, definitions = self.structure.placed, self.definitions
        annotated = {one.node for one in placed if _TEST.search(self._header(one))}
        suites = annotated if b"testng." in self.source else set()
        tests = [
            one.node
            for one in placed
            if one.kind is Kind.FUNCTION
            if one.node in annotated
            or (definitions[one.node].parent in suites and self._header(one) == b"public void ")
        ]
        for node in tests:
            definitions[node].traits |= int(Mark.TEST)
        for definition in definitions if tests else ():
            definition.traits |= int(Mark.TEST_CODE)

    def _header(self, one: Found) -> bytes:
        return self.source[one.span[0] : one.name_span[0]]

    def _instance(self, kind: Node | None) -> str:
        """Nothing is known of an array or a number."""
        if kind is None or kind.type not in _TYPES:
            return ""
        if found := self.instance(kind):
            return found
        bare = _ANNOTATION.sub("", self.text(kind).partition("<")[0]).encode()
        return f"{bare.decode()}()" if _DOTTED.fullmatch(bare) else ""

    def _declare(self, names: Names, name: str, value: str) -> None:
        """Two blocks, or two overloads, may give one name different types."""
        if names.bindings.setdefault(name, value) != value:
            self._disputed.append((names, name))

    def on_function(self, names: Names, node: Node, match: Match) -> None:
        if node.start_byte in self._starts and not names.returns:
            names.returns = self._instance(node.child_by_field_name("type"))

    def on_invocation(self, names: Names, node: Node, match: Match) -> None:
        if (name := node.child_by_field_name("name")) is None:
            return
        span = name.byte_range
        self.fields[Field.CALL].append(span)
        if plain := _DOTTED.fullmatch(self.source, node.start_byte, span[1]):
            names.calls[plain[0].decode()] = None
        elif (receiver := node.child_by_field_name("object")) is None:
            names.calls[self.text(name)] = None
        elif receiver.type not in _LITERALS:
            names.calls[f"{self.chain(receiver) or '?'}.{self.text(name)}"] = None

    def on_reference(self, names: Names, node: Node, match: Match) -> None:
        """`Reader::read` and `Reader::new` are calls that are made later."""
        first, *_, last = node.children
        if last.type == "new":
            self.on_call(names, first, {})
        else:
            self.on_call(names, last, {"receiver": [first]})

    def on_import(self, names: Names, node: Node, match: Match) -> None:
        parts = {child.type: child for child in node.children}
        dotted = self.chain(parts.get("scoped_identifier") or parts.get("identifier"))
        outer, _, name = dotted.rpartition(".")
        if "package" in parts:
            names.bind(PACKAGE, f"@{dotted}:")
        elif "asterisk" in parts:
            names.stars[dotted] = None
        else:
            names.bind(name, f"@{outer}:{name}")

    def on_superclass(self, names: Names, node: Node, match: Match) -> None:
        if self._kind_at(node) is Kind.CLASS:
            names.bind(SUPERCLASS, self._instance(node))

    def on_type_parameter(self, names: Names, node: Node, match: Match) -> None:
        """A `T extends Node` has the members of a `Node`."""
        parts = {child.type: child for child in node.children}
        if name := parts.get("type_identifier"):
            bound = parts.get("type_bound")
            value = self._instance(bound.named_child(0)) if bound else ""
            self._declare(names, f"{self.text(name)}()", value)

    def on_formal(self, names: Names, node: Node, match: Match) -> None:
        """Those of a record are its fields, and its methods too."""
        name, value = node.child_by_field_name("name"), ""
        if name:
            value = self._instance(node.child_by_field_name("type"))
        elif not (name := node.children[-1].child_by_field_name("name")):  # `String... names`
            return
        text = self.text(name)
        self._declare(names, text, value)
        if self._kind_at(node) is Kind.FUNCTION:
            names.parameters[text] = None
        else:
            self._declare(names, f"{text}()", value)
            self._assigns(names, text, node.byte_range)

    def on_declaration(self, names: Names, node: Node, match: Match) -> None:
        kind = node.child_by_field_name("type")
        for declarator in node.children_by_field_name("declarator"):
            if (name := declarator.child_by_field_name("name")) is None:
                continue
            value = self._typed(kind, declarator)
            if node.type == "local_variable_declaration":
                self._declare(names, self.text(name), value)
                self.fields[Field.ASSIGNED].append(name.byte_range)
                continue
            made = declarator.child_by_field_name("value")
            if self._field(name, value, declarator) and made and anonymous_body(made):
                self._extend(names, self._instance(made.child_by_field_name("type")))

    def on_constant(self, names: Names, node: Node, match: Match) -> None:
        definition = self.definitions[self.owner_at[node.start_byte]]
        is_node = node.byte_range in self._name_spans
        enum = self.definitions[definition.parent] if is_node else definition
        value = f"{enum.name.rpartition('.')[2]}()" if enum.kind is Kind.CLASS else ""
        if self._field(node, value, node):
            self._extend(names, value)

    def _field(self, name: Node, value: str, declarator: Node) -> bool:
        """Binds it in its class, and gives whether it is a node itself."""
        owner = self.owner_at[name.start_byte]
        if is_node := name.byte_range in self._name_spans:
            owner, value = self.definitions[owner].parent, HELD
        self._declare(self.names[owner], self.text(name), value)
        self.fields[Field.ASSIGNED].append(name.byte_range)
        if self.definitions[owner].kind is Kind.CLASS:
            self._assigns(self.names[owner], self.text(name), declarator.byte_range)
        return is_node

    def _extend(self, names: Names, instance: str) -> None:
        if instance:
            names.bases[instance.removesuffix("()")] = None
            names.bind(SUPERCLASS, instance)

    def _typed(self, kind: Node | None, declarator: Node) -> str:
        """By its declared type or, after `var`, by its value."""
        value = self._instance(kind)
        if value == "var()":
            value = self.chain(declarator.child_by_field_name("value"))
        return "" if value.startswith("?") else value

    def on_local(self, names: Names, node: Node, match: Match) -> None:
        """Of a loop, a `try`, a `catch` or an `instanceof`."""
        if (name := node.child_by_field_name("name")) is None:
            return
        kind = node.child_by_field_name("type") or node.child_by_field_name("right")
        caught = next((it for it in node.children if it.type == "catch_type"), None)
        if caught and caught.named_child_count == 1:
            kind = caught.named_child(0)
        value = self._typed(kind, node) if node.type == "resource" else self._instance(kind)
        self._declare(names, self.text(name), "" if value == "var()" else value)

    def on_pattern(self, names: Names, node: Node, match: Match) -> None:
        if len(parts := node.named_children) == 2:
            value = self._instance(parts[0])
            self._declare(names, self.text(parts[1]), "" if value == "var()" else value)

    def on_inferred(self, names: Names, node: Node, match: Match) -> None:
        for name in node.named_children or [node]:
            self._declare(names, self.text(name), "")

    def on_assigned(self, names: Names, node: Node, match: Match) -> None:
        """An assignment never changes a declared type."""
        target = self.chain(node)
        is_local = target in names.bindings and self._kind_at(node) is Kind.FUNCTION
        if target and target[0] != "?" and not is_local:
            self._assigns(names, target, node.byte_range)

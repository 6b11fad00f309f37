"""What each node of a script calls, declares, assigns and extends."""

import re
from functools import cached_property

from tree_sitter import Node

from grepo_indexer.languages.common.syntax.reading import Names
from grepo_indexer.languages.common.syntax.structure import Match
from grepo_indexer.languages.javascript.dialects import TYPED, typed_script
from grepo_indexer.languages.javascript.syntax.modules import ModuleReading
from grepo_indexer.languages.javascript.syntax.names import of_target
from grepo_indexer.languages.javascript.syntax.shapes import (
    EXPORTS,
    arguments_of,
    declared,
    parts,
    unwrapped,
)
from grepo_indexer.languages.parsed import Field, Kind

_PLAIN = re.compile(rb"[A-Za-z_$][\w$.]{0,200}+")
_MAY_BE_CHAIN = re.compile(rb"[A-Za-z_$(\x80-\xff]")
# Before a function: "visit: ", "this.visit = "
_KEY = re.compile(rb"(?<![\w$])([\w$]++)(?::| =) $")
_KEY_REACH = 50  # Bytes.


class ScriptReading(ModuleReading):
    # `this.#size`, `...rest`, `read(` and `case LIMIT:`; but not the keys `size: 1` and `size={1}`
    spelled = re.compile(
        r"[A-Za-z_$](?:(?<![\w$.#].)|(?<=\.{3}.))[\w$]*+"
        r"(?:(?:\.#?[A-Za-z_$][\w$]*+)++\(?|\(|(?<=[A-Z])|(?!:|=[^=]))",
        re.ASCII,
    )

    def gather(self) -> None:
        self._inner: list[tuple[Names, str]] = []
        self._own_parameters: set[int] = set()  # Where those of a node start.
        super().gather()
        module = self.names[0]
        for one in self.structure.placed:
            if "open" in one.flags:  # The functions in a wrapper see what it declares.
                for name, value in self.names[one.node].bindings.items():
                    module.bind(name, value)
        for names, name in self._inner:  # So that a frame finds it. It hides no other name.
            names.bindings.setdefault(name, name)
        if getattr(self.grammar, "in_markup", False) and typed_script(self.source):
            module.bindings[TYPED] = ""

    @cached_property
    def _defining(self) -> set[int]:
        """Where the name of each definition ends."""
        return {one.name_span[1] for one in self.structure.placed}

    @cached_property
    def _bodies(self) -> set[int]:
        return {one.body[0] for one in self.structure.placed if one.body}

    def value(self, match: Match) -> str:
        node = match["value"][0] if "value" in match else None
        if "type" not in match and not (node and _MAY_BE_CHAIN.match(self.source, node.start_byte)):
            return ""
        found = (node and self.loaded(node)) or super().value(match)
        return (
            "" if found != "this" and found.removesuffix("()") in self.grammar.keywords else found
        )

    def on_definition(self, names: Names, node: Node, match: Match) -> None:
        field, start = node.child_by_field_name, node.start_byte
        body, name = field("body"), field("name")
        if lone := field("parameter"):  # item => …
            self._parameter(names, lone, {}, bool(body and body.start_byte in self._bodies))
        if (body and body.start_byte in self._bodies) or (name and name.end_byte in self._defining):
            self._own_parameters.add((field("parameters") or node).start_byte)
            if result := field("return_type"):
                self._result(names, result)
        elif name and node.type != "method_definition":
            names.bind(self.text(name), "")
        elif name:
            self._inner.append((names, self.text(name)))
        elif key := _KEY.search(self.source, max(start - _KEY_REACH, 0), start):
            self._inner.append((names, key[1].decode()))

    def _result(self, names: Names, annotation: Node) -> None:
        """What `await` gives is taken for the result itself."""
        kind = next(iter(parts(annotation)), annotation)
        if self.source.startswith(b"Promise<", kind.start_byte):
            kind = next(iter(parts(kind.child_by_field_name("type_arguments"))), kind)
        if self.text(kind) == "this" or self.text(kind) not in self.grammar.keywords:
            self.on_returns(names, kind, {})

    def on_return(self, names: Names, node: Node, match: Match) -> None:
        if self.source.startswith((b"return new ", b"return this;"), node.start_byte):
            made = self.chain(node.named_child(0)) if node.named_child_count else ""
            names.returns = names.returns or made.lstrip("?")

    def on_parameters(self, names: Names, node: Node, match: Match) -> None:
        """Those of a callback are only locals. A module's wrapper passes globals on."""
        owner = self.owner_at[node.start_byte]
        if not owner:
            return
        is_own = node.start_byte in self._own_parameters
        for parameter in node.named_children:
            known: Match = {}
            pattern = parameter.child_by_field_name("pattern") or parameter
            if kind := parameter.child_by_field_name("type"):
                known["type"] = [kind]
            if pattern.type != "identifier":
                for name, _ in declared(pattern):
                    self._parameter(names, name, {}, is_own)
                continue
            self._parameter(names, pattern, known, is_own)
            if pattern.start_byte > parameter.start_byte:  # constructor(private reader: Reader)
                holder = self.definitions[owner].parent
                if holder and self.definitions[owner].name.endswith(".constructor"):
                    self.names[holder].bind(self.text(pattern), self.value(known))

    def _parameter(self, names: Names, node: Node, known: Match, is_own: bool) -> None:
        if self._kind_at(node) is Kind.FUNCTION:
            name = self.text(node)
            names.bind(name, self.value(known) if known else "")
            if is_own:
                names.parameters[name] = None

    def on_local(self, names: Names, node: Node, match: Match) -> None:
        for name, _ in declared(node):
            names.bind(self.text(name), "")

    def on_declarator(self, names: Names, node: Node, match: Match) -> None:
        field = node.child_by_field_name
        name, kind, value = field("name") or field("property"), field("type"), field("value")
        if name is None or name.end_byte in self._defining:
            return
        known = {"value": [value]} if value else {}
        if not name.type.endswith("_pattern"):
            if value and names is self.names[0] and (wrapped := self._wrapped(value)):
                known["value"] = [wrapped]
            self.on_variable(names, name, known | {"type": [kind]} if kind else known)
            return
        whole = self.value(known)
        for part, key in declared(name):
            is_known = whole and key and key.type != "rest_pattern"
            dot = "" if whole.endswith(":") else "."
            names.bind(self.text(part), f"{whole}{dot}{self.text(key)}" if key and is_known else "")

    def _wrapped(self, value: Node) -> Node | None:
        """Our own `Cart`, in `memo(Cart)`, `connect(…)(Cart)` or `operation({Cart})`."""
        value = unwrapped(value)
        first = arguments_of(value)[:1] if value.type == "call_expression" else []
        if first and first[0].type == "object":
            first = parts(first[0])
        is_ours = len(first) == 1 and self.structure.positions.get(self.text(first[0]))
        return first[0] if is_ours else None

    def on_assignment(self, names: Names, node: Node, match: Match) -> None:
        left, right = node.child_by_field_name("left"), node.child_by_field_name("right")
        if left is None or right is None:
            return
        target, is_definition = self.chain(left), left.end_byte in self._defining
        owner, _, name = target.rpartition(".")
        if target in EXPORTS:
            while right.type == "assignment_expression":
                right = right.child_by_field_name("right") or left
            self.export_whole(right)
        elif owner in EXPORTS:
            is_inside = not is_definition and names is not self.names[0]
            self.export(name, ("" if is_inside else self.exported_value(right)) or name)
        elif name == "prototype":  # Reader.prototype = Object.create(Stream.prototype)
            made = self.chain(right)
            base = self.chain(next(iter(arguments_of(right)), None)) if "." in made else made
            self._inherit(owner, base.removesuffix("()"))
        if is_definition:
            return
        self.fields[Field.ASSIGNED].append(left.byte_range)
        self.on_assigned(names, left, {"value": [right]})
        if not owner and target not in names.bindings and target in self.names[0].bindings:
            made = self.value(
                {"value": [right]}
            )  # As a test's setup makes what its suite declares.
            self.names[0].bind(target, made if self.text(right).startswith("new ") else "")

    def _inherit(self, heir: str, base: str) -> None:
        if (node := self.structure.positions.get(heir)) and base and base[0] != "?":
            self.names[node].bases[base.removesuffix(".prototype")] = None

    def on_heritage(self, names: Names, node: Node, match: Match) -> None:
        """Of `extends Mixin(Base)`, both."""
        for clause in parts(node):
            for base in parts(clause) if clause.type.endswith("_clause") else [clause]:
                while base.type == "call_expression" and (arguments := arguments_of(base)):
                    self.on_base(names, base.child_by_field_name("function") or base, match)
                    base = arguments[0]
                self.on_base(names, base, match)

    def on_invocation(self, names: Names, node: Node, match: Match) -> None:
        field = node.child_by_field_name
        if (callee := field("function") or field("constructor")) is None:
            return
        start, end = callee.byte_range
        if not _PLAIN.fullmatch(self.source, start, end):
            self.on_call(names, callee, match)
            return
        chain = self.source[start:end].decode()
        names.calls[chain] = None
        self.fields[Field.CALL].append((start + chain.rfind(".") + 1, end))
        if chain in ("define", "require"):
            self.import_dependencies(names, node)
        elif chain.endswith("inherits") and len(arguments := arguments_of(node)) == 2:
            self._inherit(of_target(self.chain(arguments[0])), self.chain(arguments[1]))

    def on_element(self, names: Names, node: Node, match: Match) -> None:
        """`<Cart />` calls `Cart`, and `<div>` nothing."""
        name = node.child_by_field_name("name")
        if name and (name.type != "identifier" or not self.text(name)[:1].islower()):
            self.on_call(names, name, match)

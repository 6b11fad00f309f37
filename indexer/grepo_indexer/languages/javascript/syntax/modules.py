"""What a script imports and exports, as an ES module, by CommonJS or by AMD."""

import re

from tree_sitter import Node

from grepo_indexer.languages.common.syntax.reading import Names, Reading
from grepo_indexer.languages.common.syntax.structure import Match
from grepo_indexer.languages.javascript.dialects import EXPORTED, NAMESPACE
from grepo_indexer.languages.javascript.syntax.shapes import (
    arguments_of,
    declared,
    parts,
    unwrapped,
)

# require('./io'), await import("./io"), require('./io').read
_LOADED = re.compile(
    rb"""\(?(?:await )?(?:require|import)\(\s*+['"`]([^'"`\n]{1,300})['"`]\s*+\)\)?"""
    rb"(?:\.([\w$]++))?"
)


class ModuleReading(Reading):
    """A module binds `export x` to what it exports as `x`."""

    def loaded(self, value: Node) -> str:
        """As the binding of an import, or "" if it is none."""
        found = _LOADED.fullmatch(self.source, *value.byte_range)
        return (b"@%b:%b" % found.groups(b"")).decode(errors="replace") if found else ""

    def _module(self, node: Node) -> str:
        source = node.child_by_field_name("source")
        return self.text(source)[1:-1] if source else ""

    def _renamed(self, specifier: Node) -> tuple[str, str]:
        """`a` and `b`, of `a as b`."""
        both = [self.text(it).strip("'\"") for it in parts(specifier)] or [""]
        return both[0], both[-1]

    def on_import(self, names: Names, node: Node, match: Match) -> None:
        clause = next(iter(parts(node)), node)
        module = self._module(node) or self._module(clause)
        for part in parts(clause):
            if part.type == "identifier":
                names.bind(self.text(part), f"@{module}:default")
            elif part.type == "namespace_import":
                names.bind(self._renamed(part)[0], f"@{module}:")
            elif part.type == "named_imports":
                for theirs, ours in map(self._renamed, parts(part)):
                    names.bind(ours, f"@{module}:{theirs}")

    def on_export(self, names: Names, node: Node, match: Match) -> None:
        module, last = self._module(node), (parts(node) or [node])[-1]
        words = {it.type: it for it in node.children}
        if clause := words.get("export_clause"):
            for own, public in map(self._renamed, parts(clause)):
                self.export(public, f"@{module}:{own}" if module else own)
        elif namespace := words.get("namespace_export"):
            self.export(self._renamed(namespace)[0], f"@{module}:")
        elif module:
            self.names[0].stars[module] = None
        elif "default" in words or "=" in words:
            self.export_whole(last)
        else:
            has_several = last.type in ("lexical_declaration", "variable_declaration")
            for one in parts(last) if has_several else [last]:
                if name := one.child_by_field_name("name"):
                    found = [it for it, _ in declared(name)] or [name]
                    for text in map(self.text, found):
                        self.export(text, text)

    def on_namespace(self, names: Names, node: Node, match: Match) -> None:
        names.bind(self.text(node).partition(".")[0], "")
        names.bind(NAMESPACE + self.text(node), "")

    def export(self, name: str, value: str) -> None:
        self.names[0].bind(EXPORTED + name, value)

    def exported_value(self, value: Node) -> str:
        """A definition's name, an import, or the `Cart` of `connect(…)(Cart)`."""
        value = unwrapped(value)
        if loaded := self.loaded(value):
            return loaded
        if owner := self.owner_at[max(value.end_byte - 1, 0)]:
            return self.definitions[owner].name
        while value.type == "call_expression" and (arguments := arguments_of(value)):
            if arguments[0].type not in ("identifier", "call_expression"):
                break
            value = arguments[0]
        return self.chain(value).lstrip("?")

    def export_whole(self, value: Node) -> None:
        """`export default value`, or `module.exports = value`."""
        value = unwrapped(value)
        if value.type != "object":
            self.export("default", self.exported_value(value))
            if (loaded := self.loaded(value)).endswith(":"):
                self.names[0].stars[loaded[1:-1]] = None
        for member in parts(value) if value.type == "object" else ():
            first, *rest = parts(member) or [member]
            if member.type == "spread_element":
                if (loaded := self.loaded(first)).endswith(":"):
                    self.names[0].stars[loaded[1:-1]] = None
            elif name := self.chain(member.child_by_field_name("name") or first):
                known = self.exported_value(rest[-1]) if member.type == "pair" and rest else ""
                self.export(name, known or name)

    def import_dependencies(self, names: Names, call: Node) -> None:
        """Those of `define(['./io'], function (io) {…})`."""
        arguments = arguments_of(call)
        if len(arguments) > 1 and arguments[-2].type == "array":
            parameters = parts(arguments[-1].child_by_field_name("parameters"))
            for module, name in zip(parts(arguments[-2]), parameters, strict=False):
                names.bind(self.text(name), f"@{self.text(module)[1:-1]}:")

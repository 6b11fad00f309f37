"""TypeScript. All but its grammars is JavaScript's."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

from grepo_indexer.languages.javascript import Script

if TYPE_CHECKING:
    from grepo_indexer.languages.common.syntax.grammar import Grammar


class TypeScript(Script):
    name, title = "typescript", "TypeScript"
    suffixes: ClassVar[tuple[str, ...]] = (".ts", ".mts", ".cts")

    def load_grammar(self) -> Grammar:
        from grepo_indexer.languages.typescript.grammar import TypeScriptGrammar

        return TypeScriptGrammar(has_jsx=".tsx" in self.suffixes)


class Tsx(TypeScript):
    """`<Item>value` opens an element here, and is a cast there."""

    suffixes = (".tsx",)
    tag = "tsx"


LANGUAGE = TypeScript()
DIALECTS = (Tsx(),)

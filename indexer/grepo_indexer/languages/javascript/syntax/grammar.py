"""What the nodes of JavaScript's and TypeScript's trees mean."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

import tree_sitter_javascript
from tree_sitter import Node, Tree

from grepo_indexer.languages.common.syntax.grammar import Grammar
from grepo_indexer.languages.common.syntax.repair import blanked
from grepo_indexer.languages.common.syntax.structure import Match, Structure
from grepo_indexer.languages.javascript.dialects import scripts
from grepo_indexer.languages.javascript.syntax.finding import Finder
from grepo_indexer.languages.javascript.syntax.reading import ScriptReading
from grepo_indexer.languages.javascript.syntax.shapes import WRAPPERS

_HERE = Path(__file__).parent
_KEYWORDS = """
    abstract any as async await boolean break case catch class const continue declare default
    delete do else enum export extends false finally for from function if implements import in
    instanceof interface keyof let never new null number of private protected public readonly
    return static string super switch this throw true try type typeof undefined unknown var void
    while yield
"""
# A release's banner: "/*! kit v3.6.0", "/*!\n * Kit 1.2.3"
_BANNER = re.compile(rb"/\*![^/]{0,150}?[ v]\d++\.\d++\.\d")
_END = 500  # Bytes, at either end.


class ScriptGrammar(Grammar):
    members: ClassVar = {"member_expression": ("object", "property")}
    calls: ClassVar = {"call_expression": "function", "new_expression": "constructor"}
    wrappers: ClassVar = {
        **dict.fromkeys((*WRAPPERS, "type_annotation", "union_type")),
        "generic_type": "name",
    }
    keywords = frozenset(_KEYWORDS.split())
    brackets = '"(" ")" "{" "}" "${"'
    reader = ScriptReading

    def __init__(
        self, pointer: object, *folders: Path, more_uses: Sequence[str], in_markup: bool
    ) -> None:
        super().__init__(pointer, _HERE, *folders)
        self._more_uses, self.in_markup = more_uses, in_markup

    def query_text(self, names: Sequence[str]) -> str:
        more = self._more_uses if "uses" in names else ()
        texts = [(_HERE / f"{name}.scm").read_text("utf-8") for name in more]
        return "\n".join([super().query_text(names), *texts])

    def prepared(self, source: bytes) -> bytes:
        if not self.in_markup:
            return source
        edges = [0, *(at for _, *span in scripts(source) for at in span), len(source)]
        return blanked(source, zip(edges[::2], edges[1::2], strict=True))

    def count_definitions(self, tree: Tree) -> int:
        source = self._text_of(tree)
        return len(self.structure_of(source, self.matches(tree, with_uses=False), False).placed)

    def _text_of(self, tree: Tree) -> bytes:
        return bytes(tree.root_node.start_byte) + (tree.root_node.text or b"")

    def matches(self, tree: Tree, *, with_uses: bool) -> list[tuple[int, Match]]:
        """The first is the root, from which definitions are sought."""
        return [(0, {"root": [tree.root_node]}), *super().matches(tree, with_uses=with_uses)]

    def structure_of(
        self, source: bytes, matches: list[tuple[int, Match]], clean: bool
    ) -> Structure:
        starts, comments, decorators = [], [], []
        for _, match in matches:
            if "definition" in match:
                starts.append(match["definition"][0].start_byte)
            elif "comment" in match:
                comments.append(match["comment"][0].byte_range)
            elif "decorator" in match:
                decorators.append(match["decorator"][0].byte_range)
        found = Finder(self, source, sorted(starts)).find(matches[0][1]["root"][0])
        return Structure(source, found, comments, decorators, clean)

    def chain(self, source: bytes, node: Node | None) -> str:
        if node is not None and node.type == "private_property_identifier":
            return self.name(source, node)
        return super().chain(source, node)

    def is_generated(self, source: bytes) -> bool:
        """Also a compiler's output, a bundle, and the copy of a library's release."""
        return (
            b"\n//# sourceMappingURL=" in source[-_END:]
            or source.startswith(b"/******/")
            or bool(_BANNER.search(source, 0, _END))
            or super().is_generated(source)
        )


class JavaScriptGrammar(ScriptGrammar):
    def __init__(self, *, in_markup: bool = False) -> None:
        pointer = tree_sitter_javascript.language()
        super().__init__(pointer, more_uses=["untyped", "jsx"], in_markup=in_markup)

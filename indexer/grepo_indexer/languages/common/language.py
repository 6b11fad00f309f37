"""A language whose folder has `definitions.scm` and `uses.scm`. It suits those with braces."""

from __future__ import annotations

import re
from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

from grepo_indexer.languages.language import Extent, Language

if TYPE_CHECKING:
    from grepo_indexer.languages.code import Code
    from grepo_indexer.languages.common.syntax.grammar import Grammar
    from grepo_indexer.languages.linker import Linker
    from grepo_indexer.languages.outline import Outline
    from grepo_indexer.languages.parsed import ParsedFile

_LONGEST_HEADER = 30  # Lines.
_MINIFIED_LINE = 300  # Bytes in the mean line.
_MINIFIED_FROM = 2000  # Bytes in the file.
_ONLY_PUNCTUATION = re.compile(r"[\s)\]};,]*+")
_COMMENT_OR_STRING = re.compile(r"""//.*|/\*(?s:.*?)(?:\*/|\Z)|("(?:\\.|[^"\\\n])*+"?)""")


class QueriedLanguage(Language):
    aside_starts: ClassVar[tuple[str, ...]] = ("//", "/*", "* ", "*/", "@", "import ")

    @abstractmethod
    def load_grammar(self) -> Grammar:
        """Only this imports the grammar's wheel."""

    @cached_property
    def grammar(self) -> Grammar:
        return self.load_grammar()

    def grammar_for(self, source: bytes) -> Grammar:
        """Where a suffix does not settle it. What functions' bodies hold must not count."""
        return self.grammar

    def why_skipped(self, data: bytes) -> str | None:
        if b"\0" in data[:_MINIFIED_FROM] and b"\0" in self.normalize(data[:_MINIFIED_FROM]):
            return "binary"  # As video is, whose suffix may be `.ts`.
        lines = max(data.count(b"\n"), data.count(b"\r")) + 1
        if len(data) > _MINIFIED_FROM and len(data) > _MINIFIED_LINE * lines:
            return "minified"
        return super().why_skipped(data)

    def parse(self, source: bytes) -> ParsedFile:
        return self.grammar_for(source).reading(source).parsed()

    def extents(self, source: bytes) -> dict[str, list[Extent]]:
        _, *definitions = self.grammar_for(source).structure(source).definitions
        return {one.name: list(map(Extent, one.spans, one.name_spans)) for one in definitions}

    def prose(self, source: bytes) -> list[tuple[int, int]]:
        return self.grammar_for(source).structure(source).comments

    def outline(self, source: bytes, neighbour: Outline | None = None) -> Outline:
        from grepo_indexer.languages.common.syntax.outlining import outline

        source = b"" if self.why_skipped(source) else source
        return outline(self.grammar_for(source), source, neighbour)

    def header_length(self, lines: Sequence[str]) -> int:
        """Up to the brace that opens the body, outside the brackets of any parameters."""
        depth = 0
        for count, line in enumerate(lines[:_LONGEST_HEADER], 1):
            code = _COMMENT_OR_STRING.sub("", line).rstrip()
            depth += code.count("(") - code.count(")")
            if (
                depth <= 0
                and ("{" in code or code.endswith((";", "=>")))
                and code.lstrip()[0] != "@"
            ):
                return count
        return 1

    def signature(self, lines: Sequence[str], *, on_one_line: bool = False) -> str:
        return super().signature(lines, on_one_line=on_one_line).removesuffix("{").rstrip()

    def asides(self, lines: Sequence[str]) -> list[bool]:
        return [
            is_aside or line.strip() == "*" or bool(_ONLY_PUNCTUATION.fullmatch(line))
            for line, is_aside in zip(lines, super().asides(lines), strict=True)
        ]

    def bare_code(self, text: str) -> str:
        return super().bare_code(_COMMENT_OR_STRING.sub(lambda found: found[1] or "", text))

    def linker(self, snapshot: Code) -> Linker:
        from grepo_indexer.languages.common.linking import ScopedLinker

        return ScopedLinker(snapshot, self)

"""C++. Most of it is in the folder of C."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

from grepo_indexer.languages.c import CFamily
from grepo_indexer.languages.c.paths import HEADERS
from grepo_indexer.languages.language import Implied

if TYPE_CHECKING:
    from grepo_indexer.languages.common.syntax.grammar import Grammar
    from grepo_indexer.languages.parsed import ParsedFile


@cache
def _grammar() -> Grammar:
    from grepo_indexer.languages.cpp.grammar import CppGrammar

    return CppGrammar()


class _ReadAsCpp(CFamily):
    def load_grammar(self) -> Grammar:
        return _grammar()

    def constructors_of(self, owner: str) -> tuple[str, ...]:
        return (owner,) if owner else ()

    def is_special(self, name: str) -> bool:
        return bool(re.match(r"~|operator\b", name))


class Cpp(_ReadAsCpp):
    name, title = "cpp", "C++"
    suffixes = (".cpp", ".cc", ".cxx", ".c++", ".cppm", ".ixx", ".cu", *HEADERS[1:])

    stopwords = ("nullptr", "typename", "constexpr", "noexcept")
    statements = (r"template ?<|using namespace [\w:]++;|(?:const )?(?:std::|auto[ &*]).*;$",)

    def implied(self) -> Sequence[Implied]:
        """Those that code spells are among the issue's names, but for their signs."""
        signs = {
            "[]": "subscript|index|bracket",
            "==": "equality",
            "=": "assignment",
            "<<": "stream|insertion",
            ">>": "extraction",
            "<": "less.than",
            "<=>": "spaceship",
            "++": "increment",
            "*": "dereference",
            "->": "arrow",
            "()": "call",
        }
        implied = []
        for sign, words in signs.items():
            spelt = rf"\boperator ?{re.escape(sign)}(?![=<>])"
            in_prose = re.compile(rf"{spelt}|\b(?:{words}) operator")
            implied.append(Implied([f"operator{sign}"], re.compile(spelt), in_prose))
        return implied


class Header(_ReadAsCpp):
    """Either language's. The grammar of C++ reads both."""

    name, title, suffixes = "c", "C", (".h",)

    @property
    def tag(self) -> str:
        return "h"

    def name_of(self, file: ParsedFile) -> str:
        from grepo_indexer.languages.c.marks import IS_CPP

        return Cpp.name if IS_CPP in file.module_scope.bindings else self.name


LANGUAGE = Cpp()
DIALECTS = (Header(),)

"""Java."""

from __future__ import annotations

import re
from collections.abc import Sequence
from posixpath import commonpath
from typing import TYPE_CHECKING

from grepo_indexer.languages.common.language import QueriedLanguage
from grepo_indexer.languages.java import paths as layout
from grepo_indexer.languages.language import Language
from grepo_indexer.languages.roles import Role

if TYPE_CHECKING:
    from grepo_indexer.languages.code import Code
    from grepo_indexer.languages.common.syntax.grammar import Grammar
    from grepo_indexer.languages.linker import Linker
    from grepo_indexer.languages.stacks import StackReader

_STANDARD = ("java/", "javax/", "jdk/", "sun/", "com/sun/")
_CALLED_BY_THE_PLATFORM = """
    equals hashCode toString compareTo clone finalize <clinit>
    readObject writeObject readResolve writeReplace
"""


class Java(QueriedLanguage):
    name, title, suffixes = "java", "Java", (".java",)

    statements = (
        r"(?:import (?:static )?|package )\w++\.[\w.*]++;\s*+$",
        r"(?:public|protected|private) .*[{;]\s*+$",
        # `final Map<String, int[]> sizes = …;`
        r"(?:final )?(?:[A-Z][\w.]*+(?:<[\w<>\[\]?,. ]++)?|int|long|byte|char|boolean|double|var)"
        r"(?:\[\])? \w++ ?= ?.*[;{(]\s*+$",
    )
    header_starts = ("public ", "protected ", "private ", "@")
    aside_starts = ("//", "/*", "* ", "*/", "import ", "package ")
    initializers = ("<init>", "<clinit>")
    manifest_names = r"pom\.xml|build\.gradle(?:\.kts)?|mvnw|gradlew"

    def load_grammar(self) -> Grammar:
        from grepo_indexer.languages.java.grammar import JavaGrammar

        return JavaGrammar()

    def linker(self, snapshot: Code) -> Linker:
        from grepo_indexer.languages.java.testing import JavaTestLinker

        return JavaTestLinker(snapshot, self)

    def stack_reader(self) -> StackReader:
        from grepo_indexer.languages.java.stacks import Throwables

        return Throwables()

    def is_built(self, path: str) -> bool:
        return layout.is_built(path)

    def role(self, path: str) -> Role:
        return layout.role(path)

    def role_folder(self, folder: str) -> str:
        return layout.role_folder(folder)

    def project_names(self, paths: Sequence[str]) -> set[str]:
        """`shop` and `cart`, for packages that all start with `org.shop.cart`."""
        packages = {"/".join(layout.package_folders(path)) for path in paths} - {""}
        return set(commonpath(packages).split("/")[1:]) if packages else set()

    def standard_path(self, path: str) -> str | None:
        """A frame's path is that of its package, as in `java/util/List.java`."""
        is_standard = path.startswith(_STANDARD) and not path.startswith(("java/com/", "java/org/"))
        return path if is_standard and path.endswith(".java") and "/src/" not in path else None

    def why_skipped(self, data: bytes) -> str | None:
        """Nobody minifies Java. Long lines are tables in strings."""
        found = super().why_skipped(data)
        return Language.why_skipped(self, data) if found == "minified" else found

    def skim(self, data: bytes) -> list[bytes]:
        kinds = (b"class", b"interface", b"enum", b"record")
        types = [name for kind in kinds for name in re.findall(kind + rb" ([A-Z]\w*)", data)]
        return types + re.findall(rb"\n[ \t]++(?:public|pr\w++|static|void)[^\n(=;]* (\w+)\(", data)

    def header_length(self, lines: Sequence[str]) -> int:
        """An annotation may stand on the header's own line, and may hold braces."""
        annotations = re.compile(r"@[\w.]++(?:\([^()]*+\))?")
        return super().header_length([annotations.sub("", line) for line in lines[:30]])

    def asides(self, lines: Sequence[str]) -> list[bool]:
        """A field starts as a header does, but its value may well be what is wrong."""
        return [
            is_aside and not ("= " in line and line.lstrip().startswith(self.header_starts))
            for line, is_aside in zip(lines, super().asides(lines), strict=True)
        ]

    def constructors_of(self, owner: str) -> tuple[str, ...]:
        return (owner,)

    def is_private(self, name: str) -> bool:
        """A name does not tell."""
        return False

    def is_special(self, name: str) -> bool:
        return name in _CALLED_BY_THE_PLATFORM.split()

    def is_test_name(self, name: str) -> bool:
        """JUnit 3's rule. Later runners go by annotations."""
        return name.startswith("test")


LANGUAGE = Java()

"""Go."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from grepo_indexer.languages.common.language import QueriedLanguage
from grepo_indexer.languages.language import Implied
from grepo_indexer.languages.roles import Role

if TYPE_CHECKING:
    from grepo_indexer.languages.code import Code
    from grepo_indexer.languages.common.syntax.grammar import Grammar
    from grepo_indexer.languages.linker import Linker
    from grepo_indexer.languages.stacks import StackReader


class Go(QueriedLanguage):
    name, title, suffixes = "go", "Go", (".go",)

    statements = (r"func [\w(].*\{$|package \w++$|[\w, ]++:= |type \w++ (?:struct|interface) \{",)
    definers = ("func", "type")
    header_starts = ("func ", "type ")
    aside_starts = ("//", "/*", "import ", "package ")
    initializers = ("New", "init")
    manifest_names = r"go\.mod"

    def load_grammar(self) -> Grammar:
        from grepo_indexer.languages.go.grammar import GoGrammar

        return GoGrammar()

    def linker(self, snapshot: Code) -> Linker:
        from grepo_indexer.languages.go.linking import GoLinker

        return GoLinker(snapshot, self)

    def stack_reader(self) -> StackReader:
        from grepo_indexer.languages.go.stacks import Goroutines

        return Goroutines()

    def is_built(self, path: str) -> bool:
        """`go mod vendor` files each module under its host: `vendor/golang.org/x/…`."""
        return "vendor/" in path and bool(re.search(r"(?:^|/)vendor/[\w-]+\.[\w.-]+/", path))

    def role(self, path: str) -> Role:
        if path.endswith("_test.go") or "/testdata/" in f"/{path}":
            return Role.TEST
        is_generated = path.endswith((".pb.go", ".pb.gw.go")) or "/zz_generated" in f"/{path}"
        return Role.VENDORED if is_generated else Role.SOURCE

    def installed_path(self, path: str) -> str | None:
        """`…/pkg/mod/example.org/kit@v1.2.0/io/read.go` gives `kit/io/read.go`."""
        found = re.search(r"([^/@]+)(?:/v\d+)?@v\d[^/]*(/.+\.go)$", path) if "@v" in path else None
        return found[1] + found[2] if found else None

    def standard_path(self, path: str) -> str | None:
        """Under `/usr/local/go/src/`, where no folder has a host's name as in a GOPATH."""
        if "/src/" not in path or not path.endswith(".go"):
            return None
        roots = r"(?:local|lib|opt|Files|C:)/[gG]o(?:lang|-[\d.]+)?|go1[\d.]+|libexec|x64"
        found = re.search(rf"(?:{roots}|toolchain@[^/]+)/src/(\w+/.+)", path)
        return found[1] if found else None

    def skim(self, data: bytes) -> list[bytes]:
        return re.findall(rb"\n(?:func|type) (?:\([^()\n]*+\) )?(\w+)", data)

    def is_private(self, name: str) -> bool:
        return not name[:1].isupper()

    def is_initializer(self, qualified: str) -> bool:
        return super().is_initializer(qualified) or bool(re.match(r"[nN]ew[A-Z]\w*$", qualified))

    def is_special(self, name: str) -> bool:
        return name in ("String", "Error", "init")

    def implied(self) -> Sequence[Implied]:
        return [
            Implied([f"{verb}JSON"], re.compile(rf"json\.{verb}\b"), re.compile(words, re.I))
            for verb, words in (("Marshal", r"\bmarshal"), ("Unmarshal", r"\bunmarshal"))
        ]

    def is_test_name(self, name: str) -> bool:
        return name != "TestMain" and bool(re.match(r"(?:Test|Fuzz|Example)(?![a-z])", name))


LANGUAGE = Go()

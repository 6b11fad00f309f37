"""Rust."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from grepo_indexer.languages.common.language import QueriedLanguage
from grepo_indexer.languages.language import Implied
from grepo_indexer.languages.roles import Role

if TYPE_CHECKING:
    from grepo_indexer.languages.code import Code
    from grepo_indexer.languages.common.syntax.grammar import Grammar
    from grepo_indexer.languages.linker import Linker
    from grepo_indexer.languages.stacks import StackReader

# Follows the crate in a path that a backtrace's `kit::io::read` only suggests: `kit::/src/io.rs`
BY_SYMBOL = "::/src/"
IN_CHECKOUT = "/git/checkouts/"
# target/debug/, web/target/wasm32-wasip1/release/, vendor/serde/; but not src/target/debug/
_BUILT = (
    r"target/|vendor/[\w.+-]++/|(?:(?!src/)[^/]++/)*?"
    r"(?:target/(?:\w++-[\w.-]++/)?(?:debug|release|package|tmp)|\.cargo/(?:registry|git))/"
)
# …/registry/src/crates.io-6f17/kit-0.4.1/src/io.rs, …/git/checkouts/kit-5e1a/9c0f/src/io.rs
_INSTALLED = (
    r"(?:/(?:registry/src/[^/]++|[\w.-]{1,60}-[0-9a-f]{16}|rust/deps)/([\w-]+?)-\d++\.\d++\.\d[^/]*+"
    r"|/git/checkouts/([\w.-]+)-[0-9a-f]++/[0-9a-f]++)(/.+)"
)
# /rustc/7737e0b5/library/core/src/option.rs, library/std/src/rt.rs, src/libstd/rt.rs
_STANDARD = (
    r"(?:(?:^|/)library/(?=(?:std|core|alloc|test|proc_macro)/src/)|^(?:/checkout/|\.\./)?(?:src/)?"
    r"lib(?=(?:std|core|alloc|test|panic_unwind)/)"
    r"|/(?:rustc/[0-9a-f]{8,}+|rustlib/src/rust)/+(?:library/|src/lib)?)(.+)"
)
_STANDARD_SYMBOLS = tuple(
    crate + BY_SYMBOL for crate in ("std", "core", "alloc", "test", "__rustc")
)
_CALLED_BY_RUST = """
    fmt drop deref deref_mut eq ne cmp partial_cmp hash index index_mut into_iter next poll from
    add sub mul div rem neg not add_assign sub_assign
"""
# The members, what code says to call them, and what prose says.
_IMPLIED = (
    ("fmt", r"\.to_string\(\)|\{\w*+:#?\?\}", r"\b(?:Display|Debug)\b"),
    ("from_str", r"\.parse(?:::<|\(\))", r"\bFromStr\b"),
    ("drop", r"\bdrop\(", r"\bDrop\b|\bdropp(?:ed|ing)\b"),
    ("serialize", r"\bSerialize\b", r"\b[sS]eriali[sz]"),
    ("deserialize", r"\bDeserialize\b", r"\b[dD]eseriali[sz]"),
)


class Rust(QueriedLanguage):
    name, title, suffixes = "rust", "Rust", (".rs",)

    statements = (
        r"(?:pub(?:\(\w++\))? )?(?:(?:async |const |unsafe )*+fn \w++[(<]|use \w++::"
        r"|(?:struct|enum|trait|mod) \w++(?:<.*>)? \{)|let mut \w|impl[ <].*\{$|#!?\[\w++[(\]:]",
    )
    definers = ("fn", "macro_rules!")
    header_starts = ("#[", "fn ", "pub fn ", "pub(crate) fn ", "async fn ", "pub async fn ")
    aside_starts = ("//", "/*", "use ", "pub use ", "extern crate ")
    initializers = ("new", "default")
    manifest_names = r"Cargo\.toml"

    def load_grammar(self) -> Grammar:
        from grepo_indexer.languages.rust.parsing.grammar import RustGrammar

        return RustGrammar()

    def linker(self, snapshot: Code) -> Linker:
        from grepo_indexer.languages.rust.linking.linker import RustLinker

        return RustLinker(snapshot, self)

    def stack_reader(self) -> StackReader:
        from grepo_indexer.languages.rust.stacks import Panics

        return Panics()

    def is_built(self, path: str) -> bool:
        if not ("target/" in path or "vendor/" in path or ".cargo/" in path):
            return False
        return path.endswith((".rs", "/Cargo.toml")) and bool(re.match(_BUILT, path))

    def role(self, path: str) -> Role:
        """`test.rs` may be a program's command, so only its attributes make it test code."""
        if path.endswith(("/tests.rs", "_tests.rs")):
            return Role.TEST
        folders = f"/{path}".partition("/src/")[0] + "/"
        is_aside = "/benches/" in folders or "/fuzz_targets/" in folders or "/xtask/" in folders
        return Role.AUXILIARY if is_aside else Role.SOURCE

    def module_of(self, path: str) -> str:
        """A crate's root is known by the crate's folder."""
        for ending in ("/src/lib.rs", "/src/main.rs", "/mod.rs"):
            if path.endswith(ending):
                return path.removesuffix(ending)
        return super().module_of(path)

    def installed_path(self, path: str) -> str | None:
        """Of a symbol only the crate is certain."""
        if BY_SYMBOL in path:
            return None if path.startswith(_STANDARD_SYMBOLS) else path.partition(BY_SYMBOL)[0]
        found = re.search(_INSTALLED, path) if path.endswith(".rs") else None
        return (found[1] or found[2]) + found[3] if found else None

    def installed_from(self, path: str, manifests: Mapping[str, str]) -> Sequence[str] | None:
        from grepo_indexer.languages.rust.linking.cargo import Packages

        if (installed := self.installed_path(path)) is None:
            return None
        packages, names = Packages(manifests), installed.split("/")
        if IN_CHECKOUT in path:  # It is named after its repository, which may hold any package.
            return None if any(map(packages.named, names[:-1])) else []
        first = "src/" if BY_SYMBOL in path or names[1] == "src" else ""
        return [f"{folder}/{first}".lstrip("/") for folder in packages.named(names[0])]

    def sources_of(self, path: str) -> Mapping[str, int]:
        """A symbol does not tell how its module's file is named."""
        inside = path.partition(BY_SYMBOL)[2]
        if not inside or inside == "lib.rs":
            return {path.removesuffix(inside) + "main.rs": 2} if inside else {}
        return {path.removesuffix(".rs") + "/mod.rs": inside.count("/") + 3}

    def standard_path(self, path: str) -> str | None:
        if path.startswith(_STANDARD_SYMBOLS):
            return path.replace(BY_SYMBOL, "/src/")
        found = re.search(_STANDARD, path) if path.endswith(".rs") else None
        return found[1] if found else None

    def skim(self, data: bytes) -> list[bytes]:
        words = (b"fn", b"struct", b"enum", b"trait", b"macro_rules!")
        return [name for word in words for name in re.findall(word + rb" (\w+)", data)]

    def is_special(self, name: str) -> bool:
        return name in _CALLED_BY_RUST.split()

    def implied(self) -> Sequence[Implied]:
        return [Implied([name], *map(re.compile, patterns)) for name, *patterns in _IMPLIED]


LANGUAGE = Rust()

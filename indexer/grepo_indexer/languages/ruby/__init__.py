"""Ruby."""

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
    from grepo_indexer.languages.outline import Outline
    from grepo_indexer.languages.stacks import StackReader

EXAMPLES = ("it", "specify", "example", "scenario")
_CALLED_BY_RUBY = """
    initialize initialize_copy method_missing respond_to_missing? const_missing included extended
    prepended inherited to_s to_str to_ary to_hash to_proc inspect hash eql? coerce
"""
# vendor/bundle/, .bundle/, gems/ruby/3.3.0/gems/
_INSTALLED = r"(?:^|/)(?:vendor/(?:bundle|cache)|\.bundle|j?ruby/\d\.\d\.\d/(?:bundler/)?gems)/"
# spec/a.rb, web/test/a.rb, a_test.rb; but not lib/shop/test/a.rb or app/models/load_test.rb
_TEST = (
    r"(?:(?!lib/|app/)[^/]++/)*?(?:(?:spec|test|features/(?:support|step_definitions))/"
    r"|[^/]*_(?:spec|test)\.rb$|test_[^/]*+$)"
)
# …/gems/net-http-0.4.1/lib/net/http.rb, …/bundler/gems/shop-1f0c3a9b7d2e/lib/shop.rb
_GEM = r"([\w.-]+?)-(?:\d+\.[\w.-]+|[\da-f]{12})(/.+\.(?:rb|rake))$"
# /usr/lib/ruby/3.1.0/set.rb, …/site_ruby/3.3.0/rubygems.rb, …/jruby/lib/ruby/stdlib/set.rb
_STANDARD = r"/(?:(?:ruby|site_ruby|vendor_ruby)/(?:\d\.\d[\d.+]*+|stdlib)|vendor_ruby)/(?!gems/)"
# A string, which may hold a `#`; or else a comment
_STRING_OR_COMMENT = r"""("(?:\\.|[^"\\\n])*+"?|'(?:\\.|[^'\\\n])*+'?)|(?<!\S)#(?!\{).*"""
_LONGEST_HEADER = 30  # Lines.
_LONGEST_PATH = 500


class Ruby(QueriedLanguage):
    name, title, suffixes = "ruby", "Ruby", (".rb", ".rake")

    stopwords = ("elsif",)
    statements = (
        r"""require(?:_relative)? ['"][\w./-]++['"]\s*+$|attr_(?:reader|writer|accessor) :""",
        r"class [A-Z][\w:]*+ < [A-Z][\w:]*+\s*+$|[\w.:@]++(?:\([^()]*+\))? do \|[\w, ]++\|\s*+$",
    )
    prompts = (r"irb\(\w++\):[\d:]++[>*]", r"\[\d++\] pry\(\w++\)>")
    definers = ("def", "class")
    header_starts = ("def ", "class ", "module ", "private def ", "protected def ")
    aside_starts = ("# ", "##", "require ", "require_relative ")
    constructors = ("initialize",)
    initializers = ("initialize_copy",)
    manifest_names = r"Gemfile|[^/]+\.gemspec"

    def load_grammar(self) -> Grammar:
        from grepo_indexer.languages.ruby.grammar import RubyGrammar

        return RubyGrammar()

    def linker(self, snapshot: Code) -> Linker:
        from grepo_indexer.languages.ruby.testing import RubyTestLinker

        return RubyTestLinker(snapshot, self)

    def stack_reader(self) -> StackReader:
        from grepo_indexer.languages.ruby.stacks import Backtraces

        return Backtraces()

    def is_built(self, path: str) -> bool:
        may_be = "vendor/" in path or ".bundle/" in path or "/gems/" in path
        return may_be and bool(re.search(_INSTALLED, path))

    def role(self, path: str) -> Role:
        if re.match(_TEST, path):
            return Role.TEST
        return Role.VENDORED if path.endswith("_pb.rb") else Role.SOURCE

    def installed_path(self, path: str) -> str | None:
        """`…/gems/shop-1.2.0/lib/shop/cart.rb` gives `shop/lib/shop/cart.rb`."""
        _, gems, rest = f"/{path}".rpartition("/gems/")
        found = re.match(_GEM, rest[:_LONGEST_PATH]) if gems else None
        return found[1] + found[2] if found else None

    def installed_from(self, path: str, manifests: Mapping[str, str]) -> Sequence[str] | None:
        """A gem is built from the folder of its gemspec. A fork's checkout may have any name."""
        installed = self.installed_path(path)
        if not installed or "/bundler/gems/" in path:
            return None
        wanted = f"{installed.partition('/')[0]}.gemspec"
        folders = [it.removesuffix(wanted) for it in manifests if f"/{it}".endswith(f"/{wanted}")]
        return folders if any(it.endswith((".gemspec", "Gemfile")) for it in manifests) else None

    def standard_path(self, path: str) -> str | None:
        is_ruby = path.endswith(".rb") and not self.installed_path(path)
        found = re.search(_STANDARD, path) if is_ruby else None
        return path[found.end() :] if found else None

    def skim(self, data: bytes) -> list[bytes]:
        patterns = (rb"def (?:self\.)?(\w+)", rb"class (?:\w++::)*+(\w+)", rb"module (\w+)")
        return [name for pattern in patterns for name in re.findall(pattern, data)]

    def outline(self, source: bytes, neighbour: Outline | None = None) -> Outline:
        """A body that starts with a brace is a hash, so a neighbour has none to spare us."""
        return super().outline(source)

    def header_length(self, lines: Sequence[str]) -> int:
        """To the end of the parameters, which need no brackets."""
        depth = 0
        for count, line in enumerate(lines[:_LONGEST_HEADER], 1):
            code = re.sub(_STRING_OR_COMMENT, lambda it: "_" if it[1] else "", line).rstrip()
            depth += code.count("(") - code.count(")")
            if depth <= 0 and not code.endswith((",", "\\")):
                return count
        return 1

    def asides(self, lines: Sequence[str]) -> list[bool]:
        """A method on one line is all of its body too."""
        return [
            len(lines) > 1 and (is_aside or line.strip() in ("end", "#", "private", "protected"))
            for line, is_aside in zip(lines, super().asides(lines), strict=True)
        ]

    def bare_code(self, text: str) -> str:
        lines = re.sub(_STRING_OR_COMMENT, lambda it: it[1] or "", text).split("\n")
        code = (line for line in lines if not line.lstrip().startswith(self.aside_starts))
        return "".join("".join(code).split())

    def is_special(self, name: str) -> bool:
        return name in _CALLED_BY_RUBY.split() or not name.strip("+-*/%<=>!~^&|[]@")

    def implied(self) -> Sequence[Implied]:
        return [
            Implied(names.split(), re.compile(in_code), re.compile(in_prose, re.I))
            for names, in_code, in_prose in (
                ("== eql?", r" [=!]= |\.eql\?", r"\bequality\b|[#.`]==|\bnot equal\b"),
                ("<=>", r"<=>|\.sort\b", r"<=>|\bcomparison of\b"),
                ("[] []=", r"\w\[[:'\"]", r"[#.`]\[\]"),
                ("<<", r" << ", r"[#.`]<<"),
                ("initialize_copy", r"\.(?:dup|clone)\b", r"\b(?:dup|clone)\b"),
                ("method_missing", r"\.respond_to\?", r"\bundefined method\b"),
            )
        ]

    def is_test_name(self, name: str) -> bool:
        """`test_total`, or a block with its title: `it adds up`."""
        return name.startswith(("test_", "test ")) or name.partition(" ")[0] in EXAMPLES


LANGUAGE = Ruby()

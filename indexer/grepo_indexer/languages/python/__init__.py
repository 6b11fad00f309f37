"""Python. What needs tree-sitter, Jedi or NumPy is imported when it is first used."""

from __future__ import annotations

import keyword
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar

from grepo_indexer.languages.language import Extent, Implied, Language
from grepo_indexer.languages.python import limits, paths, prose, signatures, source
from grepo_indexer.languages.roles import Role

if TYPE_CHECKING:
    from grepo_indexer.languages.code import Code, Files
    from grepo_indexer.languages.linker import Linker
    from grepo_indexer.languages.outline import Outline
    from grepo_indexer.languages.parsed import ParsedFile
    from grepo_indexer.languages.refiner import Refiner
    from grepo_indexer.languages.stacks import StackReader

# test_io.py, io_test.py, tests.py; but not test.py, which may be a command
_TEST = re.compile(r"(?:test_[^/]*|[^/]*_tests?|tests|conftest)\.py")


class Python(Language):
    name, title, suffixes = "python", "Python", (".py",)
    version = 3
    tag = ""  # Its rows are older than tags.

    stopwords = (*keyword.kwlist, "py", "self", "cls", "python", "site", "packages")
    statements = (
        r"from [\w.]++ import |import [\w.]++(?: as \w++|,.*)?\s*+$",
        r"(?:async )?def \w++ ?\(|class \w++[(:]|@[\w.]++(?:\(|$)",
        r"(?:if|elif|for|while|with|try|else|except)\b.*:$",
        r"(?<=\s)(?:return|yield|raise|assert) ",
    )
    prompts = (">>>", r"\.\.\.:?", r"In ?\[\d*\]:")

    definers, definers_in_prose = ("def", "class"), ("def",)
    header_starts = signatures.HEADER_STARTS
    aside_starts = ("#", "@", "import ", "from ", "__all__")
    constructors = ("__init__", "__new__")
    initializers = ("__post_init__",)
    is_optionally_typed = True

    not_source = ("__pycache__", "site-packages")
    environments: ClassVar = {
        "pyvenv.cfg": ("lib/python3.", "Lib/site-packages/"),  # After `python -m venv .`
        "conda-meta/history": (),
    }

    module_of = staticmethod(paths.module_of)
    project_names = staticmethod(paths.project_names)
    installed_path = staticmethod(paths.installed_path)
    standard_path = staticmethod(paths.standard_path)
    decode = staticmethod(source.decode)
    as_saved = staticmethod(source.as_saved)
    header_length = staticmethod(signatures.header_length)
    bare_code = staticmethod(prose.bare_code)
    abridged = staticmethod(prose.abridged)

    def role(self, path: str) -> Role:
        if "test" in path and _TEST.fullmatch(path, path.rfind("/") + 1):
            return Role.TEST
        if path.endswith(("_pb2.py", "_pb2_grpc.py", "_generated.py")):
            return Role.VENDORED
        is_build = path in ("setup.py", "versioneer.py", "noxfile.py")
        return Role.AUXILIARY if is_build else Role.SOURCE

    def stack_reader(self) -> StackReader:
        from grepo_indexer.languages.python.stacks import Tracebacks

        return Tracebacks()

    def why_skipped(self, data: bytes) -> str | None:
        return super().why_skipped(data) or limits.why_refused(data)

    def parse(self, source: bytes) -> ParsedFile:
        from grepo_indexer.languages.python.parsing.extract import parse

        return parse(source)

    def extents(self, source: bytes) -> dict[str, list[Extent]]:
        from grepo_indexer.languages.python.parsing.syntax import Syntax

        _, *definitions = Syntax(source).definitions
        return {one.name: list(map(Extent, one.spans, one.name_spans)) for one in definitions}

    def prose(self, source: bytes) -> list[tuple[int, int]]:
        from grepo_indexer.languages.python.parsing.syntax import Syntax

        syntax = Syntax(source)
        return syntax.spans("comment") + syntax.spans("docstring")

    def outline(self, source: bytes, neighbour: Outline | None = None) -> Outline:
        from grepo_indexer.languages.python.outline import outline

        return outline(source, neighbour)

    def signature(self, lines: Sequence[str], *, on_one_line: bool = False) -> str:
        return (signatures.signature_on_one_line if on_one_line else signatures.signature)(lines)

    def asides(self, lines: Sequence[str]) -> list[bool]:
        pairs = zip(super().asides(lines), prose.in_docstrings(lines), strict=True)
        return [is_aside or is_docstring for is_aside, is_docstring in pairs]

    def is_special(self, name: str) -> bool:
        return name[:2] == name[-2:] == "__"

    def implied(self) -> Sequence[Implied]:
        from grepo_indexer.languages.python.special_methods import IMPLIED

        return IMPLIED

    def is_test_name(self, name: str) -> bool:
        """As pytest and unittest have it by default."""
        return name.startswith("test")

    def imported_tests(
        self,
        listing: Files,
        files: Mapping[str, ParsedFile],
        parse: Callable[[set[str]], Mapping[str, ParsedFile]],
    ) -> Iterable[str]:
        from grepo_indexer.languages.python.imported_tests import imported_tests

        return imported_tests(listing, files, parse)

    def linker(self, snapshot: Code) -> Linker:
        from grepo_indexer.languages.python.linking.resolver import Resolver

        return Resolver(snapshot)

    def refiner(self, snapshot: Code, blobs: Mapping[str, str]) -> Refiner:
        from grepo_indexer.languages.python.jedi.refining import JediRefiner

        return JediRefiner(snapshot, blobs)


LANGUAGE = Python()

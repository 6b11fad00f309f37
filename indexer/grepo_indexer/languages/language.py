"""All that the rest of the program asks of a language.

A language needs its names and `parse`. Each other member has a default that suits most.
"""

from __future__ import annotations

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from grepo_indexer.languages.roles import Role

if TYPE_CHECKING:  # These load NumPy, which `grepo --help` does without.
    from grepo_indexer.languages.code import Code, Files
    from grepo_indexer.languages.linker import Linker
    from grepo_indexer.languages.outline import Outline
    from grepo_indexer.languages.parsed import ParsedFile
    from grepo_indexer.languages.refiner import Refiner
    from grepo_indexer.languages.stacks import StackReader

MAX_FILE_BYTES = 4 << 20


class Extent(NamedTuple):
    """One definition in a source, as ranges of bytes."""

    whole: tuple[int, int]  # With its decorators.
    name: tuple[int, int]


class Implied(NamedTuple):
    """Members that an issue can mean without naming them, as `a == b` means `__eq__`."""

    names: list[str]
    in_code: re.Pattern[str]
    in_prose: re.Pattern[str]


class Language(ABC):
    name: ClassVar[str]  # Its folder's, and the one in results: "python".
    title: ClassVar[str]  # In messages: "Python".
    suffixes: ClassVar[tuple[str, ...]]  # Each with one dot.
    version: ClassVar[int] = 2  # Raise it when `parse` gives anything else for the same source.

    # How an issue writes its code. The last two are regular expressions, for a line's start.
    stopwords: ClassVar[Sequence[str]] = ()  # Keywords, and what else says nothing of a place.
    statements: ClassVar[Sequence[str]] = ()  # That no sentence begins like.
    prompts: ClassVar[Sequence[str]] = ()  # Of its interactive shells.

    definers: ClassVar[tuple[str, ...]] = ()  # The words that a definition's name follows.
    definers_in_prose: ClassVar[tuple[str, ...]] = ()  # Those of them that no sentence has.
    header_starts: ClassVar[tuple[str, ...]] = ()  # Of a definition's first line.
    aside_starts: ClassVar[tuple[str, ...]] = ()  # Of comments and imports, which do no work.
    constructors: ClassVar[tuple[str, ...]] = ()  # The methods that calling a class enters.
    initializers: ClassVar[tuple[str, ...]] = ()  # Others that set an instance up.
    is_optionally_typed: ClassVar[bool] = False  # Whether annotations change nothing at run time.

    # Files that say how imports resolve, such as `go.mod`, as a regular expression for their names.
    manifest_names: ClassVar[str] = ""
    not_source: ClassVar[tuple[str, ...]] = ()  # Names of folders with caches or dependencies.
    # A file that marks its folder as holding installed packages; and what their paths start with
    # if that folder is the repository's root.
    environments: ClassVar[Mapping[str, tuple[str, ...]]] = {}

    @property
    def tag(self) -> str:
        """Sets its stored rows apart from another language's."""
        return self.name

    @property
    def family(self) -> Language:
        """The one whose linker it shares, as TypeScript shares JavaScript's."""
        return self

    def name_of(self, file: ParsedFile) -> str:
        """For results. A suffix may not settle it, as that of a C or C++ header does not."""
        return self.name

    # Paths, and the stacks that name them

    def is_built(self, path: str) -> bool:
        """Whether a build or a package manager wrote it. Then it is never parsed."""
        return False

    def role(self, path: str) -> Role:
        """By the file's own name. `role_of` adds what its folders say."""
        return Role.SOURCE

    def role_folder(self, folder: str) -> str:
        """The part of a file's folder that tells its role. A package's name may tell nothing."""
        return folder

    def module_of(self, path: str) -> str:
        return path[: path.rfind(".")]

    def project_names(self, paths: Sequence[str]) -> set[str]:
        """What the project with these source files may be called."""
        return {part for path in paths for part in path[: path.rfind(".")].split("/")[:2]}

    def installed_path(self, path: str) -> str | None:
        """`pkg/io.py`, for a path on another machine that lies in an installed package."""
        return None

    def installed_from(self, path: str, manifests: Mapping[str, str]) -> Sequence[str] | None:
        """Our folders, each with its `/`, whose package the installed `path` may be of.

        Empty if it is another's package. None if that cannot be told, or it is not installed.
        """
        return None

    def sources_of(self, path: str) -> Mapping[str, int]:
        """The paths that a build may have made this one from, the likeliest first.

        With each, in how many names a file must end like it.
        """
        return {}

    def standard_path(self, path: str) -> str | None:
        """`json/decoder.py`, for one that lies in the language's own library."""
        return None

    def stack_reader(self) -> StackReader | None:
        return None

    # Source

    def decode(self, data: bytes) -> bytes | None:
        """A saved file as UTF-8 with `\\n` line ends, or None if the language would refuse it."""
        text = data.decode(json.detect_encoding(data[:4]), "replace")
        return text.replace("\r\n", "\n").replace("\r", "\n").encode()

    def normalize(self, data: bytes) -> bytes:
        """What every method that takes `source` expects. A refused file holds no code."""
        return self.decode(data) or b""

    def as_saved(self, text: str) -> bytes:
        """An editor's buffer, as its file would be."""
        return text.encode(errors="replace")

    def why_skipped(self, data: bytes) -> str | None:
        """Why a saved file is not parsed, in words that follow "it is"."""
        return f"larger than {MAX_FILE_BYTES >> 20} MiB" if len(data) > MAX_FILE_BYTES else None

    @abstractmethod
    def parse(self, source: bytes) -> ParsedFile:
        """Takes any text. With syntax errors, it gives what can be read."""

    @abstractmethod
    def extents(self, source: bytes) -> dict[str, list[Extent]]:
        """Of the definitions that `parse` finds, by qualified name, without the module."""

    def outline(self, source: bytes, neighbour: Outline | None = None) -> Outline:
        """For history. `neighbour` is of another version of the file, and may only save work."""
        from grepo_indexer.languages.outline import outline_of

        return outline_of(self.parse(source), source)

    def prose(self, source: bytes) -> list[tuple[int, int]]:
        """The bytes of its comments and documentation. `source` may be one definition alone."""
        return []

    def skim(self, data: bytes) -> list[bytes]:
        """Roughly the names that a file defines, at a small part of the cost of parsing."""
        # A pattern for each, because one that starts with fixed letters is many times faster.
        patterns = (word.encode() + rb" +(\w+)" for word in self.definers)
        return [name for pattern in patterns for name in re.findall(pattern, data)]

    # The lines of one definition

    def header_length(self, lines: Sequence[str]) -> int:
        """In lines, with the decorators before it."""
        return 1

    def signature(self, lines: Sequence[str], *, on_one_line: bool = False) -> str:
        header = [line.strip() for line in lines[: self.header_length(lines)]]
        return (" " if on_one_line else "\n").join(header)

    def asides(self, lines: Sequence[str]) -> list[bool]:
        """Which are comments, documentation, imports or headers, and so seldom what is wrong."""
        starts = self.aside_starts + self.header_starts
        return [line.lstrip().startswith(starts) for line in lines]

    def bare_code(self, text: str) -> str:
        """Without imports, comments, documentation and spaces, to tell whether code has changed."""
        code = (
            line for line in text.split("\n") if not line.lstrip().startswith(self.aside_starts)
        )
        return "".join("".join(code).split())

    def abridged(self, text: str, name: str) -> str:
        """A function for an encoder, which has been given its name already."""
        return text

    def constructors_of(self, owner: str) -> tuple[str, ...]:
        """The methods that calling a class of this short name enters."""
        return self.constructors

    def is_initializer(self, qualified: str) -> bool:
        *owners, name = qualified.split(".")
        return name in (*self.initializers, *self.constructors_of(owners[-1] if owners else ""))

    # Names, without their owner's

    def is_private(self, name: str) -> bool:
        return name.startswith("_")

    def is_special(self, name: str) -> bool:
        """Whether the language calls it by itself, as it does an operator."""
        return False

    def implied(self) -> Sequence[Implied]:
        return ()

    def is_test_name(self, name: str) -> bool:
        """Whether a runner takes such a function among test code for a test. See also `Mark`."""
        return False

    # Across files

    def imported_tests(
        self,
        listing: Files,
        files: Mapping[str, ParsedFile],
        parse: Callable[[set[str]], Mapping[str, ParsedFile]],
    ) -> Iterable[str]:
        """The files that are named like tests, but are part of the program.

        `files` has the source, in any language. `parse` gives those that it may lack.
        """
        return ()

    def linker(self, snapshot: Code) -> Linker:
        from grepo_indexer.languages.linker import Linker

        return Linker(snapshot, self)

    def refiner(self, snapshot: Code, blobs: Mapping[str, str]) -> Refiner | None:
        """A slow and exact resolver, if it has one. `blobs` are what each file holds."""
        return None

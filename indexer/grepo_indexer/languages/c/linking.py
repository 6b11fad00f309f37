"""A name is the file's own, or that of a header which it includes, or else the program's."""

import re
import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from posixpath import basename, commonpath, dirname, join, normpath

from grepo_indexer.languages import Role, role_of
from grepo_indexer.languages.c.marks import DOT_IN_TITLE, IS_STATIC, NAMESPACE, QUALIFIER
from grepo_indexer.languages.c.paths import HEADERS
from grepo_indexer.languages.code import Code
from grepo_indexer.languages.common.linking import OUTSIDE, Files, Named, ScopedLinker, Value
from grepo_indexer.languages.language import Language
from grepo_indexer.languages.parsed import Kind, Mark

_MOST_INCLUDED = 60  # The nearest, which are searched to choose among namesakes.
_STANDARD = """
    abort abs assert calloc close exit fclose fopen fprintf free getenv main malloc max memcmp
    memcpy memmove memset min open printf read realloc snprintf sprintf strchr strcmp strcpy
    strdup strlen strncmp strncpy write begin end forward get move size swap
    string vector map set list
"""
_LIKE_TYPE = re.compile(r"[A-Z]\w*[a-z]|\w+_t$")  # ReaderPtr, reader_t
# gtest_discover_tests(, catch_discover_tests(, gtest_add_tests(
_LISTS_CASES = re.compile(r"(?:_discover_tests|gtest_add_tests)\s*+\(")
# test_io, unit-io, io_unittest, io.test, IoTests
_TEST_AFFIX = re.compile(r"^(?:unit|test|tst)[_-]|[_.-]?(?:unit)?[tT]ests?$")
_SPECIAL_TO_CTEST = re.compile(r"[\^$.\[\]|()?*+\\]")


class _Namespace(Files):
    """As one file spells it."""

    name: str


class CLinker(ScopedLinker):
    MARKS = (IS_STATIC,)
    PARENTS = ()
    SEES_MEMBERS = True
    BUILT_IN = frozenset(_STANDARD.split())

    def __init__(self, snapshot: Code, language: Language) -> None:
        super().__init__(snapshot, language)
        self._included: dict[int, dict[int, None]] = {}
        self._direct: dict[int, list[int]] = {}

    # Files

    @cached_property
    def _by_file_name(self) -> dict[str, list[int]]:
        found = defaultdict(list)
        for files in self.folders.values():
            for file in files:
                found[basename(self.snapshot.paths[file])].append(file)
        return dict(found)

    def imported(self, file: int, module: str) -> Files:
        """Beside the file, or else the nearest whose path ends so, as under some `-I`."""
        paths = self.snapshot.paths
        beside = self.snapshot.file_numbers.get(normpath(join(dirname(paths[file]), module)))
        if beside is not None:
            return Files((beside,))
        ending = "/" + normpath(module).replace("../", "")
        namesakes = self._by_file_name.get(basename(module), ())
        return Files(
            tuple(
                self._nearest_files(
                    file, [it for it in namesakes if f"/{paths[it]}".endswith(ending)]
                )
            )
        )

    def _nearest_files(self, file: int, others: Sequence[int]) -> list[int]:
        """By the folders that they share. A copy, an example or a test gives way to source."""
        paths = self.snapshot.paths

        def nearness(other: int) -> tuple[int, bool]:
            return len(commonpath([paths[file], paths[other]])), role_of(
                paths[other]
            ) is Role.SOURCE

        ranks = {other: nearness(other) for other in others}
        best = max(ranks.values(), default=None)
        return [other for other, rank in ranks.items() if rank == best]

    def includes(self, file: int) -> list[int]:
        if file not in self._direct:
            stars = self.snapshot.scope(self.module(file)).stars
            self._direct[file] = [it for star in stars for it in self.imported(file, star).numbers]
        return self._direct[file]

    def included(self, file: int) -> dict[int, None]:
        """Also through others, the nearest first."""
        if file not in self._included:
            found, queue = {file: None}, [file]
            for known in queue:
                if len(found) > _MOST_INCLUDED:
                    break
                queue += [it for it in self.includes(known) if it not in found]
                found.update(dict.fromkeys(self.includes(known)))
            self._included[file] = found
        return self._included[file]

    # Names

    def first(self, node: int, name: str, depth: int) -> Value:
        file = int(self.snapshot.file_of[node])
        is_qualifier = QUALIFIER + name in self._bindings(file)
        if is_qualifier and name == "std":
            return OUTSIDE
        found = super().first(node, name, depth)
        if found is None and is_qualifier and name not in self.snapshot.scope(node).bindings:
            return self._namespace(file, name)
        if isinstance(found, Named) and f".{found.name}".endswith(f".{name}.{name}"):
            # Inside a class, its name is its own and not its constructor's.
            constructor = self.node_of(found)
            owner = None if constructor is None else self.owner(constructor)
            return found if owner is None else self.named(owner)
        return found

    def _namespace(self, file: int, name: str) -> Files:
        namespace = _Namespace((file,))
        namespace.name = name
        return namespace

    def _bindings(self, file: int) -> dict[str, str]:
        return self.snapshot.scope(self.module(file)).bindings

    def exported(self, files: Files, name: str, depth: int) -> Value:
        """Of a namespace. If a macro opens that, a folder is most often named after it."""
        if not isinstance(files, _Namespace):
            return None
        snapshot, (file,) = self.snapshot, files.numbers

        def is_inside(node: int) -> bool:
            opens = NAMESPACE + files.name in self._bindings(int(snapshot.file_of[node]))
            return opens or files.name in snapshot.path(node).split("/")

        nodes = [node for node in self.top_level(name) if is_inside(node)]
        if nodes:
            return self._chosen(file, nodes)
        return self._namespace(file, name) if name.islower() else None

    def of_file(self, file: int, name: str, depth: int) -> Value:
        """A header's variables and aliases of types count too."""
        found = super().of_file(file, name, depth)
        if found is None and not self.top_level(name):
            is_type = QUALIFIER + name in self._bindings(file) or _LIKE_TYPE.match(name)
            for header in self.included(file) if is_type else self.includes(file):
                if name in self._bindings(header):
                    return super().of_file(header, name, depth + 1)
        return found

    def by_name(self, file: int | None, name: str) -> Value:
        nodes = self.top_level(name)
        if file is None:
            return self.named(nodes[0]) if len(nodes) == 1 else None
        if name in self.BUILT_IN:
            nodes = [it for it in nodes if self.snapshot.file_of[it] in self.included(file)]
        return self._chosen(file, nodes)

    def _chosen(self, file: int, nodes: list[int]) -> Named | None:
        by_file = {int(self.snapshot.file_of[node]): node for node in nodes}
        files = [it for it, node in by_file.items() if it == file or self._is_reached(file, node)]
        if len(files) > 1:
            stems = {self._stem(it) for it in self.includes(file)}
            files = (
                [it for it in self.included(file) if it in files][:1]
                or [it for it in files if self._stem(it) in stems]  # `io.h` declares `io.c`.
                or files
            )
            files = self._nearest_files(file, files)
        return self.named(by_file[files[0]]) if len(files) == 1 else None

    def _stem(self, file: int) -> str:
        return basename(self.snapshot.paths[file]).rpartition(".")[0]

    def _is_reached(self, file: int, node: int) -> bool:
        """A source file keeps its types and what is static, unless it is included itself."""
        snapshot, path = self.snapshot, self.snapshot.path(node)
        role = role_of(path)
        if role in (Role.TEST, Role.AUXILIARY) and role is not role_of(snapshot.paths[file]):
            return False
        is_private = not path.endswith(HEADERS) and (
            int(snapshot.kinds[node]) == Kind.CLASS or IS_STATIC in snapshot.scope(node).bindings
        )
        return not is_private or snapshot.file_of[node] in self.includes(file)

    def may_hold_members(self, owner: Named, file: int) -> bool:
        """Where classes share a name, the one that the file includes."""
        classes = [
            node
            for node in self.namesakes(owner.name.rpartition(".")[2])
            if self.snapshot.names[node] == owner.name
            and int(self.snapshot.kinds[node]) == Kind.CLASS
        ]
        chosen = self._chosen(file, classes)
        return chosen.file == owner.file if chosen else not classes

    def reads(self, node: int) -> list[int]:
        """A header's prototypes spell their parameters' names, which may be those of functions."""
        kinds, found = self.snapshot.kinds, super().reads(node)
        if kinds[node] != Kind.FUNCTION and self.snapshot.path(node).endswith(HEADERS):
            return [read for read in found if kinds[read] == Kind.CLASS]
        return found

    def _seen_from(self, file: int, name: str) -> Iterator[int]:
        """A header declares the variables of the source file that is named like it."""
        yield file
        headers = self.included(file)
        yield from headers
        if name not in self._bindings(file):
            for header in headers:
                for suffix in (".c", ".cc", ".cpp"):
                    yield from self._by_file_name.get(self._stem(header) + suffix, ())

    # Tests

    def command(self, test: int) -> str:
        """CTest knows each case if the build lists them, and else a program named like the file."""
        snapshot, builds = self.snapshot, self.manifests().values()
        if not builds:
            return ""
        file = int(snapshot.file_of[test])
        traits = snapshot.files[file].nodes["traits"][test - self.module(file)]
        if traits & int(Mark.TEST) and any(map(_LISTS_CASES.search, builds)):
            name = _escaped(snapshot.names[test]).replace(DOT_IN_TITLE, r"\.")
            pattern = f"(^|/){name}($|[/<])"  # With the instances of one that has parameters.
        else:
            pattern = _escaped(_TEST_AFFIX.sub("", self._stem(file)) or self._stem(file))
        return shlex.join(["ctest", "--test-dir", "build", "--no-tests=error", "-R", pattern])


def _escaped(text: str) -> str:
    return _SPECIAL_TO_CTEST.sub(r"\\\g<0>", text)

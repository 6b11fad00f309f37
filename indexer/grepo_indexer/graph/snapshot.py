"""The code of a commit or a working tree, as arrays over its nodes."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain

import numpy as np

from grepo_indexer.arrays import Bools, Ints, Records, offsets
from grepo_indexer.git.listing import Listing
from grepo_indexer.languages import Language, Role, all_languages, language_for, role_of
from grepo_indexer.languages.parsed import NODE, POSTING, Access, Kind, Mark, ParsedFile, Scope

__all__ = ["Listing", "Snapshot"]
_MOST_DECODED_BYTES = 1_000_000  # Of the test files' scopes as text. Decoded, it is far more.


class Snapshot:
    """Files in path order, and their nodes in source order. It never changes.

    A node is a position in these arrays. The first node of each file is its module.
    """

    def __init__(
        self,
        listing: Listing,
        files: dict[str, ParsedFile],
        skipped: dict[str, str],
        unparsed: int = 0,
        imported: frozenset[str] = frozenset(),
    ) -> None:
        self.listing = listing
        self.skipped = skipped  # Why each of these files is not here.
        self.unparsed = unparsed  # How many more are not, because the time for parsing ran out.
        self._imported = imported  # Named like tests, but imported by source.
        self.paths = sorted(files)
        self.files = [files[path] for path in self.paths]
        self.nodes: Records = np.frombuffer(b"".join(f.node_bytes for f in self.files), NODE)
        self.kinds: Ints = self.nodes["kind"].copy()
        self.modules: Ints = np.flatnonzero(self.kinds == Kind.MODULE)
        self.file_of: Ints = np.cumsum(self.kinds == Kind.MODULE) - 1
        self.parents: Ints = self.nodes["parent"] + self.modules[self.file_of]

    def __len__(self) -> int:
        return len(self.nodes)

    @cached_property
    def names(self) -> list[str]:
        return [name for file in self.files for name in file.names]

    @cached_property
    def _own_names(self) -> list[str]:
        return list(chain.from_iterable(file.own_names for file in self.files))

    @cached_property
    def named(self) -> dict[str, list[int]]:
        """Classes and functions by the last part of their name."""
        named = defaultdict(list)
        for node, name in enumerate(self._own_names):
            named[name].append(node)
        named.pop("", None)
        return dict(named)

    @cached_property
    def file_numbers(self) -> dict[str, int]:
        return {path: file for file, path in enumerate(self.paths)}

    @cached_property
    def languages(self) -> list[Language]:
        """Those that any file is in."""
        return [
            language
            for language in all_languages()
            if any(path.endswith(language.suffixes) for path in self.paths)
        ]

    def language(self, node: int) -> Language:
        return language_for(self.path(node))

    def role(self, path: str) -> Role:
        return Role.SOURCE if path in self._imported else role_of(path)

    @cached_property
    def roles(self) -> Ints:
        """Of each node: its file's, unless it is marked as test code."""
        roles = np.array(list(map(self.role, self.paths)), np.uint8)[self.file_of]
        roles[self.nodes["traits"] & int(Mark.TEST_CODE | Mark.TEST) > 0] = Role.TEST
        return roles

    @cached_property
    def tests(self) -> Bools:
        """The functions that a runner would take. The rest of test code is their helpers."""
        tests = (self.roles == Role.TEST) & (self.kinds == Kind.FUNCTION)
        for file in np.unique(self.file_of[tests]).tolist():
            is_test_name, first = language_for(self.paths[file]).is_test_name, self.modules[file]
            names = self.files[file].name_lines.split("\n")
            named = [is_test_name(name.rpartition(".")[2]) for name in names]
            tests[first : first + len(named)] &= named
        return np.asarray(tests | (self.nodes["traits"] & int(Mark.TEST) > 0))

    def is_test(self, node: int) -> bool:
        return bool(self.tests[node])

    def only(self, files: Iterable[int]) -> "Snapshot":
        chosen = {self.paths[file]: self.files[file] for file in files}
        return Snapshot(self.listing, chosen, {}, imported=self._imported)

    @cached_property
    def postings(self) -> Records:
        """A row per node and term, ordered by node."""
        return np.frombuffer(b"".join(file.posting_bytes for file in self.files), POSTING)

    @cached_property
    def posting_terms(self) -> Ints:
        return self.postings["term"].copy()

    @cached_property
    def posting_nodes(self) -> Ints:
        return np.repeat(np.arange(len(self), dtype=np.int32), self.nodes["postings"])

    @cached_property
    def words(self) -> Ints:
        """The running text of each node in turn, as the terms of its words' parts."""
        return np.frombuffer(b"".join(file.word_bytes for file in self.files), "<u4")

    @cached_property
    def word_fields(self) -> Ints:
        return np.frombuffer(b"".join(file.word_field_bytes for file in self.files), np.uint8)

    @cached_property
    def word_starts(self) -> Ints:
        return offsets(self.nodes["words"])

    @cached_property
    def _test_files(self) -> list[ParsedFile]:
        """Each once: a project may have hundreds of empty ones, which are one object."""
        files = zip(self.paths, self.files, strict=True)
        tests = {id(file): file for path, file in files if self.role(path) is Role.TEST}
        return list(tests.values())

    def shrink(self) -> None:
        """Each query reads other test files, so a server would end up with all of them decoded."""
        decoded = [file for file in self._test_files if file.is_decoded]
        if sum(len(file.scope_json) for file in decoded) > _MOST_DECODED_BYTES:
            for file in decoded:
                file.shrink()

    def path(self, node: int) -> str:
        return self.paths[int(self.file_of[node])]

    def symbol(self, node: int) -> str:
        """`pkg/io.py::Reader.read`, or just the path for a module."""
        return f"{self.path(node)}::{self.names[node]}".removesuffix("::")

    def scope(self, node: int) -> Scope:
        file = self.file_of[node]
        scope: Scope = self.files[file].scopes[node - self.modules[file]]
        return scope

    def access(self, node: int) -> Access:
        file = self.file_of[node]
        access: Access = self.files[file].accesses[node - self.modules[file]]
        return access

    def own_name(self, node: int) -> str:
        """`read`, for `Reader.read`."""
        return self._own_names[node]

    def is_method(self, node: int) -> bool:
        kinds = int(self.kinds[node]), int(self.kinds[self.parents[node]])
        return kinds == (Kind.FUNCTION, Kind.CLASS)

    def members(self, node: int) -> list[int]:
        """They may come before their class, and stand outside it."""
        file = self.file_of[node]
        first = int(self.modules[file]) + 1
        parents = self.parents[first : first + len(self.files[file].names) - 1]
        return [first + int(step) for step in np.flatnonzero(parents == node)]

    def spelling(self, name: str) -> Iterator[int]:
        """The nodes that have a name in any of their chains or bindings."""
        encoded = json.dumps(name)[1:-1]
        # The look-behind comes last, so that the engine can skip from one occurrence to the next.
        word = re.compile(rf"{re.escape(name)}(?!\w)(?<!\w.{{{len(name)}}})")
        for module, file in zip(self.modules.tolist(), self.files, strict=True):
            if encoded in file.scope_json:
                for position, chains in enumerate(file.chain_texts):
                    if word.search(chains):
                        yield module + position

    def span(self, node: int, lines: Iterable[int] = ()) -> tuple[int, int]:
        """First and last line. Of several definitions: the one with `lines`, else the longest."""
        wanted = next(iter(lines), 0)
        first, last = max(
            self.scope(node).spans,
            key=lambda span: (span[0] <= wanted <= span[1], span[1] - span[0], span[0]),
        )
        return first, last

    def lookup(self, file: int, name: str) -> int | None:
        """The node of this qualified name in a file."""
        position = self.files[file].positions.get(name)
        return None if position is None else int(self.modules[file]) + position

    def counterpart(self, node: int, other: "Snapshot") -> int:
        """The same node in another snapshot of this listing, which must have its file."""
        file = self.file_of[node]
        return int(other.modules[other.file_numbers[self.paths[file]]] + node - self.modules[file])

    def node_at(self, file: int, line: int) -> int | None:
        owners = self.files[file].owners()
        return int(self.modules[file] + owners[line]) if 0 < line < len(owners) else None

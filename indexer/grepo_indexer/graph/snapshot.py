"""The code of a commit or a working tree, as arrays over its nodes."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from operator import attrgetter

import numpy as np

from grepo_indexer.arrays import Bools, Ints, Records, offsets
from grepo_indexer.git.listing import Listing
from grepo_indexer.graph.segments.file_table import FileTable
from grepo_indexer.graph.segments.grouping import Grouping
from grepo_indexer.graph.segments.rows import Rows
from grepo_indexer.languages import Language, all_languages, language_for
from grepo_indexer.languages.parsed import Access, Kind, Scope

_MOST_DECODED_BYTES = 1_500_000  # Of files' scopes as text. Decoded, it is ten times as much.


class Snapshot:
    """Files in path order, and their nodes in source order. It never changes.

    A node is a position in these arrays. The first node of each file is its module.
    """

    def __init__(
        self,
        listing: Listing,
        files: FileTable,
        skipped: Mapping[str, str] = {},
        unparsed: int = 0,
        read_manifests: Callable[[], dict[str, str]] = dict,
    ) -> None:
        self.listing, self._read_manifests = listing, read_manifests
        self.skipped = skipped  # Why each of these files is not here.
        self.unparsed = unparsed  # How many more are not, because the time for parsing ran out.
        self.paths, self.files = files.paths, files
        self.nodes: Records = files.joined("nodes")
        self.kinds: Ints = self.nodes["kind"].copy()
        self.modules: Ints = np.flatnonzero(self.kinds == Kind.MODULE)
        self.file_of: Ints = np.repeat(
            np.arange(len(files)), np.diff(self.modules, append=len(self))
        )
        self.parents: Ints = self.nodes["parent"] + self.modules[self.file_of]

    def __len__(self) -> int:
        return len(self.nodes)

    @cached_property
    def manifests(self) -> dict[str, str]:
        """The text of the listing's."""
        return self._read_manifests()

    @cached_property
    def names(self) -> list[str]:
        return self.files.listed("nodes", attrgetter("names"))

    @cached_property
    def named(self) -> Grouping:
        """Classes and functions by the last part of their name."""
        return Grouping(self.names, self.files.joined("name_hashes"), str)

    @cached_property
    def file_numbers(self) -> dict[str, int]:
        return dict(zip(self.paths, range(len(self.paths)), strict=True))

    @cached_property
    def languages(self) -> list[Language]:
        """Those that any file is in."""
        found = {path[path.rfind(".") :] for path in self.paths}
        return [language for language in all_languages() if found.intersection(language.suffixes)]

    def language(self, node: int) -> Language:
        return language_for(self.path(node))

    @cached_property
    def roles(self) -> Ints:
        """Of each node: its file's, unless it is marked as test code."""
        return self.files.joined("roles")

    @cached_property
    def tests(self) -> Bools:
        """The functions that a runner would take. The rest of test code is their helpers."""
        return self.files.joined("tests")

    def is_test(self, node: int) -> bool:
        return bool(self.tests[node])

    @cached_property
    def postings(self) -> Rows:
        """A row per node and term, ordered by node."""
        return self.files.rows("postings")

    @cached_property
    def posting_starts(self) -> Ints:
        return offsets(self.nodes["postings"])

    def holders(self, postings: Ints) -> Ints:
        """The node of each."""
        return self.posting_starts.searchsorted(postings, "right") - 1

    @cached_property
    def words(self) -> Rows:
        """The running text of each node in turn, as the terms of its words' parts."""
        return self.files.rows("words")

    @cached_property
    def word_fields(self) -> Rows:
        return self.files.rows("word_fields")

    @cached_property
    def word_starts(self) -> Ints:
        return offsets(self.nodes["words"])

    def shrink(self) -> None:
        """Each query reads other files, so a server would end up with all of them decoded."""
        opened = (file for segment, _ in self.files.pieces for file in segment.opened.values())
        decoded = [file for file in opened if file.is_decoded]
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
        return self.names[node].rpartition(".")[2]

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
        for file in self.files.holding(encoded.encode()):
            for node, chains in enumerate(self.files[file].chain_texts, int(self.modules[file])):
                if word.search(chains):
                    yield node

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

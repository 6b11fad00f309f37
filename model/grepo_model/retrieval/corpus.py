"""What ranking derives from a snapshot once, whatever the issue."""

from copy import copy
from functools import cached_property
from typing import NamedTuple

import numpy as np

from grepo_indexer.arrays import Bools, Floats, Ints, ranges
from grepo_indexer.graph.edges import Edges
from grepo_indexer.graph.segments.grouping import Grouping, fold
from grepo_indexer.graph.snapshot import Snapshot
from grepo_indexer.graph.term_index import TermIndex
from grepo_indexer.languages import Language
from grepo_indexer.languages.parsed import Field, Kind
from grepo_indexer.terms import name_term
from grepo_model.retrieval.columns import Nodes
from grepo_model.retrieval.locating.reported_paths import ReportedPaths
from grepo_model.retrieval.locating.sources import ReadFiles

NAMING = ("constructor", "special", "private")


class Step(NamedTuple):
    target: int  # A function that another one uses.
    part: float  # How much of that one's evidence it gets.
    is_sure: bool


class Corpus:
    def __init__(self, snapshot: Snapshot, read_files: ReadFiles = lambda paths: {}) -> None:
        self.snapshot, self.read_files = snapshot, read_files
        self.functions: Bools = snapshot.kinds == Kind.FUNCTION
        self.function_nodes: Ints = np.flatnonzero(self.functions)
        self.terms, self._calls, self.pairs, self.triples = (
            TermIndex(snapshot.files, column) for column in ("terms", "calls", "pairs", "triples")
        )
        self.function_count = max(len(self.function_nodes), 1)
        self.steps: dict[int, list[Step]] = {}  # Filled by `steps_from`.
        self.guesses: dict[tuple[Language | None, str], tuple[int, ...]] = {}  # `guessed_callees`.
        self._name_terms = np.zeros(len(snapshot), np.uint32)  # Zero until they are asked for.
        self._naming = np.full(len(snapshot), -1, np.int8)
        self._popularity = np.full(len(snapshot), -1, np.float32)

    @cached_property
    def edges(self) -> Edges:
        return Edges(self.snapshot)

    def warm(self) -> None:
        """Derives now what the first query would."""
        for name, member in vars(Corpus).items():
            if isinstance(member, cached_property):
                getattr(self, name)

    def resolved_by(self, edges: Edges) -> "Corpus":
        """The same code, with other answers about its calls and bases."""
        corpus = copy(self)
        corpus.edges, corpus.steps = edges, {}
        return corpus

    @cached_property
    def lengths(self) -> Floats:
        """Terms in each node."""
        return self._lengths("all")

    @cached_property
    def relative_lengths(self) -> Floats:
        """As multiples of the mean function's."""
        mean = float(self.lengths[self.functions].sum()) / self.function_count
        return self.lengths / max(mean, 1.0)

    @cached_property
    def code_lengths(self) -> Floats:
        return self._lengths("code")

    @cached_property
    def name_lengths(self) -> Floats:
        return self._lengths("name")

    def _lengths(self, kind: str) -> Floats:
        return self.snapshot.files.joined("lengths")[kind].astype(np.float64)

    def popularity(self, nodes: Nodes) -> Floats:
        """How many nodes call something of each one's name, whatever it resolves to."""
        wanted = np.arange(len(self.snapshot))[nodes]
        if len(new := wanted[self._popularity[wanted] < 0]):
            self._popularity[new] = self._callers_of(new)
        return self._popularity[wanted].astype(np.float64)

    def _callers_of(self, nodes: Ints) -> Floats:
        snapshot = self.snapshot
        counts = snapshot.nodes["postings"][nodes]
        rows = ranges(snapshot.posting_starts[:-1][nodes], counts)
        postings = snapshot.postings[rows]
        in_name = postings["fields"] & int(Field.NAME) > 0
        callers = self._calls.count(postings["term"][in_name]).astype(np.float64)
        # The whole of a name is its rarest term.
        popularity = np.where(self.name_lengths[nodes] > 0, np.inf, 0.0)
        np.minimum.at(popularity, np.repeat(np.arange(len(counts)), counts)[in_name], callers)
        return popularity

    def name_terms(self, nodes: Ints) -> Ints:
        """The term of each node's whole short name."""
        new = nodes[self._name_terms[nodes] == 0]
        self._name_terms[new] = [name_term(self.snapshot.own_name(node)) for node in new.tolist()]
        return self._name_terms[nodes]

    def naming(self, nodes: Nodes) -> Ints:
        """What each node's language makes of its name, with a bit for each of `NAMING`."""
        snapshot, nodes = self.snapshot, np.arange(len(self.snapshot))[nodes]
        for node in nodes[self._naming[nodes] < 0].tolist():
            language, own = snapshot.language(node), snapshot.own_name(node)
            is_constructor = language.is_initializer(snapshot.names[node])
            self._naming[node] = (
                is_constructor | language.is_special(own) << 1 | language.is_private(own) << 2
            )
        return self._naming[nodes]

    @cached_property
    def functions_per_file(self) -> Floats:
        return np.bincount(self.snapshot.file_of, self.functions).astype(np.float64)

    @cached_property
    def file_lengths(self) -> Floats:
        return np.bincount(self.snapshot.file_of, self.lengths).astype(np.float64)

    @cached_property
    def in_class(self) -> Bools:
        return np.asarray(self.snapshot.kinds[self.snapshot.parents] == Kind.CLASS)

    @cached_property
    def own_modules(self) -> Ints:
        """The module node of each node's file."""
        return self.snapshot.modules[self.snapshot.file_of]

    @cached_property
    def class_groups(self) -> Ints:
        """For a function, what holds it; for a class or module, itself."""
        return np.where(self.functions, self.snapshot.parents, np.arange(len(self.snapshot)))

    @cached_property
    def folders(self) -> Ints:
        """A number for each file, shared by those of one folder."""
        numbers: dict[str, int] = {}
        folders = (path.rpartition("/")[0] for path in self.snapshot.paths)
        return np.array([numbers.setdefault(name, len(numbers)) for name in folders], np.int64)

    @cached_property
    def path_terms(self) -> tuple[Ints, Ints]:
        """The terms of every module's path, and the file of each."""
        return self._with_files("path_terms")

    @cached_property
    def stem_terms(self) -> tuple[Ints, Ints]:
        """The same for the last name of each path."""
        return self._with_files("stem_terms")

    def _with_files(self, column: str) -> tuple[Ints, Ints]:
        files = self.snapshot.files
        return files.joined(column), np.repeat(np.arange(len(files)), files.counts(column))

    @property
    def name_groups(self) -> Ints:
        """A number for each node, shared by those of one short name. A module's is 0."""
        return self.snapshot.named.groups

    @cached_property
    def folded_names(self) -> Grouping:
        """Nodes by the letters of their short names: `queryset` has `QuerySet` and `_query_set`."""
        return Grouping(self.snapshot.names, self.snapshot.files.joined("folded_hashes"), fold)

    @cached_property
    def paths(self) -> ReportedPaths:
        """Of every source file, searched or not."""
        listing = self.snapshot.listing
        return ReportedPaths((*listing.blobs, *listing.sparse))

    @cached_property
    def suffixes_by_stem(self) -> dict[str, dict[str, None]]:
        """`.c` and `.h` for `reader`, if any folders have files of those names."""
        found: dict[str, dict[str, None]] = {}
        for path in self.snapshot.paths:
            dot = path.rfind(".")
            found.setdefault(path[path.rfind("/") + 1 : dot], {})[path[dot:]] = None
        return found

    def files_ending_like(self, path: str) -> tuple[list[int], int]:
        """The searched files among those that end most like `path`, and in how many names."""
        paths, shared = self.paths.named_as(path)
        numbers = self.snapshot.file_numbers
        return [numbers[ours] for ours in paths if ours in numbers], shared

    def best(self, scores: Floats, least: float = 0.0) -> float:
        """The highest that a function has."""
        return float(scores.take(self.function_nodes).max(initial=least))

    def relative(self, scores: Floats, nodes: Nodes = slice(None)) -> Floats:
        """Scores as shares of the best function's. A class or module may reach 2."""
        return _shares(scores[nodes], self.best(scores))

    def relative_files(self, scores: Floats) -> Floats:
        """The same for a score of each file."""
        return _shares(scores, float(scores[self.functions_per_file > 0].max(initial=0.0)))

    def best_by(self, groups: Ints, scores: Floats) -> Floats:
        """For each node, the best score of a function in its group."""
        best = np.zeros(len(self.snapshot) + 1)
        np.maximum.at(best, groups, scores * self.functions)
        return best[groups]


def _shares(scores: Floats, best: float) -> Floats:
    return np.minimum(scores / best, 2.0) if best > 0 else np.zeros(len(scores))

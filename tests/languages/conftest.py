from copy import copy

import pytest

from grepo_indexer.graph.edges import Edges
from grepo_indexer.graph.segments.file_table import FileTable
from grepo_indexer.index import Index
from grepo_indexer.languages.common.interface import shown_bindings
from grepo_indexer.languages.parsed import Kind


class Interfaces(FileTable):
    """All files but one are cut down to their interfaces."""

    def __init__(self, edges, whole):
        super().__init__(edges.snapshot.files.pieces)
        self.edges, self.whole = edges, whole

    def __getitem__(self, file):
        parsed = copy(super().__getitem__(file))
        if file != self.whole:
            marks = self.edges.of(self.edges.snapshot.modules[file]).MARKS
            scopes = [
                it._replace(bindings=shown_bindings(it, marks)) if kind == Kind.FUNCTION else it
                for it, kind in zip(parsed.scopes, parsed.nodes["kind"], strict=True)
            ]
            lacking = dict.fromkeys(["spans", "parameters", "calls", "reads"])
            vars(parsed).update(scopes=[it._replace(**lacking) for it in scopes], accesses=None)
        return parsed


class Graph:
    """A repository's snapshot with its tests, asked by symbol: `pkg/io.go::Reader.Read`."""

    def __init__(self, index):
        self.snapshot = index.snapshot()
        self.edges = Edges(self.snapshot)
        self.nodes = {self.snapshot.symbol(node): node for node in range(len(self.snapshot))}

    def check_interfaces(self):
        """Stored edges outlive an edit only because a linker reads no more of other files."""
        for file, module in enumerate(self.snapshot.modules.tolist()):
            cut = copy(self.snapshot)
            cut.files = Interfaces(self.edges, file)
            edges = Edges(cut).of(module)
            for node in range(module, module + len(cut.files[file].names)):
                whole = self.edges.of(node)
                for question in ("links", "lineage", "overridden"):
                    assert getattr(edges, question)(node) == getattr(whole, question)(node)

    def symbols(self, nodes):
        return sorted(map(self.snapshot.symbol, nodes))

    def calls(self, symbol):
        return self.symbols(self.edges.links(self.nodes[symbol]).calls)

    def reads(self, symbol):
        return self.symbols(self.edges.links(self.nodes[symbol]).reads)

    def callers(self, symbol):
        return self.symbols(self.edges.users(self.nodes[symbol]).callers)

    def bases(self, symbol):
        return self.symbols(self.edges.bases(self.nodes[symbol]))

    def commands(self):
        """By test."""
        return {
            symbol: self.edges.of(node).command(node)
            for symbol, node in self.nodes.items()
            if self.snapshot.is_test(node)
        }


@pytest.fixture
def graph_of(make_repo):
    opened = []

    def make(files):
        opened.append(Index(make_repo(files).path))
        graph = Graph(opened[-1])
        if len(files) <= 50:
            graph.check_interfaces()
        return graph

    yield make
    for index in opened:
        index.close()


@pytest.fixture
def frames_in(make_repo):
    """Of each stack in an issue, the outermost first: the symbols of the frames that are ours."""
    from grepo_model.issue.reader import read_issue
    from grepo_model.retrieval.corpus import Corpus
    from grepo_model.retrieval.locating.frame_locations import locate_frames
    from grepo_model.retrieval.locating.sources import Sources

    def find(files, text):
        index = Index(make_repo(files).path)
        snapshot, stacks = index.snapshot(), read_issue(text).tracebacks
        corpus = Corpus(snapshot, lambda paths: index.sources(snapshot, paths))
        located = locate_frames(corpus, Sources(snapshot, corpus.read_files), stacks)
        index.close()
        nodes = ([located[it].node for it in stack if it in located] for stack in stacks)
        return [[snapshot.symbol(node) for node in some if node is not None] for some in nodes]

    return find

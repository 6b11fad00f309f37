import pytest

from grepo_indexer.graph.edges import Edges
from grepo_indexer.index import Index


class Graph:
    """A repository's snapshot with its tests, asked by symbol: `pkg/io.go::Reader.Read`."""

    def __init__(self, index):
        self.snapshot = index.snapshot()
        self.edges = Edges(self.snapshot)
        self.nodes = {self.snapshot.symbol(node): node for node in range(len(self.snapshot))}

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
        return Graph(opened[-1])

    yield make
    for index in opened:
        index.close()


@pytest.fixture
def frames_in(make_repo):
    """Of each stack in an issue, the outermost first: the symbols of the frames that are ours."""
    from grepo_model.issue.reader import read_issue
    from grepo_model.retrieval.corpus import Corpus
    from grepo_model.retrieval.frame_locations import locate_frames
    from grepo_model.retrieval.sources import Sources

    def find(files, text):
        index = Index(make_repo(files).path)
        snapshot, stacks = index.snapshot(), read_issue(text).tracebacks
        corpus = Corpus(snapshot, lambda paths: index.sources(snapshot, paths))
        located = locate_frames(corpus, Sources(snapshot, corpus.read_files), stacks)
        index.close()
        nodes = ([located[it].node for it in stack if it in located] for stack in stacks)
        return [[snapshot.symbol(node) for node in some if node is not None] for some in nodes]

    return find

"""Each node's similarity to the issue, and the nodes where the search starts (Appendix H)."""

from collections.abc import Iterator
from dataclasses import dataclass
from posixpath import basename

import numpy as np

from grepo_indexer.arrays import Bools, Floats, Ints
from grepo_indexer.languages import module_of
from grepo_indexer.languages.parsed import Kind
from grepo_model.issue.reader import Part
from grepo_model.issue.rewriter import Query
from grepo_model.retrieval.corpus import Corpus
from grepo_model.retrieval.graph.subgraph import best_nodes
from grepo_model.retrieval.matches import Matches
from grepo_model.signals.mentions.names import strength

# The five queries. BM25 stands in for the paper's encoder.
QUERIES = {
    "title": (Part.TITLE, Part.HINT),
    "prose": (Part.PROSE,),
    "code": (Part.CODE,),
    "traceback": (Part.TRACE,),
    "error": (Part.ERROR,),
}
_MATCHES_EACH = 3
_MOST_ENTITIES = 20
_MOST_PATHS = 10
_LEAST_STRENGTH = 0.25  # A plain word of the title has this much.
_FUZZY_CUTOFF = 70


@dataclass(frozen=True, slots=True)
class Anchors:
    similarity: Floats  # A row for each node, and a column for each query. The best function has 1.
    entities: tuple[str, ...]  # The names, keywords and paths that were looked up.
    lexical: Ints
    nodes: Ints  # With the semantic ones. The most similar come first.
    allowed: Bools  # The nodes of the files that may hold results.


def find_anchors(corpus: Corpus, query: Query, eligible: Bools, nearest: int) -> Anchors:
    """Those whose names match, and the `nearest` definitions to each query."""
    snapshot, matches = corpus.snapshot, Matches(corpus, query)
    allowed = np.bincount(snapshot.file_of, eligible)[snapshot.file_of] > 0
    similarity = np.zeros((len(snapshot), len(QUERIES)), np.float32)
    semantic: list[int] = []
    for column, parts in enumerate(QUERIES.values()):
        if (emphasis := matches.emphasis(*parts)).any():
            scores = similarity[:, column] = corpus.relative(matches.bm25(emphasis))
            candidates = allowed & (snapshot.kinds != Kind.MODULE) & (scores > 0)
            semantic += best_nodes(scores, candidates, nearest).tolist()
    overall = similarity.sum(axis=1)
    matched = dict(_matching(corpus, query, allowed, overall))
    lexical = np.unique(np.array([node for nodes in matched.values() for node in nodes], np.int64))
    nodes = np.union1d(lexical, np.array(semantic, np.int64))
    nodes = nodes[np.argsort(-overall[nodes], kind="stable")]
    return Anchors(similarity, tuple(matched), lexical, nodes, allowed)


def _matching(
    corpus: Corpus, query: Query, allowed: Bools, similarity: Floats
) -> Iterator[tuple[str, list[int]]]:
    """The best few nodes for each entity. Among equal names, similarity decides."""
    from rapidfuzz import fuzz, process  # Loading any model imports this module.

    snapshot = corpus.snapshot

    def best(found: list[tuple[float, int]]) -> list[int]:
        ranked = sorted((-score, -similarity[node], node) for score, node in found if allowed[node])
        return [node for *_, node in ranked[:_MATCHES_EACH]]

    frames = [frame.path for frames in query.issue.tracebacks for frame in reversed(frames)]
    paths = dict.fromkeys([*(mention.path for mention in query.paths), *frames])
    for path in list(paths)[:_MOST_PATHS]:
        files, _ = corpus.files_ending_like(path)
        yield path, best([(100, int(snapshot.modules[file])) for file in files])
    modules: dict[str, list[int]] = {}
    for path, module in zip(snapshot.paths, snapshot.modules.tolist(), strict=True):
        modules.setdefault(basename(module_of(path)), []).append(module)
    names = list({**snapshot.named, **modules})
    for entity in sorted(query.entities, key=strength, reverse=True)[:_MOST_ENTITIES]:
        if strength(entity) >= _LEAST_STRENGTH:
            similar = process.extract(
                entity.text.rpartition(".")[2],
                names,
                scorer=fuzz.ratio,
                score_cutoff=_FUZZY_CUTOFF,
                limit=_MATCHES_EACH,
            )
            found = [
                (score, node)
                for name, score, _ in similar
                for node in (*snapshot.named.get(name, ()), *modules.get(name, ()))
            ]
            yield entity.text, best(found)

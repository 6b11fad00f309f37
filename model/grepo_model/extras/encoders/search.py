"""The encoder as a ranking uses it: to search a whole snapshot, or to read a few functions."""

from collections.abc import Sequence

import numpy as np

from grepo_indexer.arrays import Floats, Ints
from grepo_indexer.graph.snapshot import Snapshot
from grepo_indexer.index import Index
from grepo_indexer.progress import Progress
from grepo_model.extras.encoders.embeddings import Embeddings
from grepo_model.extras.encoders.encoder import Encoder, Vectors
from grepo_model.extras.encoders.loading import load_encoder
from grepo_model.extras.encoders.texts import function_text, query_texts, whole_and_title
from grepo_model.extras.hub import NotDownloadedError
from grepo_model.issue.rewriter import Query
from grepo_model.retrieval.locating.sources import Sources
from grepo_model.retrieval.nearest import NEAREST, Nearest
from grepo_model.settings.values import Settings

_SAMPLE = 2000  # So many functions say what similarity is usual for a query.
_UNTUNED_WEIGHT = 0.4  # Logits for each standard deviation of the leaders' similarities.
_LEAST_SPREAD = 0.005  # Below it, a few functions' similarities differ only by noise.


class OwnEncoder:
    def __init__(self, settings: Settings) -> None:
        self.name, self._settings = settings.encoder, settings
        self._covered: tuple[Snapshot, Encoder, _Search] | None = None

    def fetch(self, *, download: bool) -> bool:
        """Whether its files are here."""
        try:
            load_encoder(self._settings, download=download)
        except NotDownloadedError:
            return False
        return True

    def check(self) -> None:
        load_encoder(self._settings).embed_queries(["check"])

    def cover(self, index: Index, snapshot: Snapshot, progress: Progress, *, wait: bool) -> str:
        """Makes this the snapshot that is searched, or else says how far it has got."""
        encoder = load_encoder(self._settings)
        if self._covered and self._covered[:2] == (snapshot, encoder):
            return ""
        self._covered = None
        embeddings = Embeddings(index, encoder, self._settings.exclude)
        found = embeddings.cover(snapshot, progress, wait=wait)
        if found.vectors is None or snapshot.unparsed:
            self.check()  # A damaged model is an error here, where it is seen.
            return f"has embedded {found.done:,} of {len(found.nodes):,} functions"
        self._covered = snapshot, encoder, _Search(encoder, found.nodes, found.vectors)
        return ""

    def nearest(self, query: Query, hints: Sequence[str]) -> tuple[Nearest, ...]:
        return self._covered[2].nearest(query_texts(query, hints)) if self._covered else ()

    def lifts(
        self,
        index: Index,
        query: Query,
        sources: Sources,
        nodes: Ints,
        progress: Progress,
        until: float,
    ) -> Floats | None:
        """By each function's mean similarity with the issue and its title. None if out of time."""
        encoder, snapshot = load_encoder(self._settings), sources.snapshot
        paths = {node: snapshot.path(node) for node in nodes.tolist()}
        sources.load(paths.values())
        texts = [
            function_text(snapshot, node, sources.of_file(path), encoder.length)
            for node, path in paths.items()
        ]
        asked = whole_and_title(query)
        vectors = Embeddings(index, encoder).of_texts(texts, asked, progress, until)
        if vectors is None:
            return None
        found = np.asarray(vectors[: len(texts)] @ vectors[len(texts) :].mean(axis=0), float)
        # Standardized similarities mean the same for every encoder.
        scale = encoder.scale or _UNTUNED_WEIGHT / max(float(found.std()), _LEAST_SPREAD)
        return np.asarray(scale * (found - found.mean()))


class _Search:
    """It holds only what is alive at the snapshot's commit, so nothing else can be found."""

    def __init__(self, encoder: Encoder, nodes: Ints, vectors: Vectors) -> None:
        import faiss  # It is slow to load, and `thorough` does without.

        self._encoder, self._nodes = encoder, nodes
        self._sample = vectors[:: len(vectors) // _SAMPLE + 1].copy()
        self._index = faiss.IndexFlatIP(vectors.shape[1])
        self._index.add(vectors)

    def nearest(self, queries: Sequence[tuple[str, str]]) -> tuple[Nearest, ...]:
        """For the queries, which are each a kind and a text."""
        import faiss

        if not queries or not len(self._nodes):
            return ()
        texts = list(dict.fromkeys(text for _, text in queries))
        vectors = self._encoder.embed_queries(texts)
        faiss.omp_set_num_threads(1)  # For this thread. More would only spin.
        similarities, rows = self._index.search(vectors, min(NEAREST, len(self._nodes)))
        usual = vectors @ self._sample.T
        mean, spread = usual.mean(axis=1, keepdims=True), usual.std(axis=1, keepdims=True)
        scores = (similarities - mean) / np.maximum(spread, 1e-4)
        found = {text: (self._nodes[rows[n]], scores[n]) for n, text in enumerate(texts)}
        return tuple(Nearest(kind, *found[text]) for kind, text in queries)

"""Each query's nearest functions, among those of one snapshot."""

from collections.abc import Sequence

import faiss
import numpy as np

from grepo_indexer.arrays import Ints
from grepo_model.extras.encoders.encoder import Encoder, Vectors
from grepo_model.retrieval.nearest import NEAREST, Nearest

_SAMPLE = 2000  # So many functions say what similarity is usual for a query.


class Search:
    """It holds only what is alive at the snapshot's commit, so nothing else can be found."""

    def __init__(self, encoder: Encoder, nodes: Ints, vectors: Vectors) -> None:
        self._encoder, self._nodes = encoder, nodes
        self._sample = vectors[:: len(vectors) // _SAMPLE + 1].copy()
        self._index = faiss.IndexFlatIP(vectors.shape[1])
        self._index.add(vectors)

    def nearest(self, queries: Sequence[tuple[str, str]]) -> tuple[Nearest, ...]:
        """For the queries, which are each a kind and a text."""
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

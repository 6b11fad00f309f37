"""Where a query's keywords stand in the code, and BM25 over that."""

from functools import cached_property

import numpy as np

from grepo_indexer.arrays import Bools, Floats, Ints, find
from grepo_model.issue.reader import Part
from grepo_model.issue.rewriter import Query
from grepo_model.retrieval.corpus import Corpus

_K1 = 1.0
_B = 0.6  # Below the usual 0.75, because long functions are fixed more often.
_QUERY_SATURATION = 5.0
_PATH_REPEATS = 3
_PART_WEIGHTS = {Part.TITLE: 4.0, Part.CODE: 0.5, Part.TRACE: 0.3, Part.HINT: 4.0}


def rarity(holders: Floats | Ints, total: int) -> Floats:
    """BM25's inverse document frequency."""
    return np.log1p((np.maximum(total - holders, 0) + 0.5) / (holders + 0.5))


def saturate(counts: Floats | Ints | float, relative_lengths: Floats | float) -> Floats:
    return np.asarray(counts * (_K1 + 1) / (counts + _K1 * (1 - _B + _B * relative_lengths)))


class Matches:
    """A row for each node and keyword that it holds, ordered by node."""

    def __init__(self, corpus: Corpus, query: Query) -> None:
        snapshot = corpus.snapshot
        self.corpus = corpus
        self.keywords = list(query.keywords.values())
        self.hashes: Ints = np.array(list(query.keywords), np.uint32)
        rows, self.terms = corpus.terms.find(self.hashes)
        self.nodes: Ints = np.repeat(
            np.arange(len(snapshot)), np.diff(rows.searchsorted(snapshot.posting_starts))
        )
        postings = snapshot.postings[rows]
        self.fields: Ints = postings["fields"].copy()
        self.counts: Floats = postings["count"].astype(np.float64)
        self.code_counts: Floats = postings["in_code"].astype(np.float64)
        self.in_path = self._by_file(*corpus.path_terms)
        self.in_stem = self._by_file(*corpus.stem_terms)
        self.part_counts: Floats = np.array(
            [keyword.counts for keyword in self.keywords], np.float64
        ).reshape(-1, len(Part))
        files = snapshot.file_of.take(self.nodes)
        self.cells: Ints = files * len(self.hashes) + self.terms  # In files by keywords.
        self.row_in_path: Floats = self.in_path.take(self.cells)
        only_in_text = corpus.functions[self.nodes] * (1 - self.row_in_path)
        in_paths = corpus.functions_per_file @ self.in_path
        self.holders: Floats = self.per_term(only_in_text) + in_paths
        self.rarity: Floats = rarity(self.holders, corpus.function_count)

    @cached_property
    def holders_in_file(self) -> Ints:
        """For each row, how many nodes of its file hold its keyword."""
        return np.bincount(self.cells)[self.cells]

    def file_bm25(self, emphasis: Floats) -> Floats:
        """Each file's score, as one document."""
        files, terms, gains = self._file_gains
        return np.bincount(files, gains * emphasis[terms], len(self.in_path)).astype(np.float64)

    @cached_property
    def _file_gains(self) -> tuple[Ints, Ints, Floats]:
        """Each file and keyword that it holds, and what that weighs there."""
        counts = np.bincount(self.cells, self.counts, self.in_path.size).astype(float, copy=False)
        counts[np.flatnonzero(self.in_path > 0)] += _PATH_REPEATS
        cells = np.flatnonzero(counts > 0)
        files, terms = np.divmod(cells, max(len(self.hashes), 1))
        lengths = self.corpus.file_lengths
        gains = saturate(counts[cells], lengths[files] / max(float(lengths.mean()), 1.0))
        return files, terms, gains * rarity(np.bincount(terms), len(lengths))[terms]

    def _by_file(self, terms: Ints, files: Ints) -> Floats:
        table = np.zeros((len(self.corpus.snapshot.files), len(self.hashes)), np.float32)
        rows, keywords = find(terms, self.hashes)
        table[files[rows], keywords] = 1
        return table

    def per_term(self, values: Floats | Bools) -> Floats:
        return np.bincount(self.terms, values, len(self.hashes)).astype(np.float64, copy=False)

    def per_node(self, values: Floats, rows: Ints | slice = slice(None)) -> Floats:
        totals = np.bincount(self.nodes[rows], values, len(self.corpus.snapshot))
        return totals.astype(np.float64, copy=False)

    def emphasis(self, *parts: Part) -> Floats:
        """How much these parts of the issue, or all of it, use each keyword. Repeats saturate."""
        weights = [_PART_WEIGHTS.get(part, 1.0) * (not parts or part in parts) for part in Part]
        counts = self.part_counts @ np.array(weights)
        return np.asarray(counts * (_QUERY_SATURATION + 1) / (counts + _QUERY_SATURATION))

    @cached_property
    def weights(self) -> Floats:
        """Each keyword's weight, for the whole issue."""
        return self.emphasis() * self.rarity

    @cached_property
    def _gains(self) -> tuple[Floats, Floats]:
        """What a term in the path alone gives each node, and what each row adds to that."""
        lengths = self.corpus.relative_lengths
        from_path = saturate(1.0, lengths)
        both = saturate(self.counts + self.row_in_path, lengths[self.nodes])
        return from_path, both - self.row_in_path * from_path[self.nodes]

    def bm25(self, emphasis: Floats) -> Floats:
        """Each node's score, as a document of its path, qualified name and text."""
        weights = emphasis * self.rarity
        from_path, from_text = self._gains
        paths = (self.in_path @ weights)[self.corpus.snapshot.file_of]
        return self.per_node(weights[self.terms] * from_text) + from_path * paths

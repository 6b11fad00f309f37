"""Functions that tend to change together, though neither calls the other."""

from typing import NamedTuple

import numpy as np

from grepo_indexer.arrays import Floats, Ints, ranges
from grepo_indexer.history.timeline import BULK, Timeline
from grepo_model.retrieval.corpus import Corpus
from grepo_model.retrieval.matches import rarity

_NEAREST = 5
LEAST_CLOSENESS = 0.15
_MOST_HOLDERS = 0.05  # The share of all functions.


class Similarity(NamedTuple):
    """How close each two of some functions are, from 0 to 1."""

    functions: Ints
    resemblance: Floats
    co_change: Floats


def similarity_of(corpus: Corpus, timeline: Timeline, functions: Ints) -> Similarity:
    return Similarity(functions, _resembling(corpus, functions), _co_changing(timeline, functions))


def nearest(closeness: Floats) -> Ints:
    """Pairs of positions: each of the few that are closest to a function, and that function."""
    rows, others = np.nonzero(closeness >= LEAST_CLOSENESS)
    others = others[np.lexsort((-closeness[rows, others], rows))]
    is_near = np.arange(len(rows)) - rows.searchsorted(rows) < _NEAREST
    return np.column_stack((others, rows))[is_near]


def _resembling(corpus: Corpus, functions: Ints) -> Floats:
    """The cosine of each two functions' rare terms in code."""
    snapshot = corpus.snapshot
    counts = snapshot.nodes["postings"][functions]
    rows = ranges(snapshot.posting_starts[functions], counts)
    postings = snapshot.postings[rows]
    in_code = postings["in_code"] > 0
    owners = np.repeat(np.arange(len(functions)), counts)[in_code]
    terms, term_of, here = np.unique(
        postings["term"][in_code], return_inverse=True, return_counts=True
    )
    holders = corpus.terms.count(terms)
    weights = rarity(holders, corpus.function_count)
    lengths = np.sqrt(np.bincount(owners, weights[term_of] ** 2, len(functions)) + 30)
    shared = (here > 1) & (holders <= max(_MOST_HOLDERS * corpus.function_count, 20))
    kept = shared[term_of]
    table = np.zeros((len(functions), int(shared.sum())), np.float32)
    columns = (np.cumsum(shared) - 1)[term_of[kept]]
    table[owners[kept], columns] = weights[term_of[kept]] / lengths[owners[kept]]
    return _cosines(table)


def _co_changing(timeline: Timeline, functions: Ints) -> Floats:
    """The cosine of each two functions' commits. A commit that writes many counts for little."""
    window = timeline.window
    positions = np.full(len(timeline.snapshot), -1)
    positions[functions] = np.arange(len(functions))
    rows = timeline.written & (window.sizes[timeline.ages] <= BULK)
    rows &= positions[timeline.nodes] >= 0
    ages, columns = np.unique(timeline.ages[rows], return_inverse=True)
    table = np.zeros((len(functions), len(ages)), np.float32)
    weights = np.maximum(window.sizes[ages] - 1, 1) ** -0.35
    table[positions[timeline.nodes[rows]], columns] = weights[columns]
    table /= np.sqrt((table**2).sum(axis=1, keepdims=True) + 1)
    return _cosines(table)


def _cosines(table: Floats) -> Floats:
    cosines = (table @ table.T).round(4)  # The last digits depend on the processor.
    np.fill_diagonal(cosines, 0)
    return np.asarray(cosines)

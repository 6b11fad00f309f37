"""The best few lines of a function: keywords that stand together say more than scattered ones."""

from functools import partial

import numpy as np

from grepo_indexer.arrays import distinct, find, ranges, run_starts
from grepo_indexer.languages.parsed import Field
from grepo_model.issue.reader import Part
from grepo_model.retrieval.columns import Columns
from grepo_model.retrieval.graph.subgraph import best_nodes
from grepo_model.signals.base import Earlier, Signal

_CANDIDATES = 600
_WINDOWS = {"line": 8, "passage": 32}  # In words. Each overlaps the next by half.
_PARTS = {"all": (), "title": (Part.TITLE, Part.HINT)}


class Proximity(Signal):
    FEATURES = tuple(f"{part}_{window}" for window in _WINDOWS for part in _PARTS)

    def weigh(self, earlier: Earlier) -> Columns:
        columns = self.zeros()
        snapshot, matches = self.snapshot, self.matches
        nodes = np.sort(best_nodes(earlier.prior, self.context.eligible, _CANDIDATES))
        sizes = snapshot.nodes["words"][nodes]
        positions = ranges(snapshot.word_starts[nodes], sizes)
        hits, terms = find(snapshot.words[positions], matches.hashes)
        in_body = snapshot.word_fields[positions[hits]] & int(Field.DOCSTRING) == 0
        hits, terms = hits[in_body], terms[in_body]
        owners = np.repeat(nodes, sizes)[hits]
        distances = positions[hits] - snapshot.word_starts[owners]
        for window, size in _WINDOWS.items():
            windows = np.concatenate(
                (distances // size * 2, (distances + size // 2) // size * 2 + 1)
            )
            keys = distinct(np.tile(owners << 36 | terms, 2) | windows << 12)
            starts = run_starts(keys >> 12)
            for part, parts in _PARTS.items() if len(keys) else ():
                weights = matches.emphasis(*parts) * matches.rarity
                best = np.zeros(len(snapshot))
                np.maximum.at(
                    best, keys[starts] >> 36, np.add.reduceat(weights[keys & 0xFFF], starts)
                )
                columns[f"{part}_{window}"] = partial(self.corpus.relative, best)
        return columns

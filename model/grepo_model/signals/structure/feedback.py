"""The code of the best functions so far is a second query, in the project's own words."""

from typing import ClassVar

import numpy as np

from grepo_indexer.arrays import ranges
from grepo_indexer.languages.parsed import Field
from grepo_model.retrieval.columns import Columns
from grepo_model.retrieval.graph.subgraph import best_nodes
from grepo_model.retrieval.matches import rarity, saturate
from grepo_model.signals.base import Earlier, Signal, compress

_ANCHORS = 12
_MOST_HOLDERS = 0.02  # The share of all functions.


class Feedback(Signal):
    FEATURES = (
        "like_anchors",
        "called_by_name",
        "class_in_anchors",
        "assigns_for_anchors",
        "prior_in_folder",
        "prior_of_folder_best",
    )
    PRIOR_WEIGHTS: ClassVar = {
        "like_anchors": 1.4,
        "called_by_name": 0.6,
        "class_in_anchors": 0.7,
        "assigns_for_anchors": 1.0,
        "prior_of_folder_best": 0.7,
    }

    def weigh(self, earlier: Earlier) -> Columns:
        columns = self.zeros()
        corpus, snapshot = self.corpus, self.snapshot
        _, share = earlier.standing()
        folders = corpus.folders[snapshot.file_of]
        in_file = np.bincount(snapshot.file_of, share)[snapshot.file_of]
        in_folder = np.bincount(folders, share)[folders]
        columns.derive("prior_in_folder", compress, np.maximum(in_folder - in_file, 0))
        columns["prior_of_folder_best"] = compress(corpus.best_by(folders, share))

        anchors = best_nodes(share, corpus.functions, _ANCHORS)
        counts = snapshot.nodes["postings"][anchors]
        own = ranges(snapshot.posting_starts[anchors], counts)
        postings = snapshot.postings[own]
        holders = corpus.terms.count(postings["term"])
        kept = (postings["in_code"] > 0) & (holders > 1)
        kept &= holders <= max(_MOST_HOLDERS * corpus.function_count, 20)
        own, holders = own[kept], holders[kept]
        gains = np.repeat(np.sqrt(share[anchors] / (counts + 30)), counts)[kept]
        gains *= rarity(holders, corpus.function_count)
        wanted, term_of = np.unique(postings["term"][kept], return_inverse=True)
        rows, terms = corpus.terms.find(wanted)
        nodes, fields = snapshot.holders(rows), snapshot.postings[rows]["fields"]
        # An anchor hears only the others.
        heard = np.bincount(term_of, gains, len(wanted)).astype(float)[terms]
        heard[np.searchsorted(rows, own)] -= gains
        heard = np.maximum(heard, 0)
        lengths = corpus.relative_lengths[nodes]
        is_whole_name = fields & int(Field.NAME) > 0
        named = np.flatnonzero(is_whole_name)
        is_whole_name[named] = corpus.name_terms(nodes[named]) == wanted[terms[named]]
        for column, values in (
            ("like_anchors", heard * saturate(1.0, lengths) * (fields & int(Field.CODE) > 0)),
            (
                "assigns_for_anchors",
                heard * (fields & int(Field.ASSIGNED) > 0) / np.sqrt(1 + lengths),
            ),
            ("called_by_name", heard * is_whole_name),
        ):
            columns[column] = corpus.relative(
                np.bincount(nodes, values, len(snapshot)).astype(float)
            )
        columns.inherit("class_in_anchors", "called_by_name", snapshot.parents)
        return columns

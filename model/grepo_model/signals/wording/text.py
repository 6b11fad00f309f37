"""Code-aware BM25: each part of the issue against bodies, names, paths and whole files."""

from functools import partial
from typing import ClassVar

import numpy as np

from grepo_indexer.arrays import Floats
from grepo_indexer.languages.parsed import Field
from grepo_model.issue.reader import Part
from grepo_model.results import Reason
from grepo_model.retrieval.columns import Columns, Nodes
from grepo_model.retrieval.corpus import Corpus
from grepo_model.retrieval.matches import saturate
from grepo_model.signals.base import Earlier, Signal
from grepo_model.signals.wording.word_places import where_words_stand

_PARTS = {
    "all": (),
    "title": (Part.TITLE, Part.HINT),
    "prose": (Part.PROSE,),
    "code": (Part.CODE,),
    "error": (Part.ERROR,),
}
_VIEWS = ("body", "name", "owner", "stem", "file")
_POOLED = ("all", "title")
_POOLS = (
    "statements",
    "apart",
    "of_file_best",
    "of_class_best",
    "rank",
    "class_best",
    "file_best",
    "name_best",
    "path",
    "name_share",
)
_RANKS = 1000


class Text(Signal):
    FEATURES = (
        *(f"{part}_{view}" for part in _PARTS for view in _VIEWS),
        *(f"{part}_{pool}" for part in _POOLED for pool in _POOLS),
        "text_strength",
        "title_share",
    )
    PRIOR_WEIGHTS: ClassVar = {
        "all_body": 2.0,
        "title_body": 0.9,
        "prose_body": 0.6,
        "all_statements": 0.5,
        "all_name": 0.4,
        "title_name_share": 0.5,
        "all_owner": 0.5,
        "all_file": 1.0,
        "title_file": 1.4,
        "all_class_best": 0.9,
        "all_file_best": 0.3,
        "title_name_best": 0.5,
        "all_path": 0.4,
        "title_path": 0.5,
    }

    def weigh(self, earlier: Earlier) -> Columns:
        columns = self.zeros()
        matches, corpus, snapshot = self.matches, self.corpus, self.snapshot
        in_name = np.flatnonzero(matches.fields & int(Field.NAME))
        in_owner = np.flatnonzero(matches.fields & int(Field.OWNER))
        mean_code = max(float(corpus.code_lengths.mean()), 1.0)
        code_gains = saturate(matches.code_counts, corpus.code_lengths[matches.nodes] / mean_code)
        # What sets a function apart from the others of its file.
        own_gains = saturate(matches.counts, corpus.relative_lengths[matches.nodes])
        own_gains /= np.sqrt(matches.holders_in_file)
        for part, parts in _PARTS.items():
            emphasis = matches.emphasis(*parts)
            if not emphasis.any():
                continue
            weights = emphasis * matches.rarity
            body = matches.bm25(emphasis)
            views = {
                "body": body,
                "name": matches.per_node(weights[matches.terms[in_name]], in_name),
                "owner": matches.per_node(weights[matches.terms[in_owner]], in_owner),
            }
            of_files = {"stem": matches.in_stem @ weights, "file": matches.file_bm25(emphasis)}
            if part in _POOLED:
                views |= {
                    "statements": matches.per_node(weights[matches.terms] * code_gains),
                    "apart": matches.per_node(weights[matches.terms] * own_gains),
                    "class_best": corpus.best_by(corpus.class_groups, body),
                    "file_best": corpus.best_by(snapshot.file_of, body),
                    "name_best": corpus.best_by(corpus.name_groups, body),
                }
                of_files["path"] = matches.in_path @ weights
                for best in ("file_best", "class_best"):
                    columns.derive(f"{part}_of_{best}", _share, body, views[best])
                matched = matches.per_node(np.sign(emphasis)[matches.terms[in_name]], in_name)
                columns[f"{part}_name_share"] = matched / np.maximum(corpus.name_lengths, 1)
                columns[f"{part}_rank"] = partial(_standing, corpus, body)
            for view, scores in views.items():
                columns[f"{part}_{view}"] = partial(corpus.relative, scores)
            for view, scores in of_files.items():
                shares = corpus.relative_files(scores)
                columns.inherit(f"{part}_{view}", shares, snapshot.file_of)
            if part == "all":
                columns.derive("text_strength", lambda scores: np.log1p(scores) / 4, body)
            elif part == "title":
                known = weights * (matches.holders > 0)
                held = matches.per_node(known[matches.terms])
                columns["title_share"] = held / max(float(known.sum()), 1e-6)
        return columns

    def reason(self, node: int) -> Reason | None:
        text = where_words_stand(self.matches, node)
        return Reason("text", text) if text else None


def _share(scores: Floats, best: Floats) -> Floats:
    return np.minimum(scores / (best + 1e-6), 1)


def _standing(corpus: Corpus, scores: Floats, nodes: Nodes) -> Floats:
    """1 for the best function, falling with the logarithm of the rank."""
    best, scores = np.sort(scores.take(corpus.function_nodes))[-_RANKS:], scores[nodes]
    better = len(best) - np.searchsorted(best, scores, side="right")
    return np.where(scores > 0, 1 - np.log1p(better) / np.log1p(_RANKS), 0.0)

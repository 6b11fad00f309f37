"""What the user's encoder finds near the issue. Without one, every column is zero."""

from typing import ClassVar

import numpy as np

from grepo_model.results import Reason
from grepo_model.retrieval.columns import Columns
from grepo_model.retrieval.nearest import NEAREST
from grepo_model.signals.base import Earlier, Signal

_USUAL_BEST = 4.0  # Standard deviations, for the nearest of some thousand functions.
_CLEARLY = 3.0
_RANKS_SHOWN = 10


class Meaning(Signal):
    """Standardized scores and ranks mean the same for every encoder, as similarities do not."""

    FEATURES = (
        "meaning_issue",
        "meaning_title",
        "meaning_detail",
        "meaning_rank",
        "meaning_of_class",
        "meaning_of_file",
    )
    PRIOR_WEIGHTS: ClassVar = {"meaning_issue": 0.5, "meaning_title": 0.5}

    def weigh(self, earlier: Earlier) -> Columns:
        columns = self.zeros()
        if not self.context.nearest:
            return columns
        corpus, snapshot = self.corpus, self.snapshot
        for kind, nodes, scores in self.context.nearest:
            # A hint counts as the title does.
            column = "meaning_title" if kind == "hint" else f"meaning_{kind}"
            columns.raise_to(column, nodes, np.minimum(scores / _USUAL_BEST, 2))
            ranks = 1 - np.log1p(np.arange(len(nodes))) / np.log1p(NEAREST)
            columns.raise_to("meaning_rank", nodes, ranks)
            whose = "a search phrase" if kind == "hint" else "the issue"
            for rank, node in enumerate(nodes[scores >= _CLEARLY][:_RANKS_SHOWN].tolist(), 1):
                text = f"near {whose} in meaning: number {rank} by the encoder"
                self.note(node, -rank, Reason("text", text))
        both = (columns["meaning_issue"] + columns["meaning_title"]) / 2
        columns["meaning_of_class"] = corpus.best_by(corpus.class_groups, both)
        columns["meaning_of_file"] = corpus.best_by(snapshot.file_of, both)
        return columns

"""What makes a function likely to be fixed whatever the issue says, and the issue's own shape."""

from typing import ClassVar

import numpy as np

from grepo_indexer.parsed import Kind, Trait
from grepo_indexer.roles import Role
from grepo_model.issue.reader import Part
from grepo_model.signals.base import Evidence, Signal

_SIZES = ("lines", "statements", "branches", "calls")
_PARTS = (Part.PROSE, Part.CODE, Part.TRACE, Part.ERROR)
_CONSTRUCTORS = ("__init__", "__new__", "__post_init__")


class Shape(Signal):
    FEATURES = (
        *_SIZES,
        *(f"is_{trait.name}".lower() for trait in Trait),
        *(f"issue_{part.name}".lower() for part in _PARTS),
        "code_size",
        "prose_size",
        "is_class",
        "is_module",
        "is_method",
        "is_constructor",
        "is_special",
        "is_private",
        "is_auxiliary",
        "popularity",
        "is_uncalled",
        "namesakes",
        "siblings",
        "file_size",
        "repository_size",
    )
    ANCHOR_WEIGHTS: ClassVar = {
        "statements": 1.5,
        "calls": 0.9,
        "branches": 0.8,
        "is_stub": -1.6,
        "is_auxiliary": -1.5,
    }

    def __init__(self, evidence: Evidence) -> None:
        super().__init__(evidence)
        snapshot, corpus, columns = self.snapshot, self.corpus, self.columns
        for size in _SIZES:
            columns[size] = np.log1p(snapshot.nodes[size].astype(np.float32)) / 4
        for trait in Trait:
            columns[f"is_{trait.name}".lower()][:] = snapshot.nodes["traits"] & trait.value > 0
        for part in _PARTS:
            size = np.log1p(evidence.matches.part_counts[:, part].sum()) / 5
            columns[f"issue_{part.name}".lower()][:] = size
        columns["code_size"] = np.log1p(corpus.code_lengths) / 6
        columns["prose_size"] = np.log1p(np.maximum(corpus.lengths - corpus.code_lengths, 0)) / 6
        columns["is_class"][:] = snapshot.kinds == Kind.CLASS
        columns["is_module"][:] = snapshot.kinds == Kind.MODULE
        columns["is_method"][:] = snapshot.kinds[snapshot.parents] == Kind.CLASS
        columns["is_auxiliary"][:] = np.isin(snapshot.roles, (Role.AUXILIARY, Role.VENDORED))
        names = ["", *snapshot.named]
        groups = corpus.name_groups
        columns["is_constructor"][:] = np.array([name in _CONSTRUCTORS for name in names])[groups]
        columns["is_special"][:] = np.array([name[:2] == name[-2:] == "__" for name in names])[
            groups
        ]
        columns["is_private"][:] = np.array([name[:1] == "_" for name in names])[groups]
        columns["namesakes"] = np.log(np.bincount(groups)[groups]) / 5 * (groups > 0)
        columns["popularity"] = np.log1p(corpus.popularity) / 5
        columns["is_uncalled"][:] = corpus.popularity == 0
        columns["siblings"] = np.log(np.bincount(snapshot.parents)[snapshot.parents]) / 5
        columns["file_size"] = np.log(np.bincount(snapshot.file_of)[snapshot.file_of]) / 5
        columns["repository_size"][:] = np.log(corpus.function_count) / 10

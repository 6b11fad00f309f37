"""What makes a function likely to be fixed whatever the issue says, and the issue's own shape."""

from collections.abc import Callable
from functools import partial
from typing import ClassVar

import numpy as np

from grepo_indexer.arrays import Bools, Floats, Ints
from grepo_indexer.languages import Role
from grepo_indexer.languages.parsed import Kind, Trait
from grepo_model.issue.reader import Part
from grepo_model.retrieval.columns import Columns, Formula, Nodes
from grepo_model.retrieval.corpus import NAMING, Corpus
from grepo_model.signals.base import Earlier, Signal

_SIZES = ("lines", "statements", "branches", "calls")
_PARTS = (Part.PROSE, Part.CODE, Part.TRACE, Part.ERROR)
_AUXILIARY = (Role.AUXILIARY, Role.VENDORED)
_Flag = Callable[[Nodes], Bools]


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
    PRIOR_WEIGHTS: ClassVar = {
        "statements": 1.5,
        "calls": 0.9,
        "branches": 0.8,
        "is_stub": -1.6,
        "is_auxiliary": -1.5,
    }

    def weigh(self, earlier: Earlier) -> Columns:
        columns = self.zeros()
        for name, formula in _formulas(self.corpus).items():
            columns[name] = formula
        for name, flag in _flags(self.corpus).items():
            columns[name] = partial(_as_numbers, flag)
        for part in _PARTS:
            size = np.log1p(self.matches.part_counts[:, part].sum()) / 5
            columns.fill(f"issue_{part.name}".lower(), size)
        columns.fill("repository_size", np.log(self.corpus.function_count) / 10)
        return columns


def _formulas(corpus: Corpus) -> dict[str, Formula]:
    snapshot, groups = corpus.snapshot, corpus.name_groups
    lengths, code_lengths = corpus.lengths, corpus.code_lengths

    def size(field: str, nodes: Nodes) -> Floats:
        return np.log1p(snapshot.nodes[field][nodes].astype(np.float32)) / 4

    def prose_size(nodes: Nodes) -> Floats:
        return np.log1p(np.maximum(lengths[nodes] - code_lengths[nodes], 0)) / 6

    def peers(groups: Ints, nodes: Nodes) -> Floats:
        return np.log(np.bincount(groups)[groups[nodes]]) / 5

    return {field: partial(size, field) for field in _SIZES} | {
        "code_size": lambda nodes: np.log1p(code_lengths[nodes]) / 6,
        "prose_size": prose_size,
        "namesakes": lambda nodes: peers(groups, nodes) * (groups[nodes] > 0),
        "popularity": lambda nodes: np.log1p(corpus.popularity(nodes)) / 5,
        "siblings": partial(peers, snapshot.parents),
        "file_size": partial(peers, snapshot.file_of),
    }


def _flags(corpus: Corpus) -> dict[str, _Flag]:
    snapshot = corpus.snapshot

    def has(trait: Trait, nodes: Nodes) -> Bools:
        return np.asarray(snapshot.nodes["traits"][nodes] & trait.value > 0)

    def is_named(bit: int, nodes: Nodes) -> Bools:
        return np.asarray(corpus.naming(nodes) & 1 << bit > 0)

    return {f"is_{trait.name}".lower(): partial(has, trait) for trait in Trait} | {
        "is_class": lambda nodes: snapshot.kinds[nodes] == Kind.CLASS,
        "is_module": lambda nodes: snapshot.kinds[nodes] == Kind.MODULE,
        "is_method": corpus.in_class.__getitem__,
        "is_auxiliary": lambda nodes: np.isin(snapshot.roles[nodes], _AUXILIARY),
        **{f"is_{name}": partial(is_named, bit) for bit, name in enumerate(NAMING)},
        "is_uncalled": lambda nodes: corpus.popularity(nodes) == 0,
    }


def _as_numbers(flag: _Flag, nodes: Nodes) -> Floats:
    return flag(nodes).astype(np.float32)

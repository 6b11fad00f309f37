"""What the anchors and the similarity find of one task, with no network."""

from dataclasses import dataclass

import numpy as np

from grepo_indexer.arrays import Floats, Ints
from grepo_indexer.index import Index
from grepo_model.pipeline import Pipeline
from grepo_model.ranking.paper.anchors import find_anchors
from grepo_training.fitting.examples import read_task
from grepo_training.recipe import Recipe
from grepo_training.tasks.labels import derive_labels
from grepo_training.tasks.task import Task


@dataclass(frozen=True, slots=True)
class Probe:
    anchors: frozenset[str]
    figures: dict[str, float]  # Without an AUC that has no negatives.


def probe(recipe: Recipe, index: Index, task: Task) -> Probe:
    """The task must have a label."""
    corpus, query, (eligible, _) = read_task(Pipeline(index), task, recipe.protocol)
    snapshot = corpus.snapshot
    anchors = find_anchors(corpus, query, eligible, recipe.nearest)
    places = (
        label.rpartition("::") for label in derive_labels(index, snapshot, task, recipe.protocol)
    )
    edited = np.array(
        [snapshot.lookup(snapshot.file_numbers[path], name) for path, _, name in places]
    )
    files = np.unique(snapshot.file_of[edited])

    def recalls(kind: str, nodes: Ints) -> dict[str, float]:
        return {
            f"{kind}_node_recall": float(np.isin(edited, nodes).mean()),
            f"{kind}_file_recall": float(np.isin(files, snapshot.file_of[nodes]).mean()),
            f"{kind}_anchors": len(nodes),
        }

    figures = recalls("all", anchors.nodes) | recalls("lexical", anchors.lexical)
    figures["entities"] = len(anchors.entities)
    similarity, others = anchors.similarity.max(axis=1), eligible.copy()
    others[edited] = False
    is_near = np.isin(snapshot.file_of, files)
    for name, negatives in (("auc_hard", others & is_near), ("auc_random", others & ~is_near)):
        if negatives.any():
            figures[name] = auc(similarity[edited], similarity[negatives])
    return Probe(frozenset(map(snapshot.symbol, anchors.nodes.tolist())), figures)


def auc(positives: Floats, negatives: Floats) -> float:
    """The chance that a positive scores above a negative. A tie counts half."""
    ordered = np.sort(negatives)
    below = ordered.searchsorted(positives, "left") + ordered.searchsorted(positives, "right")
    return float(below.mean() / 2 / len(negatives))

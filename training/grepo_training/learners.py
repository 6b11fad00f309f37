"""What each kind of network reads of a prepared task, and its loss on it."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from grepo_model.inputs import LAYOUT, NetworkInput
from grepo_model.layouts import Layout, kept_rows, narrowed
from grepo_model.paper.inputs import PAPER_LAYOUT
from grepo_model.paper.pool import POOL_LAYOUT
from grepo_model.signals.history import History
from grepo_model.signals.meaning import Meaning
from grepo_training.networks.ranker import Ranker
from grepo_training.networks.retrievers import RETRIEVERS
from grepo_training.prepared import Entry, Example, Prepared
from grepo_training.recipe import Recipe

_IS_AUXILIARY = LAYOUT["nodes"].index("is_auxiliary")
_HISTORY = {
    "signals": [LAYOUT["nodes"].index(name) for name in (*History.FEATURES, "test_changed_with")],
    "paper": [PAPER_LAYOUT["nodes"].index("prior")],
}
_MEANING = [LAYOUT["nodes"].index(name) for name in Meaning.FEATURES]
_WITHOUT_ENCODER = 0.25  # Of the steps, so that a model trained with one also serves without.
_SMALLEST_SCALE = 0.15  # Dividing a rare feature by its tiny spread would let it drown the rest.


class Learner(ABC):
    network: nn.Module
    layout: Layout
    schedule: Recipe  # With this network's epochs, step and rate.

    @abstractmethod
    def survey(self, data: Prepared, entry: Entry) -> bool:
        """Takes note of a task before training, and says whether it has anything to teach."""

    def begin(self) -> None:  # noqa: B027
        """Called when all tasks have been surveyed."""

    @abstractmethod
    def scores(self, data: Prepared, entry: Entry) -> Tensor:
        """For each row to rank. It is minus infinity for one that the network is not shown."""

    @abstractmethod
    def loss(self, data: Prepared, entry: Entry) -> tuple[Tensor, float]:
        """With the task's weight."""

    def _tensors(self, arrays: Iterable[NDArray[Any]]) -> list[Tensor]:
        device = next(self.network.parameters()).device
        return [torch.from_numpy(array).to(device) for array in arrays]


class RankerLearner(Learner):
    network: Ranker

    def __init__(self, recipe: Recipe) -> None:
        self.network, self.layout, self.schedule = Ranker(recipe), recipe.layout, recipe
        self._moments, self._count = np.zeros((2, len(self.layout["nodes"]))), 0

    def survey(self, data: Prepared, entry: Entry) -> bool:
        example = data.load(entry)
        shown = example.edited[self._ranked(example)]
        if shown.all() or not shown.any():
            return False
        nodes = narrowed(example.input, self.layout).nodes
        self._moments += [nodes.mean(axis=0), (nodes**2).mean(axis=0)]
        self._count += 1
        return True

    def begin(self) -> None:
        mean, square = torch.from_numpy(self._moments / self._count)
        self.network.mean[:] = mean
        self.network.scale[:] = (square - mean**2).clamp(min=_SMALLEST_SCALE**2).sqrt()

    def scores(self, data: Prepared, entry: Entry) -> Tensor:
        example = data.load(entry)
        scores = torch.full((len(example.edited),), -torch.inf)
        if len(rows := self._ranked(example)):
            scores[torch.from_numpy(rows)] = self._logits(example)[: len(rows)].cpu()
        return scores

    def loss(self, data: Prepared, entry: Entry) -> tuple[Tensor, float]:
        recipe, example = self.schedule, data.load(entry)
        if torch.rand(()) < recipe.history_dropout:
            example.input.nodes[:, _HISTORY[recipe.features]] = 0
        if recipe.encoder and torch.rand(()) < _WITHOUT_ENCODER:
            example.input.nodes[:, _MEANING] = 0
        (edited,) = self._tensors([example.edited[self._ranked(example)]])
        weight = min(1.0, recipe.focused_fix / example.label_count) if recipe.focused_fix else 1.0
        if entry.title_only:
            weight *= recipe.title_only_weight
        labelled = example.input.nodes[np.flatnonzero(example.edited)]
        if recipe.features == "signals" and labelled[:, _IS_AUXILIARY].all():
            weight *= recipe.auxiliary_weight
        return listwise_loss(self._logits(example)[: len(edited)], edited), weight

    def _ranked(self, example: Example[NetworkInput]) -> NDArray[Any]:
        rows = kept_rows(example.input, self.layout)
        return rows[rows < len(example.edited)]

    def _logits(self, example: Example[NetworkInput]) -> Tensor:
        logits: Tensor = self.network(*self._tensors(narrowed(example.input, self.layout)))
        return logits


class RetrieverLearner(Learner):
    def __init__(self, recipe: Recipe) -> None:
        self.network, self.layout = RETRIEVERS[recipe.retriever](), POOL_LAYOUT
        self.schedule = replace(
            recipe,
            epochs=recipe.retriever_epochs,
            learning_rate=recipe.retriever_learning_rate,
            tasks_per_step=Recipe().tasks_per_step,
            decay=True,
        )

    def survey(self, data: Prepared, entry: Entry) -> bool:
        edited = data.load_pool(entry).edited
        return bool(edited.any() and not edited.all())

    def scores(self, data: Prepared, entry: Entry) -> Tensor:
        example = data.load_pool(entry)
        if not len(example.edited):
            return torch.zeros(0)
        scores: Tensor = self.network(*self._tensors(example.input))
        return scores[: len(example.edited)].cpu()

    def loss(self, data: Prepared, entry: Entry) -> tuple[Tensor, float]:
        example = data.load_pool(entry)
        *given, edited = self._tensors([*example.input, example.edited])
        return pairwise_loss(self.network(*given)[: len(edited)], edited, self.schedule.margin), 1.0


def learner_of(recipe: Recipe, pools: bool) -> Learner:
    return RetrieverLearner(recipe) if pools else RankerLearner(recipe)


def listwise_loss(logits: Tensor, edited: Tensor) -> Tensor:
    """Softmax cross-entropy of each edited function against all that are not edited."""
    others = logits[~edited].logsumexp(dim=0)
    return nn.functional.softplus(others - logits[edited]).mean()


def pairwise_loss(scores: Tensor, edited: Tensor, margin: float) -> Tensor:
    """The paper's equation 11, with every negative of the pool."""
    return nn.functional.softplus(scores[~edited] - scores[edited][:, None] + margin).mean()

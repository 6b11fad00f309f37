"""What each kind of network reads of a prepared task, and its loss on it."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from grepo_model.ranking.calibration import share_odds
from grepo_model.ranking.inputs import LAYOUT, NetworkInput
from grepo_model.ranking.models.layouts import Layout, kept_rows, narrowed
from grepo_model.ranking.paper.inputs import PAPER_LAYOUT
from grepo_model.ranking.paper.pool import POOL_LAYOUT
from grepo_model.retrieval.graph.subgraph import Link
from grepo_model.signals.history import History
from grepo_model.signals.meaning import Meaning
from grepo_training.fitting.calibrating import Tally, fit_calibration, tally
from grepo_training.fitting.prepared import Entry, Example, Prepared
from grepo_training.networks.ranker import Ranker
from grepo_training.networks.retrievers import RETRIEVERS
from grepo_training.recipe import Recipe

_IS_AUXILIARY = LAYOUT["nodes"].index("is_auxiliary")
_HISTORY = {
    "signals": [LAYOUT["nodes"].index(name) for name in (*History.FEATURES, "test_changed_with")],
    "paper": [PAPER_LAYOUT["nodes"].index("prior")],
}
_MEANING = [LAYOUT["nodes"].index(name) for name in Meaning.FEATURES]
_WITHOUT_ENCODER = 0.25  # Of the steps, so that a model trained with one also serves without.
_EARLIER_STAGE = 0.3  # Of the loss, so that the beliefs which a round sends mean something.
_CALIBRATED = 10  # The results of each task.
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

    def finish(self, data: Prepared, entries: Iterable[Entry]) -> None:  # noqa: B027
        """Called after the last epoch, with every task that can be read."""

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
        has_places = self.schedule.scores_places and example.edited_places.any()
        if shown.all() or not (shown.any() or (has_places and not example.label_count)):
            return False
        nodes = narrowed(example.input, self.layout).nodes
        self._moments += [nodes.mean(axis=0), (nodes**2).mean(axis=0)]
        self._count += 1
        return True

    def begin(self) -> None:
        mean, square = torch.from_numpy(self._moments / self._count)
        self.network.mean[:] = mean
        self.network.scale[:] = (square - mean**2).clamp(min=_SMALLEST_SCALE**2).sqrt()

    @torch.no_grad()
    def finish(self, data: Prepared, entries: Iterable[Entry]) -> None:
        """Calibrates on the training tasks themselves, which so small a network barely overfits.

        Only real issues count, so a model that is tuned on commits keeps its calibration.
        """
        self.network.eval()
        ranked, places = Tally(), Tally()
        for example in (data.load(entry) for entry in entries if not entry.mined):
            if not len(rows := self._ranked(example)):
                continue
            logits, beyond = np.split(self._logits(example).cpu().double().numpy(), [len(rows)])
            best = np.argsort(-logits)[:_CALIBRATED]
            ranked.update(tally(share_odds(logits)[best], example.edited[rows][best]))
            edited = example.edited_places
            places.update(tally(beyond[: len(edited)], edited))
        for row, seen in enumerate((ranked, places) if ranked else ()):
            self.network.calibration[row] = torch.tensor(fit_calibration(seen))

    def scores(self, data: Prepared, entry: Entry) -> Tensor:
        example = data.load(entry)
        scores = torch.full((len(example.edited),), -torch.inf)
        if len(rows := self._ranked(example)):
            scores[torch.from_numpy(rows)] = self._logits(example)[: len(rows)].cpu()
        return scores

    def loss(self, data: Prepared, entry: Entry) -> tuple[Tensor, float]:
        recipe, example = self.schedule, data.load(entry)
        if torch.rand(()) < recipe.history_dropout:
            example = replace(example, input=_without_history(example.input, recipe.features))
        if recipe.encoder and torch.rand(()) < _WITHOUT_ENCODER:
            example.input.nodes[:, _MEANING] = 0
        (edited,) = self._tensors([example.edited[self._ranked(example)]])
        *earlier, logits = self.network.stages(*self._tensors(narrowed(example.input, self.layout)))
        loss = listwise_loss(logits[: len(edited)], edited)
        for stage in earlier:
            loss = loss + _EARLIER_STAGE * listwise_loss(stage[: len(edited)], edited)
        if recipe.scores_places:
            (places,) = self._tensors([example.edited_places])
            loss = loss + recipe.place_weight * nn.functional.binary_cross_entropy_with_logits(
                logits[len(edited) :][: len(places)], places.float(), reduction="sum"
            )
        return loss, self._weight(example, entry)

    def _weight(self, example: Example[NetworkInput], entry: Entry) -> float:
        recipe, weight = self.schedule, 1.0
        if 0 < recipe.focused_fix < example.label_count:
            weight *= recipe.focused_fix / example.label_count
        if entry.title_only:
            weight *= recipe.title_only_weight
        if entry.mined:
            weight *= recipe.mined_weight
        edited = np.flatnonzero(np.concatenate((example.edited, example.edited_places)))
        if recipe.features == "signals" and example.input.nodes[edited, _IS_AUXILIARY].all():
            weight *= recipe.auxiliary_weight
        return weight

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


def _without_history(given: NetworkInput, features: str) -> NetworkInput:
    given.nodes[:, _HISTORY[features]] = 0
    if features != "signals":
        return given
    return given._replace(edges=given.edges[given.edges[:, 2] // 2 != Link.CO_CHANGE // 2])


def learner_of(recipe: Recipe, pools: bool) -> Learner:
    return RetrieverLearner(recipe) if pools else RankerLearner(recipe)


def listwise_loss(logits: Tensor, edited: Tensor) -> Tensor:
    """Softmax cross-entropy of each edited function against all that are not edited."""
    others = logits[~edited].logsumexp(dim=0)
    return nn.functional.softplus(others - logits[edited]).sum() / edited.sum().clamp(min=1)


def pairwise_loss(scores: Tensor, edited: Tensor, margin: float) -> Tensor:
    """The paper's equation 11, with every negative of the pool."""
    return nn.functional.softplus(scores[~edited] - scores[edited][:, None] + margin).mean()

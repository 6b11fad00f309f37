"""Training: tasks are streamed from their shards, with a checkpoint after every epoch."""

import base64
from collections.abc import Callable, Iterator
from dataclasses import asdict
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np
import torch

from grepo_indexer.errors import InputError
from grepo_indexer.progress import Progress, silent
from grepo_model.ranking.network import Retriever
from grepo_training.evaluation.metrics import MISS, score
from grepo_training.fitting.checkpoint import (
    Checkpoint,
    has_checkpoint,
    read_checkpoint,
    write_checkpoint,
)
from grepo_training.fitting.export import ExportedModel
from grepo_training.fitting.learners import Learner, learner_of
from grepo_training.fitting.prepared import Entry, Prepared
from grepo_training.fitting.team import ALONE, Team
from grepo_training.recipe import Recipe

_VALIDATED = ("function_acc@1", "function_acc@5", "function_acc@10", "mrr", "hit@10")


def fit(
    data: Prepared,
    recipe: Recipe,
    run: Path,
    *,
    validation: Prepared | None = None,
    parent: ExportedModel | None = None,
    team: Team = ALONE,
    progress: Progress = silent,
    report: Callable[[dict[str, float]], None] = lambda figures: None,
    warn: Callable[[str], None] = lambda text: None,
) -> Learner:
    """Trains from the start, or from the checkpoint in `run`. Both give the same weights."""
    torch.set_num_threads(1)  # More only wait for each other on graphs of this size.
    torch.manual_seed(recipe.seed)
    torch.use_deterministic_algorithms(team.device != "cpu")  # A GPU adds up in any order.
    data, recipe = data.part("train"), _suited(recipe, data)
    learner = learner_of(recipe, data.pools)
    network, schedule = learner.network, learner.schedule
    if team.size > schedule.tasks_per_step:
        raise InputError(f"{team.size} processes share each step: raise tasks_per_step to that")
    teaches = dict(_surveyed(learner, data, progress, warn))
    entries = [entry for entry in teaches if teaches[entry]]
    if not entries:
        raise InputError(f"no training task in {data.folder} has a label in its input: add tasks")
    learner.begin()
    if parent is not None:
        _inherit(learner, parent)
    network.to(team.device)
    optimizer = torch.optim.AdamW(
        network.parameters(), weight_decay=recipe.weight_decay, fused=True
    )
    origin = _origin(learner, recipe, data, parent)
    done = 0
    if has_checkpoint(run):
        checkpoint = read_checkpoint(run)
        if checkpoint.origin != origin:
            raise InputError(f"{run} was begun with other tasks or settings: choose another folder")
        network.load_state_dict(checkpoint.weights)
        optimizer.load_state_dict(checkpoint.optimizer)
        done = checkpoint.epochs

    steps = ceil(len(entries) / schedule.tasks_per_step)
    for epoch in range(done, schedule.epochs):
        random = np.random.default_rng([recipe.seed, epoch])
        # A seed for each task, so that it is the same whichever process takes it.
        seeds = random.integers(1 << 62, size=len(entries))
        network.train()
        loss = torch.zeros(1, device=team.device)
        for step, batch in enumerate(np.array_split(random.permutation(len(entries)), steps)):
            elapsed = (epoch * steps + step + 0.5) / (schedule.epochs * steps)
            share = min(elapsed * 20, 1 - elapsed) if schedule.decay else 1
            optimizer.param_groups[0]["lr"] = schedule.learning_rate * share
            for at in batch[team.rank :: team.size]:
                team.seed(int(seeds[at]))
                own, weight = learner.loss(data, entries[at])
                torch.autograd.backward(own * weight / len(batch))
                loss += own.detach() / len(entries)
            _update(network, optimizer, team)
            progress("Training", epoch * steps + step + 1, schedule.epochs * steps)
        team.add_up([loss])
        if team.rank == 0:
            if epoch + 1 == schedule.epochs:
                learner.finish(data, teaches)
            state = network.state_dict(), optimizer.state_dict()
            retriever = base64.b64encode(data.retriever()).decode()
            write_checkpoint(run, Checkpoint(origin, epoch + 1, *state, retriever))
            figures = {"epoch": epoch + 1, "loss": loss.item()}
            report(figures | (validate(learner, validation, warn) if validation else {}))
    network.eval()
    return learner


def _suited(recipe: Recipe, data: Prepared) -> Recipe:
    """A model is served with the settings that its tasks were prepared with."""
    if recipe.features != data.recipe.features:
        raise InputError(
            f"{data.folder} has {data.recipe.features} features, and the recipe {recipe.features}: "
            "prepare the tasks with this recipe"
        )
    return recipe.given(**data.recipe.inputs)


def _inherit(learner: Learner, parent: ExportedModel) -> None:
    try:
        if learner.layout != parent.recipe.layout:
            raise RuntimeError("other columns")
        learner.network.load_state_dict(parent.weights)
    except RuntimeError:
        raise InputError(
            "the model of --init has another shape or other features: keep its settings"
        ) from None


def _surveyed(
    learner: Learner, data: Prepared, progress: Progress, warn: Callable[[str], None]
) -> Iterator[tuple[Entry, bool]]:
    """Each task that can be read, with whether it has anything to teach."""
    for done, entry in enumerate(data.entries, 1):
        try:
            yield entry, learner.survey(data, entry)
        except InputError as error:
            warn(f"{entry.instance_id} is left out: {error}")
        progress("Reading", done, len(data.entries))


def _origin(
    learner: Learner, recipe: Recipe, data: Prepared, parent: ExportedModel | None
) -> dict[str, Any]:
    origin = {
        "recipe": asdict(recipe),
        "layout": learner.layout,
        "budget": recipe.budget,
        # Layers that have only ever seen a graph cannot score without one.
        "candidates": 0 if recipe.layers or recipe.features == "paper" else recipe.candidates,
        "window": recipe.window,
        "longest_path": recipe.longest_path,
        "data": data.summary(),
        "parent": parent and parent.summary,
    }
    if data.retriever_file:
        origin["extraction"] = asdict(recipe.extraction)
        routing = Retriever(data.retriever(), data.folder / data.retriever_file).metadata
        origin["retriever"] = {key: routing[key] for key in ("recipe", "data", "parent")}
    return origin


def _update(network: torch.nn.Module, optimizer: torch.optim.Optimizer, team: Team) -> None:
    gradients = []
    for parameter in network.parameters():
        if parameter.grad is None:  # This process has had no task yet.
            parameter.grad = torch.zeros_like(parameter)
        gradients.append(parameter.grad)
    team.add_up(gradients)
    torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0)
    optimizer.step()
    optimizer.zero_grad(set_to_none=False)


@torch.no_grad()
def predict(learner: Learner, data: Prepared, entry: Entry) -> list[str]:
    """Symbols, best first."""
    learner.network.eval()
    scores, (symbols, _) = learner.scores(data, entry), data.names(entry)
    order = scores.argsort(descending=True, stable=True)[: int(scores.isfinite().sum())]
    return [symbols[row] for row in order.tolist()]


def validate(
    learner: Learner, data: Prepared, warn: Callable[[str], None] = lambda text: None
) -> dict[str, float]:
    """A label outside the subgraph is a miss, as in `grepo-eval`."""
    scores = []
    for entry in data.entries:
        try:
            if labels := data.names(entry)[1]:
                scores.append(score(predict(learner, data, entry), labels))
        except InputError as error:
            warn(f"{entry.instance_id} is left out: {error}")
    return {name: float(np.mean([task[name] for task in scores or [MISS]])) for name in _VALIDATED}

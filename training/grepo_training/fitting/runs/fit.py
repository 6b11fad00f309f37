"""Trains the network of runs on planted faults and real fixes together, and exports it."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import onnx
import torch
from torch import Tensor
from torch.nn.functional import softplus

from grepo_indexer.arrays import Floats
from grepo_indexer.progress import Progress, silent
from grepo_indexer.storage.files import replace_file
from grepo_model.ranking.calibration import Calibration, share_odds
from grepo_model.ranking.failures.inputs import RUN_EDGE_TYPES
from grepo_model.ranking.models.model_file import METADATA_KEY, MODEL_FORMAT
from grepo_training.fitting.calibrating import Tally, fit_calibration, tally
from grepo_training.fitting.export import to_onnx
from grepo_training.fitting.runs.batches import Batcher
from grepo_training.fitting.runs.examples import Example
from grepo_training.networks.parts import summed
from grepo_training.networks.runs import Committee, RunRanker

_EARLIER_STAGES = 0.3  # The weight of the logits before the last round.
_LEAST_SCALE = 0.3  # So that a rare flag is not made huge.
_CALIBRATING = 0.1  # The share of real fixes that the last member does not learn from.
_FOR_SCALES = 500  # Examples.
_TINY = 1e-100


@dataclass(frozen=True, slots=True)
class Plan:
    width: int = 48
    rounds: int = 2
    dropout: float = 0.3
    members: int = 4
    steps: int = 10_000  # Examples that each member is shown.
    batch: int = 8
    real_share: float = 0.4
    rate: float = 2.5e-3
    decay: float = 0.3
    seed: int = 0
    without: tuple[str, ...] = ()  # Kinds of evidence, or "edges".


class Trainer:
    def __init__(self, plan: Plan, real: Sequence[Example], planted: Sequence[Example]) -> None:
        self.plan = plan
        self._real, self._planted = (
            [it for it in some if it.edited.any()] for some in (real, planted)
        )
        self.batcher = Batcher([*real, *planted][0].names, plan.without)

    def fit(self, progress: Progress = silent) -> tuple[Committee, Calibration]:
        torch.set_num_threads(1)  # More only wait for each other on graphs of this size.
        faults = sorted({example.fault for example in self._real})
        aside = set(Random(self.plan.seed).sample(faults, round(_CALIBRATING * len(faults))))
        members = []
        for number in range(self.plan.members):
            hidden = aside if number == self.plan.members - 1 else set()
            real = [example for example in self._real if example.fault not in hidden]
            members.append(self._member(number, real, progress))
        seen: Tally = Counter()
        for example in (it for it in self._real if it.fault in aside):
            for hidden in (set(), {"issue"}):
                graph, edited = self.batcher.joined([self.batcher.without(example, hidden)])
                with torch.no_grad():
                    logits = members[-1].stages(graph)[-1].double().numpy()
                seen += tally(share_odds(logits), edited.numpy())
        return Committee(members).eval(), fit_calibration(seen)

    def _member(self, number: int, real: list[Example], progress: Progress) -> RunRanker:
        plan, batcher = self.plan, self.batcher
        torch.manual_seed(seed := 100 * plan.seed + number)
        random, has_edges = np.random.default_rng(seed), "edges" not in plan.without
        network = RunRanker(len(batcher.names), plan.width, plan.rounds, plan.dropout, has_edges)
        some = real or self._planted
        sample = [batcher.without(it, set()) for it in some[:: len(some) // _FOR_SCALES + 1]]
        rows = batcher.joined(sample)[0].nodes
        network.mean, network.scale = rows.mean(dim=0), rows.std(dim=0).clamp(min=_LEAST_SCALE)
        optimizer = torch.optim.AdamW(
            network.parameters(), plan.rate, weight_decay=plan.decay, fused=True
        )
        updates = max(plan.steps // plan.batch, 1)
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimizer, lambda update: min(10 * (update + 1) / updates, 1.1 - 1.1 * update / updates)
        )
        examples, weights = [*real, *self._planted], self._weights(real)
        drawn = random.choice(len(examples), (updates, plan.batch), p=weights / weights.sum())
        for update, rows_drawn in enumerate(drawn, 1):
            shown = [batcher.thinned(examples[row], random) for row in rows_drawn]
            if shown := [it for it in shown if it.edited.any()]:
                graph, edited = batcher.joined(shown)
                loss = _loss(network.stages(graph), edited, graph.failures, len(shown))
                torch.autograd.backward(loss / plan.batch)
                torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0)
                optimizer.step()
                optimizer.zero_grad()
                schedule.step()
            progress("Training", number * updates + update, plan.members * updates)
        return network.eval()

    def _weights(self, real: list[Example]) -> Floats:
        """Each fault counts alike, however many tests it fails."""
        share = self.plan.real_share if real and self._planted else float(bool(real))
        weights = []
        for examples, whole in ((real, share), (self._planted, 1 - share)):
            failures = Counter(example.fault for example in examples)
            weights += [whole / len(failures) / failures[it.fault] for it in examples]
        return np.array(weights)


def _loss(stages: list[Tensor], edited: Tensor, failures: Tensor, count: int) -> Tensor:
    """One edited function should be first, and each of them before all that are not."""
    sizes, losses = summed(edited.float(), failures, count), []
    for logits in stages:
        logits = logits.double() - logits.max().detach()
        others, own = (
            (summed(logits.exp() * some, failures, count) + _TINY).log()
            for some in (~edited, edited)
        )
        each = softplus(others.index_select(0, failures) - logits) * edited
        losses.append((softplus(others - own) + summed(each, failures, count) / sizes).sum())
    return losses[-1] + _EARLIER_STAGES * sum(losses[:-1])


def export_runs(
    trainer: Trainer, network: Committee, chances: Calibration, data: dict[str, Any], path: Path
) -> None:
    sample = {
        "nodes": torch.zeros(5, len(trainer.batcher.names)),
        "edges": torch.zeros(7, 3, dtype=torch.int64),
        "groups": torch.zeros(5, 2, dtype=torch.int64),
    }
    model = to_onnx(network, sample)
    metadata = {
        "format": MODEL_FORMAT,
        "run_columns": trainer.batcher.names,
        "run_edge_types": RUN_EDGE_TYPES,
        "calibration": chances,
        "plan": asdict(trainer.plan),
        "data": data,
    }
    onnx.helper.set_model_props(model, {METADATA_KEY: json.dumps(metadata)})
    replace_file(path, model.SerializeToString())

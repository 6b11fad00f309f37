"""Trains the network of runs on planted faults and real fixes together, and exports it."""

import json
import re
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

from grepo_indexer.files import replace_file
from grepo_indexer.progress import Progress, silent
from grepo_model.ranking.calibration import Calibration, share_odds
from grepo_model.ranking.failures.inputs import RUN_EDGE_TYPES
from grepo_model.ranking.model_file import METADATA_KEY, MODEL_FORMAT
from grepo_training.fitting.calibrating import Tally, fit_calibration, tally
from grepo_training.fitting.export import to_onnx
from grepo_training.fitting.runs.examples import Example
from grepo_training.networks.runs import Committee, RunRanker

_BATCH = 8
_EARLIER_STAGES = 0.3  # The weight of the logits before the last round.
_LEAST_SCALE = 0.3  # So that a rare flag is not made huge.
_CALIBRATING = 0.1  # The share of real fixes that the last member does not learn from.
# How often an example goes without a kind of evidence, as a user's run may.
_HIDDEN = {"issue": 0.4, "tests": 0.1, "statements": 0.05, "values": 0.05, "history": 0.1}
# A failed assertion stands in for a script that printed a wrong value, once these are hidden.
_AS_SCRIPT = 0.2
_OF_TESTS = re.compile(
    r"tests\.|statements\.\w*check|values\.(has_)?(wrong|piece|right)|report\.(named_in|title|error)"
    r"|executed\.(has_error|is_assertion|ran_outside_tests|ran_in_setup|(?!ran)\w+_(of|in)_test)"
)


@dataclass(frozen=True, slots=True)
class Plan:
    width: int = 48
    rounds: int = 2
    dropout: float = 0.3
    members: int = 4
    steps: int = 10_000  # Examples that each member is shown.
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
        names = [*real, *planted][0].names
        self.names = [name for name in names if name.partition(".")[0] not in plan.without]
        self._columns = [names.index(name) for name in self.names]
        kinds = np.array([name.partition(".")[0] for name in self.names])
        self._masks = {kind: kinds == kind for kind in _HIDDEN}
        self._masks["script"] = np.array([bool(_OF_TESTS.match(name)) for name in self.names])
        self._assertion = names.index("executed.is_assertion")

    def fit(self, progress: Progress = silent) -> tuple[Committee, Calibration]:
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
                *given, edited = self.tensors(example, hidden)
                with torch.no_grad():
                    logits = members[-1](*given).double().numpy()
                seen += tally(share_odds(logits), edited.numpy())
        return Committee(members).eval(), fit_calibration(seen)

    def tensors(self, example: Example, hidden: set[str]) -> list[Tensor]:
        """Nodes, edges, groups, and which are edited."""
        nodes = example.nodes[:, self._columns].astype(np.float32)
        for kind in hidden:
            nodes[:, self._masks[kind]] = 0
        edges, groups, edited = example.edges, example.groups, example.edited
        if "issue" in hidden and example.of_issue.any():
            kept = ~example.of_issue
            edges = edges[kept[edges[:, :2]].all(axis=1)]
            edges = np.column_stack(((np.cumsum(kept) - 1)[edges[:, :2]], edges[:, 2]))
            groups = np.column_stack(
                [np.unique(it, return_inverse=True)[1] for it in groups[kept].T]
            )
            nodes, edited = nodes[kept], edited[kept]
        return [torch.from_numpy(it) for it in (nodes, edges, groups, edited)]

    def _member(self, number: int, real: list[Example], progress: Progress) -> RunRanker:
        plan = self.plan
        torch.manual_seed(seed := 100 * plan.seed + number)
        random, has_edges = Random(seed), "edges" not in plan.without
        network = RunRanker(len(self.names), plan.width, plan.rounds, plan.dropout, has_edges)
        rows = torch.cat([self.tensors(it, set())[0] for it in (real or self._planted)[:500]])
        network.mean, network.scale = rows.mean(dim=0), rows.std(dim=0).clamp(min=_LEAST_SCALE)
        optimizer = torch.optim.AdamW(
            network.parameters(), plan.rate, weight_decay=plan.decay, fused=True
        )
        updates = max(plan.steps // _BATCH, 1)
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimizer, lambda update: min(10 * (update + 1) / updates, 1.1 - 1.1 * update / updates)
        )
        shown = self._drawn(real, updates * _BATCH, random)
        for step, example in enumerate(shown, 1):
            hidden = {kind for kind, share in _HIDDEN.items() if random.random() < share}
            if example.nodes[0, self._assertion] and random.random() < _AS_SCRIPT:
                hidden.add("script")
            *given, edited = self.tensors(example, hidden)
            if edited.any():
                torch.autograd.backward(_loss(network.stages(*given), edited) / _BATCH)
            if not step % _BATCH:
                torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0)
                optimizer.step()
                optimizer.zero_grad()
                schedule.step()
                progress("Training", number * len(shown) + step, plan.members * len(shown))
        return network.eval()

    def _drawn(self, real: list[Example], count: int, random: Random) -> list[Example]:
        """Each fault counts alike, however many tests it fails."""
        share = self.plan.real_share if real and self._planted else float(bool(real))
        weights = []
        for examples, whole in ((real, share), (self._planted, 1 - share)):
            failures = Counter(example.fault for example in examples)
            weights += [whole / len(failures) / failures[it.fault] for it in examples]
        return random.choices([*real, *self._planted], weights, k=count)


def _loss(stages: list[Tensor], edited: Tensor) -> Tensor:
    """One edited function should be first, and each of them before all that are not."""
    losses = []
    for logits in stages:
        others = logits.masked_fill(edited, -1e4).logsumexp(dim=0)
        first = torch.nn.functional.softplus(others - logits[edited].logsumexp(dim=0))
        losses.append(first + torch.nn.functional.softplus(others - logits[edited]).mean())
    return losses[-1] + _EARLIER_STAGES * sum(losses[:-1])


def export_runs(
    trainer: Trainer, network: Committee, chances: Calibration, data: dict[str, Any], path: Path
) -> None:
    sample = {
        "nodes": torch.zeros(5, len(trainer.names)),
        "edges": torch.zeros(7, 3, dtype=torch.int64),
        "groups": torch.zeros(5, 2, dtype=torch.int64),
    }
    model = to_onnx(network, sample)
    metadata = {
        "format": MODEL_FORMAT,
        "run_columns": trainer.names,
        "run_edge_types": RUN_EDGE_TYPES,
        "calibration": chances,
        "plan": asdict(trainer.plan),
        "data": data,
    }
    onnx.helper.set_model_props(model, {METADATA_KEY: json.dumps(metadata)})
    replace_file(path, model.SerializeToString())

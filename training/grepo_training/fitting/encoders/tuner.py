"""Teaches an encoder to lift the edited functions over the others that the network put first.

Its similarities are added to the network's logits in the loss, as in a ranking. So it spends
itself on what the network misses, and learns how much it should count.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from random import Random

import numpy as np
import torch
from torch import Tensor, nn

from grepo_indexer.arrays import Floats
from grepo_indexer.errors import InputError
from grepo_indexer.progress import Progress, silent
from grepo_model.extras.encoders.loading import load_encoder
from grepo_model.extras.encoders.runtimes.onnx_encoder import SafetensorsEncoder
from grepo_model.extras.encoders.runtimes.tuning import Tuning
from grepo_model.extras.hub import fingerprint
from grepo_model.settings.values import THOROUGH_LENGTH, Settings
from grepo_training.fitting.encoders.leaders import Leaders
from grepo_training.networks.modernbert import Tokens, TunedBert

_QUERY_TOKENS = 512  # In training.
_FIRST_SCALE = 30.0  # The logits for a unit of similarity, to begin with.
_ABSENT = -1e4


@dataclass(frozen=True, slots=True)
class Plan:
    rank: int = 16
    commit_epochs: int = 1  # Over all tasks.
    issue_epochs: int = 1  # Then over the real issues alone.
    tasks_per_step: int = 24
    rate: float = 1e-3
    alone: float = 0.3  # The weight of the loss without the network's logits.
    seed: int = 0


class Tuner:
    def __init__(self, encoder: str, plan: Plan, device: str) -> None:
        settings = Settings(encoder=encoder, encoder_length=THOROUGH_LENGTH)
        found = load_encoder(settings)
        is_usual = found.conventions.pooling in (None, "mean", "cls")
        if not (isinstance(found, SafetensorsEncoder) and is_usual):
            raise InputError(f"{encoder} cannot be tuned: choose a ModernBERT in safetensors")
        torch.manual_seed(plan.seed)
        self._encoder, self._plan, self._device = found, plan, device
        self._network = TunedBert(found.path, plan.rank, found.conventions.pooling, device)
        self._log_scale = nn.Parameter(torch.tensor(_FIRST_SCALE, device=device).log())
        self._tokens: dict[tuple[str, int], Tokens] = {}

    def fit(self, tasks: Sequence[Leaders], progress: Progress = silent) -> Tuning:
        plan, random = self._plan, Random(self._plan.seed)
        tasks = [it for it in tasks if it.queries and 0 < len(it.edited) < len(it.texts)]
        issues = [task for task in tasks if not task.mined]
        epochs = [tasks] * plan.commit_epochs + [issues] * plan.issue_epochs
        if not (stream := [it for epoch in epochs for it in random.sample(epoch, len(epoch))]):
            raise InputError("no task has an edited function among its candidates: add tasks")
        parameters = [*self._network.parameters(), self._log_scale]
        optimizer = torch.optim.AdamW(parameters, weight_decay=0, fused=True)
        for start in range(0, len(stream), plan.tasks_per_step):
            batch = stream[start : start + plan.tasks_per_step]
            elapsed = (start + len(batch) / 2) / len(stream)
            optimizer.param_groups[0]["lr"] = plan.rate * min(elapsed * 20, 1 - elapsed)
            torch.autograd.backward(self._loss(batch))
            nn.utils.clip_grad_norm_(parameters, 1.0, error_if_nonfinite=True)
            optimizer.step()
            optimizer.zero_grad()
            progress("Tuning", start + len(batch), len(stream))
        base, scale = fingerprint(self._encoder.path, "encoder"), self._log_scale.exp().item()
        return Tuning(base, scale, self._network.factors())

    @torch.no_grad()
    def lifts(self, tasks: Sequence[Leaders]) -> Iterator[Floats]:
        """For each task, what a ranking would add to its logits, but for a constant."""
        for start in range(0, len(tasks), size := self._plan.tasks_per_step):
            found = self._similarities(
                tasks[start : start + size], self._encoder.conventions.length
            )
            yield from ((self._log_scale.exp() * it).cpu().numpy() for it in found)

    def _loss(self, batch: Sequence[Leaders]) -> Tensor:
        found = nn.utils.rnn.pad_sequence(self._similarities(batch, _QUERY_TOKENS), True)
        table = np.zeros((3, *found.shape), np.float32)
        for number, task in enumerate(batch):
            is_edited = np.isin(range(len(task.texts)), task.edited)
            table[:, number, : len(is_edited)] = task.logits, is_edited, ~is_edited
        logits, edited, is_other = torch.from_numpy(table).to(self._device)

        def listwise(scores: Tensor) -> Tensor:
            others = torch.where(is_other > 0, scores, _ABSENT).logsumexp(dim=1, keepdim=True)
            losses = nn.functional.softplus(others - scores) * edited
            return torch.mean(losses.sum(dim=1) / edited.sum(dim=1))

        gains = self._log_scale.exp() * found
        return listwise(logits + gains) + self._plan.alone * listwise(gains)

    def _similarities(self, batch: Sequence[Leaders], longest: int) -> list[Tensor]:
        conventions, length = self._encoder.conventions, self._encoder.length
        texts, sizes = [], []
        for task in batch:
            texts += [(conventions.query_prefix + query, longest) for query in task.queries]
            texts += [(conventions.code_prefix + text, length) for text in task.texts]
            sizes += [len(task.queries), len(task.texts)]
        parts = torch.split(self._network(list(map(self._tokenized, texts))), sizes)
        return [code @ asked.mean(0) for asked, code in zip(parts[::2], parts[1::2], strict=True)]

    def _tokenized(self, cut: tuple[str, int]) -> Tokens:
        if cut not in self._tokens:
            self._tokens[cut] = np.array(self._encoder.tokens(*cut), np.int32)
        return self._tokens[cut]

"""Fits the map from log-odds to chances."""

from collections import Counter

import torch
from torch import Tensor, nn

from grepo_indexer.arrays import Bools, Floats
from grepo_model.ranking.calibration import Calibration

_PULL = 2.0  # Toward no change, which keeps the fit finite for a handful of tasks.


Tally = Counter[tuple[float, bool]]  # How often each log-odds came with an edit, and without.


def tally(log_odds: Floats, edited: Bools) -> Tally:
    """They are rounded, so that a sum of tallies does not grow with the tasks."""
    return Counter(zip(log_odds.round(2).tolist(), edited.tolist(), strict=True))


@torch.enable_grad()
def fit_calibration(seen: Tally) -> Calibration:
    """A logistic regression with one input."""
    rows = [(*key, count) for key, count in seen.items()]
    log_odds, edited, counts = torch.tensor(rows, dtype=torch.double).reshape(-1, 3).T
    fitted = torch.zeros(2, dtype=torch.double, requires_grad=True)  # log(slope), and the offset.
    optimizer = torch.optim.LBFGS([fitted], max_iter=50, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimizer.zero_grad()
        logits = fitted[0].exp() * log_odds + fitted[1]
        misfit = nn.functional.binary_cross_entropy_with_logits(
            logits, edited, counts, reduction="sum"
        )
        total: Tensor = (misfit + _PULL * fitted.square().sum()) / (counts.sum() + 1)
        torch.autograd.backward(total)
        return total

    optimizer.step(loss)  # type: ignore[no-untyped-call]
    return Calibration(round(fitted[0].exp().item(), 4), round(fitted[1].item(), 4))

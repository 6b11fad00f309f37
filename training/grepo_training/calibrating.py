"""Fits the map from log-odds to chances."""

import torch
from torch import Tensor, nn

from grepo_model.calibration import Calibration

_PULL = 2.0  # Toward no change, which keeps the fit finite for a handful of tasks.


@torch.enable_grad()
def fit_calibration(log_odds: Tensor, edited: Tensor) -> Calibration:
    """A logistic regression with one input."""
    fitted = torch.zeros(2, dtype=torch.double, requires_grad=True)  # log(slope), and the offset.
    optimizer = torch.optim.LBFGS([fitted], max_iter=50, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimizer.zero_grad()
        logits = fitted[0].exp() * log_odds + fitted[1]
        misfit = nn.functional.binary_cross_entropy_with_logits(
            logits, edited.double(), reduction="sum"
        )
        total = (misfit + _PULL * fitted.square().sum()) / (len(edited) + 1)
        torch.autograd.backward(total)
        return total

    optimizer.step(loss)  # type: ignore[no-untyped-call]
    return Calibration(round(fitted[0].exp().item(), 4), round(fitted[1].item(), 4))

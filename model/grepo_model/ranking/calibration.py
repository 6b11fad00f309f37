"""From a network's logits to the chance that the fix edits each node."""

from typing import NamedTuple

import numpy as np

from grepo_indexer.arrays import Floats

_SUREST = 0.999  # A lone candidate has the whole share, whatever the issue says.


class Calibration(NamedTuple):
    """Platt scaling. The slope is positive, so it keeps the order."""

    slope: float = 1.0
    offset: float = 0.0

    def __call__(self, log_odds: Floats) -> Floats:
        return np.asarray(np.exp(-np.logaddexp(0, -self.slope * log_odds - self.offset)))


def share_odds(logits: Floats, among: int | None = None) -> Floats:
    """The log-odds of each one's softmax share. With `among`, only so many make up the whole."""
    log_shares = np.minimum(logits - np.logaddexp.reduce(logits[:among], initial=-np.inf), 0)
    return np.asarray(log_shares - np.log1p(-_SUREST * np.exp(log_shares)))

"""The fit that the product's small tables of weights come from."""

import numpy as np

from grepo_indexer.arrays import Floats

_PENALTY = 1.0


def logistic_regression(rows: Floats, labels: Floats, counts: Floats | float = 1.0) -> Floats:
    """By Newton's method, with a small penalty on each weight. A row may count more or less."""
    weights = np.zeros(rows.shape[1])
    for _ in range(30):
        chances = 1 / (1 + np.exp(-rows @ weights))
        spread = counts * chances * (1 - chances)
        curvature = (rows.T * spread) @ rows + _PENALTY * np.eye(len(weights))
        slope = rows.T @ (counts * (chances - labels)) + _PENALTY * weights
        weights -= np.linalg.solve(curvature, slope)
    return weights

"""The functions that a fix is likely to edit too, if it edits a given one."""

import numpy as np

from grepo_model.ranking.ranked import Ranking
from grepo_model.retrieval.graph.similarity import LEAST_CLOSENESS

# The terms of the log-odds: rounded from a logistic regression on training repositories.
_RESEMBLANCE = 2.4
_CO_CHANGE = 2.0
_SAME_FILE = 0.9
_OWN_SCORE = 0.67
_BIAS = -1.65
_LIKELY = -0.85  # A chance of 30%.
_MOST = 2


def companions(ranking: Ranking, node: int) -> list[int]:
    """The likeliest first. Each resembles the function, or has changed with it before."""
    holding = [it for it in (ranking.subgraph, ranking.hinted) if it and node in it.functions]
    if not holding:
        return []
    functions, resemblance, co_change = holding[0].similarity
    row, file_of = functions.tolist().index(node), ranking.snapshot.file_of
    ranked = np.zeros(len(file_of))
    ranked[ranking.nodes] = ranking.scores
    scores = ranked[functions] + np.finfo(float).tiny
    log_odds = (
        _RESEMBLANCE * resemblance[row]
        + _CO_CHANGE * co_change[row]
        + _SAME_FILE * (file_of[functions] == file_of[node])
        + _OWN_SCORE * np.log(scores)
        + _BIAS
    )
    is_akin = np.maximum(resemblance[row], co_change[row]) >= LEAST_CLOSENESS
    likely = np.flatnonzero(is_akin & (log_odds >= _LIKELY))
    best = likely[np.argsort(-log_odds[likely], kind="stable")[:_MOST]]
    return list(map(int, functions[best]))

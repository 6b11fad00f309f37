"""What the search for commits takes from a ranking."""

from collections.abc import Sequence
from typing import NamedTuple

from grepo_indexer.history.diffs.moves import Place
from grepo_indexer.history.places import place_of
from grepo_model.ranking.ranked import Ranking

_MOST_SUSPECTS = 25
_MOST_FILES = 6


class Suspect(NamedTuple):
    node: int
    place: Place
    score: float


def suspects_of(ranking: Ranking) -> list[Suspect]:
    """Best first, however many results were asked for."""
    best = sorted(ranking.best(_MOST_SUSPECTS), key=lambda it: -it[1])
    return [Suspect(node, place_of(ranking.snapshot, node), score) for node, score in best]


def in_best_files(suspects: Sequence[Suspect]) -> list[Suspect]:
    paths = list(dict.fromkeys(suspect.place.path for suspect in suspects))[:_MOST_FILES]
    return [suspect for suspect in suspects if suspect.place.path in paths]

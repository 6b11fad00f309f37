"""The state of a training run after an epoch."""

import pickle
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor

from grepo_indexer.errors import InputError
from grepo_indexer.storage.files import replacing
from grepo_model.ranking.paper.pool import POOL_LAYOUT
from grepo_training.recipe import recipe_of

FORMAT = 1
_FILE = "checkpoint.pt"


class Checkpoint(NamedTuple):
    origin: dict[str, Any]  # The recipe, features and data. It becomes the model's metadata.
    epochs: int
    weights: dict[str, Tensor]
    optimizer: dict[str, Any]
    retriever: str  # The model file that routed the subgraphs, in base 64, or nothing.


def has_checkpoint(run: Path) -> bool:
    return (run / _FILE).exists()


def write_checkpoint(run: Path, checkpoint: Checkpoint) -> None:
    with replacing(run / _FILE) as draft, draft.open("wb") as file:
        torch.save({"format": FORMAT, **checkpoint._asdict()}, file)


def read_checkpoint(run: Path) -> Checkpoint:
    try:
        stored = torch.load(run / _FILE, "cpu", weights_only=True)
        if stored["format"] > FORMAT:
            raise InputError(f"{run} is from a newer release: upgrade grepo-localizer")
        checkpoint = Checkpoint(*(stored[name] for name in Checkpoint._fields))
    except (OSError, RuntimeError, EOFError, pickle.PickleError, LookupError, TypeError) as error:
        raise InputError(f"{run} holds no readable checkpoint: run `grepo-train fit`") from error
    origin = checkpoint.origin
    if origin["layout"] not in (POOL_LAYOUT, recipe_of(origin["recipe"]).layout):
        raise InputError(f"{run} was trained on other features: train again, in another folder")
    return checkpoint

"""A finished run as one ONNX file, which also holds what torch needs to train it further."""

import base64
import hashlib
import io
import json
import logging
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from torch import Tensor

from grepo_indexer.errors import GrepoError, InputError
from grepo_indexer.storage.files import replace_file
from grepo_model.ranking.inputs import LAYOUT, NetworkInput
from grepo_model.ranking.models.model_file import METADATA_KEY, MODEL_FORMAT, RETRIEVER_KEY, damaged
from grepo_model.ranking.network import BUNDLED_MODEL, load_network
from grepo_model.ranking.paper.pool import EVENTS, POOL_LAYOUT, PoolInput
from grepo_training.fitting.checkpoint import read_checkpoint
from grepo_training.fitting.learners import Learner, RankerLearner, learner_of
from grepo_training.recipe import Recipe, recipe_of

# The exporter folds and renames weights, so the graph's own copies cannot be loaded back.
_WEIGHTS_KEY = "grepo.weights"


@dataclass(frozen=True, slots=True)
class ExportedModel:
    recipe: Recipe
    weights: dict[str, Tensor]
    summary: dict[str, Any]  # What a model that is trained from this one records of it.


def export(run: Path, path: Path) -> None:
    checkpoint = read_checkpoint(run)
    origin = checkpoint.origin
    learner = learner_of(recipe_of(origin["recipe"]), origin["layout"] == POOL_LAYOUT)
    if checkpoint.epochs < learner.schedule.epochs:
        raise InputError(
            f"{run} stopped after epoch {checkpoint.epochs} of {learner.schedule.epochs}: "
            "run `grepo-train fit` again to finish it"
        )
    if path.resolve().parts[-2:] == BUNDLED_MODEL.parts[-2:] and saw_test_repositories(origin):
        raise InputError(
            f"{run} learned from a chronological split, so its figures would not be zero-shot: "
            "export it elsewhere than the bundled model"
        )
    learner.network.load_state_dict(checkpoint.weights)
    model = to_onnx(learner.network, _sample(learner))
    weights = io.BytesIO()
    np.savez(
        weights,
        allow_pickle=False,
        **{name: value.numpy() for name, value in checkpoint.weights.items()},
    )
    metadata = {
        METADATA_KEY: json.dumps({"format": MODEL_FORMAT, **origin, **_calibration(learner)}),
        _WEIGHTS_KEY: base64.b64encode(weights.getvalue()).decode(),
    }
    if checkpoint.retriever:
        metadata[RETRIEVER_KEY] = checkpoint.retriever
    onnx.helper.set_model_props(model, metadata)
    replace_file(path, model.SerializeToString())


def _calibration(learner: Learner) -> dict[str, dict[str, list[float]]]:
    if not isinstance(learner, RankerLearner):
        return {}
    functions, places = learner.network.calibration.tolist()
    if learner.schedule.scores_places:
        return {"calibration": {"functions": functions, "places": places}}
    return {"calibration": {"functions": functions}}


def saw_test_repositories(origin: dict[str, Any]) -> bool:
    """Whether a model, or one that it was made from, learned from a chronological split."""
    sources = (origin.get("parent"), origin.get("retriever"))
    is_own = origin["data"].get("split") == "chronological"
    return is_own or any(saw_test_repositories(source) for source in sources if source)


def read_model(path: Path) -> ExportedModel:
    metadata = load_network(path).metadata
    stored = {entry.key: entry.value for entry in onnx.load(path).metadata_props}
    if _WEIGHTS_KEY not in stored:
        raise damaged(path)
    packed = base64.b64decode(stored[_WEIGHTS_KEY])
    with np.load(io.BytesIO(packed)) as arrays:
        weights = {name: torch.from_numpy(arrays[name]) for name in arrays}
    summary = {key: metadata.get(key) for key in ("recipe", "data", "parent", "retriever")}
    summary["digest"] = hashlib.sha256(packed).hexdigest()[:16]
    return ExportedModel(recipe_of(metadata["recipe"]), weights, summary)


def _sample(learner: Learner) -> dict[str, Tensor]:
    """Only the shapes matter. Lengths differ, so that none is taken to equal another."""
    nodes, whole = torch.zeros(5, len(learner.layout["nodes"])), torch.int64
    if learner.layout == POOL_LAYOUT:
        gaps = torch.zeros(5, EVENTS, len(POOL_LAYOUT["gaps"]))
        pool = nodes, torch.zeros(5, EVENTS, dtype=whole), gaps, torch.zeros(3, dtype=whole)
        return dict(zip(PoolInput._fields, pool, strict=True))
    terms = torch.zeros(9, len(LAYOUT["terms"]))
    matches = torch.zeros(11, len(LAYOUT["matches"]), dtype=whole)
    graph = nodes, torch.zeros(7, 3, dtype=whole), terms, matches
    return dict(zip(NetworkInput._fields, graph, strict=True))


def to_onnx(network: torch.nn.Module, sample: dict[str, Tensor]) -> onnx.ModelProto:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            network.eval(),
            tuple(sample.values()),
            dynamo=True,
            opset_version=18,
            external_data=False,
            input_names=list(sample),
            output_names=["logits"],
            dynamic_shapes=tuple({0: torch.export.Dim.DYNAMIC} for _ in sample),
            verbose=False,
        )
    if program is None:
        raise GrepoError("torch exported no model: check the versions of torch and onnxscript")
    model: onnx.ModelProto = program.model_proto
    graph = model.graph
    # These hold stack traces, with the paths of the machine that trained the model.
    for part in (
        graph,
        *graph.node,
        *graph.value_info,
        *graph.input,
        *graph.output,
        *graph.initializer,
    ):
        del part.metadata_props[:]
    return model

"""Training the bundled model a little further. It needs torch."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path

from grepo_indexer.errors import InputError
from grepo_indexer.progress import Progress
from grepo_model.ranking.network import BUNDLED_MODEL
from grepo_training.fitting.export import export, read_model
from grepo_training.fitting.fit import fit
from grepo_training.fitting.prepared import prepare
from grepo_training.recipe import Recipe
from grepo_training.tasks.task import Task
from grepo_training.workers.executor import Workers

# Gentle, since commit messages have no tracebacks or snippets, and the model must not forget those.
RATE = 0.0003
EPOCHS = 3


def _gentle(recipe: Recipe) -> Recipe:
    """Weight decay would wear away whatever these tasks do not exercise."""
    return recipe.given(epochs=EPOCHS, learning_rate=RATE, weight_decay=0.0)


def tune(
    tasks: Sequence[Task],
    workers: Workers,
    folder: Path,
    progress: Progress,
    warn: Callable[[str], None],
) -> Path:
    """Returns the model's file. It goes on from what an earlier call left in `folder`."""
    parent = read_model(BUNDLED_MODEL)
    recipe = _gentle(parent.recipe)
    data, failures = prepare(tasks, workers, folder / "prepared", recipe, progress=progress)
    if failures:
        task, failure = next(iter(failures.items()))
        example = f"{task.instance_id}: {failure.reason}"
        if not data.entries:
            raise InputError(f"none of the older fixes can be read, such as {example}")
        warn(f"Older fixes left out: {len(failures)}, such as {example}")
    if not any(data.names(entry)[1] for entry in data.entries):
        raise InputError("none of the older fixes edits a function: there is nothing to learn")
    origin = json.dumps([data.summary(), asdict(recipe), parent.summary])
    run = folder / f"run-{hashlib.sha256(origin.encode()).hexdigest()[:16]}"
    model = run / "model.onnx"
    if not model.exists():
        fit(data, recipe, run, parent=parent, progress=progress, warn=warn)
        export(run, model)
    return model

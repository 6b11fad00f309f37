"""The network that ranks the functions of one failure, from its run's graph."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from grepo_indexer.arrays import Floats
from grepo_indexer.errors import GrepoError, InputError
from grepo_model.ranking.calibration import Calibration
from grepo_model.ranking.failures.inputs import RUN_EDGE_TYPES, RunInput
from grepo_model.ranking.models.model_file import ModelFile

BUNDLED_RUN_MODEL = Path(__file__).parents[2] / "bundled-runs.onnx"


class RunNetwork:
    def __init__(self, file: ModelFile, name: object) -> None:
        self._file, self._name, self.metadata = file, name, file.metadata
        if self.metadata.get("run_edge_types") != list(RUN_EDGE_TYPES):
            raise InputError(f"{name} is no model of runs: make one with `grepo-train fit-runs`")
        self.chances = Calibration(*map(float, self.metadata["calibration"]))

    def logits(self, given: RunInput) -> Floats:
        names = self.metadata["run_columns"]
        if not given.columns.keys() >= set(names):
            raise InputError(f"the model {self._name} expects other features: train it again")
        nodes = np.column_stack([given.columns[name] for name in names])
        return self._file.run({"nodes": nodes, "edges": given.edges, "groups": given.groups})


@lru_cache(maxsize=4)
def load_run_network(path: Path | None = None) -> RunNetwork:
    try:
        return RunNetwork(ModelFile((path or BUNDLED_RUN_MODEL).read_bytes(), path), path)
    except (OSError, InputError) as error:
        if path is None:
            raise GrepoError(
                "the bundled model of runs is missing or damaged: reinstall grepo-localizer"
            ) from error
        if isinstance(error, OSError):
            raise InputError(f"cannot read the model {path} ({error.strerror})") from error
        raise

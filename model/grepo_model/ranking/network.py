"""The trained networks, ready to run."""

import base64
from functools import lru_cache
from pathlib import Path

import numpy as np

from grepo_indexer.arrays import Floats
from grepo_indexer.errors import GrepoError, InputError
from grepo_model.extras.devices import NoGpuError
from grepo_model.ranking.calibration import Calibration
from grepo_model.ranking.inputs import LAYOUT, NetworkInput
from grepo_model.ranking.layouts import Layout, can_serve, kept_rows, narrowed
from grepo_model.ranking.model_file import RETRIEVER_KEY, ModelFile, damaged
from grepo_model.ranking.paper.inputs import Extraction
from grepo_model.ranking.paper.pool import POOL_LAYOUT, PoolInput

BUNDLED_MODEL = Path(__file__).parents[1] / "bundled.onnx"


class Retriever:
    """Scores what has changed together with the anchors."""

    def __init__(self, content: bytes, name: object) -> None:
        self._file = ModelFile(content, name)
        self.metadata = self._file.metadata
        if self.metadata.get("layout") != POOL_LAYOUT:
            raise InputError(
                f"{name} is no retriever: train one on what `grepo-train prepare --pools` makes"
            )

    def __call__(self, pool: PoolInput) -> Floats:
        return self._file.run(pool.by_name())


class Network:
    def __init__(self, content: bytes, name: object, gpu: bool = False) -> None:
        self._file = ModelFile(content, name, gpu)
        self.metadata = self._file.metadata
        if self.metadata.get("layout") == POOL_LAYOUT:
            raise InputError(f"{name} is a retriever: give it to `grepo-train prepare --retriever`")
        if not can_serve(self.metadata.get("layout")):
            raise InputError(f"the model {name} expects other features: train it again")
        self.layout: Layout = self.metadata["layout"]
        self.unread = frozenset(LAYOUT["nodes"]).difference(self.layout["nodes"])
        self.longest_path = bool(self.metadata.get("longest_path"))
        self.paper: tuple[Extraction, Retriever] | None = None  # If it reads the paper's input.
        try:
            self.budget, self.window = int(self.metadata["budget"]), int(self.metadata["window"])
            scaling = self.metadata["calibration"]
            self.chances = Calibration(*map(float, scaling["functions"]))
            # Only if it has learned to score classes and modules beside them.
            self.place_chances = (
                Calibration(*map(float, scaling["places"])) if "places" in scaling else None
            )
            if "origins" in self.layout:
                retriever = Retriever(base64.b64decode(self._file.stored[RETRIEVER_KEY]), name)
                self.paper = Extraction(**self.metadata["extraction"]), retriever
        except (KeyError, TypeError, ValueError) as error:
            raise damaged(name) from error

    def logits(self, network_input: NetworkInput) -> Floats:
        """One for each node. It is minus infinity for a node that this model is not shown."""
        logits = np.full(len(network_input.nodes), -np.inf)
        if len(rows := kept_rows(network_input, self.layout)):
            logits[rows] = self._file.run(narrowed(network_input, self.layout).by_name())
        return logits


def load_network(path: Path | None = None, device: str = "auto") -> Network:
    """The bundled model, or another. It is read again only when the file has changed.

    It runs in less time than CUDA takes to start, so `auto` leaves it on the CPU.
    """
    if path is None:
        try:
            return load_network(BUNDLED_MODEL, device)
        except NoGpuError:
            raise
        except InputError as error:
            raise GrepoError(
                "the bundled model is missing or damaged: reinstall grepo-localizer"
            ) from error
    try:
        status = path.stat()
        return _load(path.resolve(), status.st_mtime_ns, status.st_size, device == "cuda")
    except OSError as error:
        raise InputError(
            f"cannot read the model {path} ({error.strerror}): check the path"
        ) from error


@lru_cache(maxsize=4)
def _load(path: Path, modified: int, size: int, gpu: bool) -> Network:
    return Network(path.read_bytes(), path, gpu)

"""An ONNX file of ours: a network, and the metadata that says what it expects."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grepo_indexer.arrays import Floats
from grepo_indexer.errors import InputError
from grepo_model.extras.devices import NoGpuError, has_onnx_gpu, open_session

MODEL_FORMAT = 1
METADATA_KEY = "grepo"
RETRIEVER_KEY = "grepo.retriever"  # A whole model file, in base 64.


class ModelFile:
    """With `gpu` it runs there if onnxruntime can, since that may be meant for a GGUF model."""

    def __init__(self, content: bytes, name: object, gpu: bool = False) -> None:
        try:
            self._session = open_session(content, gpu=gpu and has_onnx_gpu())
            self.stored: dict[str, str] = self._session.get_modelmeta().custom_metadata_map
            self.metadata: dict[str, Any] = json.loads(self.stored[METADATA_KEY])
            found = int(self.metadata["format"])
        except (ImportError, NoGpuError):
            raise
        except Exception as error:  # onnxruntime's errors share no narrower base.
            raise damaged(name) from error
        if found > MODEL_FORMAT:
            raise InputError(f"the model {name} has format {found}: upgrade grepo-localizer")
        self._inputs = [each.name for each in self._session.get_inputs()]

    def run(self, inputs: Mapping[str, NDArray[Any]]) -> Floats:
        """A score for each node."""
        read = {name: inputs[name] for name in self._inputs}
        return np.asarray(self._session.run(None, read)[0], np.float64)


def damaged(name: object) -> InputError:
    return InputError(
        f"{name} is not a GREPO model, or is damaged: make one with `grepo-train export`"
    )

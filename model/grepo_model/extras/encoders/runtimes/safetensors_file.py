"""Reading weights in the format safetensors: a length, a table in JSON, and the bytes."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

_TYPES = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}  # NumPy has no bfloat16, so its bits.


def read_tensors(path: Path) -> dict[str, NDArray[Any]]:
    """As they are stored, and mapped, so that only what is used is read."""
    data = np.asarray(np.memmap(path, mode="r"))
    start = 8 + int.from_bytes(data[:8].tobytes(), "little")
    table = json.loads(data[8:start].tobytes())
    return {
        name: data[start:][slice(*it["data_offsets"])]
        .view(_TYPES[it["dtype"]])
        .reshape(it["shape"])
        for name, it in table.items()
        if it.get("dtype") in _TYPES
    }


def as_floats(tensor: NDArray[Any]) -> NDArray[np.float32]:
    if tensor.dtype.kind == "u":  # A bfloat16 is the upper half of a float32.
        return (tensor.astype(np.uint32) << 16).view(np.float32)
    return tensor.astype(np.float32)

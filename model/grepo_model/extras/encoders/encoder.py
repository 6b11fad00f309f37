"""What every kind of encoder offers."""

import hashlib
import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import astuple
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from grepo_indexer.errors import InputError
from grepo_model.extras.encoders.conventions import Conventions
from grepo_model.extras.hub import damaged, fingerprint

Vectors = NDArray[np.float32]


class Encoder(ABC):
    """Gives a vector of length 1 for each text. Threads may share one."""

    def __init__(self, files: Sequence[Path], conventions: Conventions, length: int) -> None:
        self.path, self.conventions = files[0], conventions
        self.length = min(length, conventions.length)  # The tokens read of each function.
        self.step = 32  # How many functions to give it at once.
        self.scale: float | None = None  # If it is tuned: logits for each unit of similarity.
        *usual, further = astuple(conventions)
        parts = [[fingerprint(file, "encoder") for file in files], usual, length, *further]
        self.identity = hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]

    def embed_code(self, texts: Sequence[str], *, bulk: bool = False) -> Vectors:
        """`bulk` says that there are so many to come that a GPU repays its start."""
        return self._normalized(self.conventions.code_prefix, texts, self.length, bulk)

    def embed_queries(self, texts: Sequence[str]) -> Vectors:
        conventions = self.conventions
        return self._normalized(conventions.query_prefix, texts, conventions.length, False)

    def _normalized(self, prefix: str, texts: Sequence[str], length: int, bulk: bool) -> Vectors:
        plain = [(prefix + text).encode(errors="replace").decode() for text in texts]
        vectors = self._embed(plain, length, bulk).astype(np.float32)
        if vectors.ndim != 2 or not np.isfinite(vectors).all():
            raise damaged("encoder", self.path, "gives no usable vectors")
        norms = np.linalg.norm(vectors, axis=1, keepdims=True)
        return np.asarray(vectors / np.maximum(norms, 1e-12), np.float32)

    def _leaves_out(self, modules: Sequence[str]) -> InputError:
        return InputError(
            f"the encoder {self.path} leaves out {' and '.join(modules)}, which its modules.json "
            "lists: export it with `optimum-cli export onnx --library-name sentence_transformers`, "
            "or choose another"
        )

    @abstractmethod
    def _embed(self, texts: Sequence[str], length: int, bulk: bool) -> Vectors:
        """Each text cut to `length` tokens."""


def pooled(states: Vectors, pooling: str | None) -> Vectors:
    """One vector of a text's tokens, which have no padding among them."""
    if pooling in ("cls", "last"):
        return np.asarray(states[0 if pooling == "cls" else -1])
    return np.asarray(states.max(axis=0) if pooling == "max" else states.mean(axis=0))

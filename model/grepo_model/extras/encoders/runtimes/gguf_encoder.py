"""An encoder that llama.cpp runs."""

import threading
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from grepo_model.extras.encoders.conventions import Conventions
from grepo_model.extras.encoders.encoder import Encoder, Vectors, pooled
from grepo_model.extras.gguf_file import llama_library, open_llama
from grepo_model.extras.hub import damaged

_SPARE_TOKENS = 8  # Text that was cut between two tokens may not split the same way again.


class GgufEncoder(Encoder):
    def __init__(
        self, parts: Sequence[Path], conventions: Conventions, length: int, device: str
    ) -> None:
        super().__init__(parts, conventions, length)
        self._parts, self._device, self._turn = parts, device, threading.Lock()
        self.step = 4  # Such a model may take a second for each.

    def _embed(self, texts: Sequence[str], length: int, bulk: bool) -> Vectors:
        with self._turn:
            llama = self._llama
            length = min(length, self._trained_length(llama) - _SPARE_TOKENS)
            try:
                found = [np.array(llama.embed(_cut(llama, text, length))) for text in texts]
            except (RuntimeError, ValueError) as error:
                raise damaged("encoder", self.path, "gives no embeddings") from error
        pooling = self.conventions.pooling
        return np.stack([pooled(one, pooling) if one.ndim > 1 else one for one in found])

    def _trained_length(self, llama: Any) -> int:
        key = f"{llama.metadata.get('general.architecture')}.context_length"
        return int(llama.metadata.get(key, self.conventions.length))

    @cached_property
    def _llama(self) -> Any:
        library, size = llama_library(), self.conventions.length + _SPARE_TOKENS
        name = {None: "UNSPECIFIED", "max": "NONE"}.get(
            pooling := self.conventions.pooling, pooling
        )
        llama = open_llama(
            self._parts,
            "encoder",
            self._device,
            embedding=True,
            pooling_type=getattr(library, f"LLAMA_POOLING_TYPE_{str(name).upper()}"),
            n_ctx=size,
            n_batch=size,
            n_ubatch=size,
        )
        has_dense = any(key.endswith(".dense_2_feat_in") for key in llama.metadata)
        if lacking := [it for it in self.conventions.further if not (it == "Dense" and has_dense)]:
            raise self._leaves_out(lacking)
        return llama


def _cut(llama: Any, text: str, length: int) -> str:
    """Its own cut would drop the closing token, which is the one that some models pool by."""
    while (count := len(llama.tokenize(text.encode()))) > length:
        text = text[: len(text) * length // count]
    return text

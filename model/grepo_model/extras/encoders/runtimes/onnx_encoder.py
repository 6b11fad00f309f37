"""An encoder that onnxruntime runs."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer, Truncation

from grepo_indexer.errors import InputError
from grepo_indexer.workers import cores
from grepo_model.extras.devices import NoGpuError, has_onnx_gpu, open_session
from grepo_model.extras.encoders.conventions import Conventions
from grepo_model.extras.encoders.encoder import Encoder, Vectors, pooled
from grepo_model.extras.encoders.runtimes import modernbert
from grepo_model.extras.encoders.runtimes.tuning import tuning_for
from grepo_model.extras.hub import damaged

_INPUTS = ("input_ids", "attention_mask", "token_type_ids", "position_ids")
_WHOLE = "sentence_embedding"  # The output of an export that holds all of a model's modules.
_OUTPUTS = (_WHOLE, "last_hidden_state", "token_embeddings")
_TYPES = {"tensor(int64)": np.int64, "tensor(int32)": np.int32}
_GPU_BATCH = 64
_MOST_THREADS = 8


class OnnxEncoder(Encoder):
    _FAULT = "is no ONNX model, or is damaged"

    def __init__(
        self, path: Path, tokenizer: Path, conventions: Conventions, length: int, device: str
    ) -> None:
        weights = [path, *sorted(path.parent.glob(f"{path.name}?data*"))]
        super().__init__([*weights, tokenizer], conventions, length)
        self._tokenizer_path, self._device = tokenizer, device
        self._threads = min(cores(), _MOST_THREADS)
        self.step = 32 * self._threads

    def tokens(self, text: str, length: int) -> list[int]:
        # "[SEP]" in a text is those five characters, and no separator.
        encode = partial(self._tokenizer.encode, encode_special_tokens=True, padding=None)
        plain = text.encode(errors="replace").decode()
        return encode(plain, truncation=Truncation(length)).ids or [0]

    def _embed(self, texts: Sequence[str], length: int, bulk: bool) -> Vectors:
        tokens = [self.tokens(text, length) for text in texts]
        wants_gpu = self._device == "cuda" or (bulk and self._device == "auto")
        if wants_gpu and (session := self._gpu_session) is not None:
            return self._in_batches(session, tokens)
        # Alone, a text needs no padding; and an int8 model, which scales by a whole batch, gives
        # it the same vector whatever else there is to embed.
        run = partial(self._run, self._cpu_session)
        with ThreadPoolExecutor(self._threads) as threads:
            return np.concatenate(list(threads.map(run, ([ids] for ids in tokens))))

    def _in_batches(self, session: Any, tokens: list[list[int]]) -> Vectors:
        order = np.argsort([len(ids) for ids in tokens], kind="stable")
        batches = (order[start : start + _GPU_BATCH] for start in range(0, len(order), _GPU_BATCH))
        vectors = [self._run(session, [tokens[row] for row in batch]) for batch in batches]
        return np.asarray(np.concatenate(vectors)[np.argsort(order)])

    def _run(self, session: Any, tokens: list[list[int]]) -> Vectors:
        lengths = np.array([len(ids) for ids in tokens])
        mask = np.arange(lengths.max()) < lengths[:, None]
        ids = np.zeros(mask.shape, np.int64)
        ids[mask] = np.concatenate(tokens)
        given = dict(zip(_INPUTS, (ids, mask, ids * 0, mask.cumsum(axis=1) - 1), strict=True))
        feed = {it.name: given[it.name].astype(_TYPES[it.type]) for it in session.get_inputs()}
        names = [output.name for output in session.get_outputs()]
        try:
            (states,) = session.run([next((n for n in _OUTPUTS if n in names), names[0])], feed)
        except Exception as error:  # onnxruntime's errors share no narrower base.
            raise damaged("encoder", self.path, "fails on its tokenizer's output") from error
        if states.ndim != 3:  # It pools by itself.
            return np.asarray(states)
        rows = zip(states, lengths, strict=True)
        return np.stack([pooled(row[:length], self.conventions.pooling) for row, length in rows])

    @cached_property
    def _tokenizer(self) -> Any:
        try:
            return Tokenizer.from_file(self._tokenizer_path).compile()
        except (OSError, ValueError) as error:
            raise damaged("encoder's file", self._tokenizer_path, "is no tokenizer") from error

    @cached_property
    def _cpu_session(self) -> Any:
        return self._open(gpu=False)

    @cached_property
    def _gpu_session(self) -> Any:
        if self._device == "cuda":
            return self._open(gpu=True)
        try:
            return self._open(gpu=True) if has_onnx_gpu() else None
        except InputError:
            return None

    def _model(self) -> bytes | str:
        return str(self.path)

    def _open(self, *, gpu: bool) -> Any:
        try:
            session = open_session(self._model(), gpu=gpu)
        except NoGpuError:
            raise
        except Exception as error:
            raise damaged("encoder", self.path, self._FAULT) from error
        for given in session.get_inputs():
            if given.name not in _INPUTS or given.type not in _TYPES:
                raise InputError(
                    f"the encoder {self.path} asks for the input {given.name}: "
                    "choose an export for feature extraction, or the model as GGUF"
                )
        is_whole = any(output.name == _WHOLE for output in session.get_outputs())
        if self.conventions.further and not is_whole:
            raise self._leaves_out(self.conventions.further)
        return session


class SafetensorsEncoder(OnnxEncoder):
    """A ModernBERT, from the weights that its makers publish."""

    _FAULT = "is damaged, or does not fit its config.json"

    def __init__(
        self,
        path: Path,
        tokenizer: Path,
        conventions: Conventions,
        length: int,
        device: str,
        tuned: bool,
    ) -> None:
        super().__init__(path, tokenizer, conventions, length, device)
        self._int8 = prefers_int8(device)
        self.identity += "-int8" * self._int8
        self._tuning = tuning_for(path) if tuned else None
        if self._tuning:
            self.scale = self._tuning.scale
            self.identity += f"-{self._tuning.digest()}"

    def _model(self) -> bytes:
        return modernbert.as_onnx(self.path, self.conventions.length, self._tuning, int8=self._int8)


def prefers_int8(device: str) -> bool:
    """It is the faster on a CPU, and the slower on a GPU."""
    return device == "cpu" or not has_onnx_gpu()

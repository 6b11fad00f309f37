"""A GGUF model in this process."""

import math
import threading
import time
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from grepo_model.extras.gguf_file import find_gguf, llama_library, open_llama
from grepo_model.extras.hub import fingerprint, stamp
from grepo_model.extras.llm.backends.backend import CutOff, Schema, Unanswered, late
from grepo_model.settings.values import Settings

_REPEAT_PENALTY = 1.1  # Greedy decoding loops without one.


class LocalLlm:
    """Threads may share one. It is loaded when an answer is first missing from the cache."""

    repeats_itself = True

    def __init__(self, parts: tuple[Path, ...], context: int, device: str) -> None:
        self.identity = " ".join(fingerprint(part, "LLM") for part in parts)
        self._parts, self._context, self._device = parts, context, device
        self._turn, self._until = threading.RLock(), math.inf

    def load(self) -> None:
        with self._turn:
            _ = self._llama

    def count(self, text: str) -> int:
        with self._turn:
            return len(self._llama.tokenize(text.encode(), add_bos=False))

    def context(self) -> int:
        with self._turn:
            metadata = self._llama.metadata
        trained = metadata.get(f"{metadata.get('general.architecture')}.context_length")
        return min(self._context, int(trained or self._context))

    def complete(self, system: str, prompt: str, schema: Schema, tokens: int, until: float) -> str:
        with self._turn:
            llama, self._until = self._llama, until
            try:
                # In one message, since some models' templates refuse a system's.
                chunks = llama.create_chat_completion(
                    [{"role": "user", "content": self._plain(f"{system}\n\n{prompt}")}],
                    response_format={"type": "json_object", "schema": schema},
                    temperature=0.0,
                    repeat_penalty=_REPEAT_PENALTY,
                    max_tokens=tokens,
                    stream=True,
                )
                pieces = []
                for chunk in chunks:
                    if time.monotonic() > until:
                        raise late()
                    pieces.append(chunk["choices"][0]["delta"].get("content") or "")
                    if chunk["choices"][0]["finish_reason"] == "length":
                        raise CutOff
            except (RuntimeError, ValueError) as error:
                llama.reset()
                if time.monotonic() > until:
                    raise late() from error
                raise Unanswered(f"failed ({error!s:.100}; is it a chat model?)") from error
        return "".join(pieces)

    def _plain(self, text: str) -> str:
        """Without what would be read as the model's control tokens."""
        llama, data, before = self._llama, text.encode(), b""
        while len(data) < len(before) or not before:
            tokens = llama.tokenize(data, add_bos=False, special=True)
            if tokens == llama.tokenize(data, add_bos=False, special=False):
                break
            before, data = data, llama.detokenize(tokens).strip()
        return data.decode(errors="replace")

    @cached_property
    def _llama(self) -> Any:
        library = llama_library()
        llama = open_llama(self._parts, "LLM", self._device, n_ctx=self._context)
        # Reading a long prompt yields no token at which to stop, so llama.cpp has to ask.
        self._is_late = library.ggml_abort_callback(lambda _: time.monotonic() > self._until)
        library.llama_set_abort_callback(llama.ctx, self._is_late, None)
        return llama


def load_local(settings: Settings) -> LocalLlm:
    parts = find_gguf(str(settings.llm), "LLM", download=False)
    return _load(parts, settings.llm_context, settings.device, stamp(parts))


@lru_cache(maxsize=1)
def _load(parts: tuple[Path, ...], context: int, device: str, stamp: object) -> LocalLlm:
    return LocalLlm(parts, context, device)

"""An OpenAI-compatible server, such as OpenAI's own, Ollama, vLLM or llama.cpp's."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from grepo_indexer.escapes import printable
from grepo_model.extras.llm.backends.backend import CutOff, Refused, Schema, Unanswered, Unreachable
from grepo_model.extras.llm.backends.dialect import Dialect
from grepo_model.settings.values import Settings

if TYPE_CHECKING:
    from grepo_model.extras.llm.backends.openai_client import Client

_BYTES_PER_TOKEN = 2.5  # Its tokenizer is unknown. Code takes about 3, and prose 4.
_BAD_REQUEST = (400, 422)


class _Reply(NamedTuple):
    text: str
    is_cut: bool
    has_thought: bool


class Endpoint:
    repeats_itself = False

    def __init__(self, settings: Settings) -> None:
        self._url, self._model, self._key = str(settings.llm_url), settings.llm, settings.llm_key
        self._context, self._dialect = settings.llm_context, Dialect()
        self.identity = f"{self._url} {self._model}"

    def count(self, text: str) -> int:
        return int(len(text.encode()) / _BYTES_PER_TOKEN) + 1

    def load(self) -> None:
        _ = self._client

    def context(self) -> int:
        return self._context

    def complete(self, system: str, prompt: str, schema: Schema, tokens: int, until: float) -> str:
        if self._model is None:
            if len(models := self._models(until)) != 1:
                raise self._choose_among(models)
            self._model = models[0]
        request = {
            "model": self._model,
            "messages": [
                {"role": "system", "content": system},
                # A server would read `<|im_end|>` as the end of the message.
                {"role": "user", "content": prompt.replace("<|", "< |")},
            ],
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "answer", "schema": schema},
            },
        }
        reply = self._ask(request, tokens, until)
        if reply.is_cut and reply.has_thought and (roomier := self._dialect.after_thinking()):
            self._dialect = roomier
            reply = self._ask(request, tokens, until)
        if reply.is_cut and not reply.text:
            raise Unreachable("spent its tokens on thinking (choose a model that thinks less)")
        if reply.is_cut:
            raise CutOff
        if not reply.text:
            raise Unanswered("gave an empty answer (is it a chat model?)")
        return reply.text

    def _ask(self, request: dict[str, Any], tokens: int, until: float) -> _Reply:
        while True:
            try:
                return self._read(self._client.chat(request | self._dialect.options(tokens), until))
            except Refused as error:
                if error.status == 404 and self._model not in (models := self._models(until)):
                    raise self._choose_among(models) from error
                other = self._dialect.after_refusal(error.said)
                if error.status not in _BAD_REQUEST or other is None:
                    raise
                self._dialect = other

    def _read(self, reply: Any) -> _Reply:
        quoted = self._client.quoted
        if failure := getattr(reply, "error", None):  # From a gateway that has sent its 200.
            raise Unreachable(f"at {self._url} failed{quoted(failure)} (check the server's log)")
        try:
            message, ending = reply.choices[0].message, reply.choices[0].finish_reason
            text, refusal = (message.content or "").strip(), message.refusal
        except (AttributeError, LookupError, TypeError) as error:
            raise self._client.foreign() from error
        if refusal or ending == "content_filter":
            raise Unanswered(f"declined to answer{quoted(refusal)} (another model may not)")
        if text.startswith("<think>"):  # Its server has not set the thoughts apart.
            text = text.partition("</think>")[2].strip()
            return _Reply(text, ending == "length", True)
        thoughts = (getattr(message, name, None) for name in ("reasoning", "reasoning_content"))
        return _Reply(text, ending == "length", not text or any(thoughts))

    def _models(self, until: float) -> list[str]:
        try:
            # Ollama with no model gives `"data": null`.
            return [str(model.id) for model in self._client.models(until).data or ()]
        except (AttributeError, TypeError) as error:
            raise self._client.foreign() from error

    def _choose_among(self, models: list[str]) -> Unreachable:
        if not models:
            return Unreachable(f"at {self._url} has no models (load one there)")
        names = printable(", ".join(models)[:200])
        return Unreachable(f"at {self._url} has the models {names} (set llm to one)")

    @cached_property
    def _client(self) -> Client:
        from grepo_model.extras.llm.backends.openai_client import Client

        return Client(self._url, self._key)

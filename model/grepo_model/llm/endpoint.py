"""An OpenAI-compatible server, such as Ollama, vLLM or llama.cpp's."""

import json
import time
from typing import Any
from urllib.parse import urlsplit

import httpx2

from grepo_model.llm.backend import Schema, Unanswered, Unreachable, late
from grepo_model.settings.values import Settings

_BYTES_PER_TOKEN = 2.5  # Its tokenizer is unknown. Code takes about 3, and prose 4.
_LONGEST_REPLY = 1 << 20
_REMEDIES = {
    400: "check llm, and that llm-context is not above the server's",
    401: "check llm-key",
    403: "check llm-key",
    404: "check llm and llm-url",
}


class Endpoint:
    repeats_itself = False

    def __init__(self, settings: Settings) -> None:
        self._url, self._model, self._key = str(settings.llm_url), settings.llm, settings.llm_key
        self._context = settings.llm_context
        self.identity = f"{self._url} {self._model}"

    def count(self, text: str) -> int:
        return int(len(text.encode()) / _BYTES_PER_TOKEN) + 1

    def context(self) -> int:
        return self._context

    def models(self, until: float) -> list[str]:
        try:
            return [str(model["id"]) for model in self._call("models", None, until)["data"]]
        except (LookupError, TypeError) as error:
            raise self._foreign() from error

    def complete(self, system: str, prompt: str, schema: Schema, tokens: int, until: float) -> str:
        if self._model is None:
            if len(models := self.models(until)) != 1:
                raise Unreachable(f"at {self._url} has {len(models)} models (set llm to one)")
            self._model = models[0]
        body = {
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
            "temperature": 0,
            "seed": 0,
            "max_tokens": tokens,
        }
        reply = self._call("chat/completions", body, until)
        try:
            return str(reply["choices"][0]["message"]["content"])
        except (LookupError, TypeError) as error:
            raise self._foreign() from error

    def _call(self, path: str, body: object, until: float) -> Any:
        """It follows no redirect and sends nothing local to a proxy, so the key goes only here."""
        is_local = urlsplit(self._url).hostname in ("localhost", "127.0.0.1", "::1")
        data = b""
        try:
            with httpx2.stream(
                "POST" if body else "GET",
                f"{self._url}/{path}",
                json=body,
                headers={"Authorization": f"Bearer {self._key}"} if self._key else {},
                timeout=max(until - time.monotonic(), 0.001),
                follow_redirects=False,
                trust_env=not is_local,
            ) as response:
                if (status := response.status_code) != 200:
                    remedy = _REMEDIES.get(status, "check llm-url and the server's log")
                    raise Unreachable(f"at {self._url} answered HTTP {status} ({remedy})")
                for chunk in response.iter_bytes():
                    if time.monotonic() > until:
                        raise late()
                    if len(data := data + chunk) > _LONGEST_REPLY:
                        raise self._foreign()
            return json.loads(data)
        except httpx2.TimeoutException as error:
            raise late() from error
        except (httpx2.HTTPError, httpx2.InvalidURL, OSError) as error:
            raise Unreachable(
                f"at {self._url} cannot be reached (start its server, or check llm-url)"
            ) from error
        except (ValueError, RecursionError) as error:
            raise self._foreign() from error

    def _foreign(self) -> Unanswered:
        return Unreachable(f"at {self._url} does not speak OpenAI's protocol (check llm-url)")

"""Requests through OpenAI's client, which takes about a second to import."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from email.utils import parsedate_to_datetime
from functools import partial
from time import monotonic, sleep, time
from typing import Any
from urllib.parse import urlsplit

import httpx2
import openai

from grepo_indexer.escapes import printable
from grepo_model.extras.llm.backends.backend import Refused, Unreachable, late

_LONGEST_REPLY = 1 << 20
_LONGEST_QUOTE = 240
_MOST_WAITS = 3
_REMEDIES = {
    400: "check llm, and that llm-context is not above the server's",
    401: "check llm-key",
    403: "check llm-key",
    404: "check llm and llm-url",
    429: "check the key's quota, or try again later",
}


class _TooLongError(httpx2.ReadError):
    pass


class Client:
    """Its methods end by the time `until`, and give the reply unchecked."""

    def __init__(self, url: str, key: str | None) -> None:
        self._url, self._key = url, key

    def models(self, until: float) -> Any:
        return self._patiently(lambda client: client.models.list(), until)

    def chat(self, request: dict[str, Any], until: float) -> Any:
        return self._patiently(lambda client: client.chat.completions.create(**request), until)

    def quoted(self, said: object) -> str:
        """A server's own words, to follow ours. It may repeat the key."""
        if isinstance(said, dict):
            said = said.get("message") or said.get("detail") or said
        text = str(said or "")
        if self._key:
            text = text.replace(self._key, "(llm-key)")
        text = printable(" ".join(text.split())[:_LONGEST_QUOTE])
        return text and f": {text}"

    def foreign(self) -> Unreachable:
        return Unreachable(f"at {self._url} does not speak OpenAI's protocol (check llm-url)")

    def _patiently(self, call: Callable[[openai.OpenAI], Any], until: float) -> Any:
        """The client's own retries would wait past `until`."""
        waits = 0
        while True:
            try:
                return self._once(call, until)
            except openai.APIStatusError as error:
                status, seconds = error.status_code, _seconds_asked(error.response)
                if seconds is None or monotonic() + seconds >= until or waits == _MOST_WAITS:
                    remedy = _REMEDIES.get(status, "check llm-url and the server's log")
                    if seconds:
                        remedy = f"try again in {seconds:.0f} s"
                    said = self.quoted(error.body)
                    why = f"at {self._url} answered HTTP {status}{said} ({remedy})"
                    raise Refused(why, status, str(error.body)) from error
            sleep(seconds)
            waits += 1

    def _once(self, call: Callable[[openai.OpenAI], Any], until: float) -> Any:
        """It follows no redirect and sends nothing local to a proxy, so the key goes only here."""
        is_local = urlsplit(self._url).hostname in ("localhost", "127.0.0.1", "::1")
        try:
            http = httpx2.Client(
                follow_redirects=False,
                trust_env=not is_local,
                event_hooks={"request": [self._set_headers], "response": [partial(_limit, until)]},
            )
        except (OSError, ImportError, ValueError, httpx2.InvalidURL) as error:
            raise Unreachable(
                f"at {self._url} cannot be reached (check SSL_CERT_FILE and the proxy's variables)"
            ) from error
        try:
            with http:
                client = openai.OpenAI(
                    base_url=self._url,
                    api_key="unused",
                    http_client=http,
                    timeout=max(until - monotonic(), 0.001),
                    max_retries=0,
                )
                return call(client)
        except openai.APITimeoutError as error:
            raise late() from error
        except (openai.APIConnectionError, httpx2.InvalidURL) as error:
            if isinstance(error.__cause__, _TooLongError):
                raise self.foreign() from error
            raise Unreachable(
                f"at {self._url} cannot be reached (start its server, or check llm-url)"
            ) from error
        except (
            openai.APIResponseValidationError,
            AttributeError,
            RecursionError,
            ValueError,
        ) as error:
            raise self.foreign() from error

    def _set_headers(self, request: httpx2.Request) -> None:
        """All anew: the client adds what OPENAI_* variables hold, whichever server it asks."""
        headers = {"Accept": "application/json", "User-Agent": "grepo"}
        if request.content:
            headers["Content-Type"] = "application/json"
        if self._key:
            headers["Authorization"] = f"Bearer {self._key}"
        plain = httpx2.Request(
            request.method, request.url, headers=headers, content=request.content
        )
        request.headers = plain.headers


class _Limited(httpx2.SyncByteStream):
    """A time-out limits each read, and not a reply that trickles in."""

    def __init__(self, stream: httpx2.SyncByteStream, until: float) -> None:
        self._stream, self._until = stream, until

    def __iter__(self) -> Iterator[bytes]:
        size = 0
        for chunk in self._stream:
            if monotonic() > self._until:
                raise httpx2.ReadTimeout("timed out")
            if (size := size + len(chunk)) > _LONGEST_REPLY:
                raise _TooLongError("too long")
            yield chunk

    def close(self) -> None:
        self._stream.close()


def _limit(until: float, response: httpx2.Response) -> None:
    assert isinstance(response.stream, httpx2.SyncByteStream)
    response.stream = _Limited(response.stream, until)


def _seconds_asked(response: httpx2.Response) -> float | None:
    """`Retry-After` is a number of seconds, or a date."""
    after = response.headers.get("retry-after", "")
    with suppress(ValueError):
        return max(0.0, float(after))
    with suppress(ValueError, OverflowError):
        return max(0.0, parsedate_to_datetime(after).timestamp() - time())
    return None

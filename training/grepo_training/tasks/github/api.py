"""GitHub's REST API, asked one request at a time and as patiently as its documentation says."""

from collections.abc import Callable, Iterator
from email.utils import parsedate_to_datetime
from time import sleep, time
from typing import Any

import httpx2 as httpx

from grepo_indexer.errors import GrepoError, InputError
from grepo_indexer.git.github_hosts import THIS_MACHINE, Host, actions_host

_TIMEOUT_SECONDS = 30.0
_RETRIES = 6
_MOST_REDIRECTS = 3
_SECONDARY_WAIT = 60  # Seconds, where GitHub names no time.
_GONE = (404, 410, 422, 451)  # Unknown, deleted, too large to compute, blocked.
_RESUME = "run this again to resume"


class GoneError(GrepoError):
    """GitHub does not have this, and asking again will not help."""


class ServerError(GrepoError):
    """GitHub kept failing on one request."""


class GitHub:
    """Its variables mean what they do for `grepo localize URL`, but GH_HOST chooses no host."""

    def __init__(self, note: Callable[[str], None]) -> None:
        self._note = note
        self._host = host = actions_host()
        self.host, self._root = host.name, _root(host)
        self._variable, token = host.token or ("", "")
        is_plain = self._root.scheme == "http"
        headers = {
            "Accept": "application/vnd.github+json",
            "User-Agent": "grepo-train",
            "X-GitHub-Api-Version": "2022-11-28",
        }
        if token:
            headers["Authorization"] = f"Bearer {token}"
        else:
            note("With no token, GitHub allows 60 requests an hour: set GITHUB_TOKEN")
        # A proxy would read the token of a plain request, and take `localhost` for itself.
        self._client = httpx.Client(
            headers=headers, timeout=_TIMEOUT_SECONDS, trust_env=not is_plain
        )
        self._owed = 0.0  # Seconds to wait, after an answer that spent the last request.

    def close(self) -> None:
        self._client.close()

    def get(self, path: str) -> Any:
        return self._json(self._follow(self._url(path)))

    def items(self, path: str, **query: str) -> Iterator[Any]:
        """Those of every page."""
        url = self._url(path).copy_merge_params(query | {"per_page": "100"})
        while True:
            response = self._follow(url)
            yield from self._json(response)
            if "next" not in response.links:
                return
            url = response.url.join(response.links["next"]["url"])

    def _url(self, path: str) -> httpx.URL:
        return httpx.URL(f"{str(self._root).rstrip('/')}/{path}")

    def _follow(self, url: httpx.URL) -> httpx.Response:
        for _ in range(_MOST_REDIRECTS + 1):
            if (url.scheme, url.netloc) != (self._root.scheme, self._root.netloc):
                raise GrepoError(
                    f"{self._root.host} points to another host, {url.scheme}://"
                    f"{url.netloc.decode()}: set GITHUB_API_URL to it if you trust it"
                )
            response = self._request(url)
            if response.next_request is None:
                return self._checked(response)
            url = response.next_request.url
        raise GoneError(f"{url.path} redirects in a circle")

    def _request(self, url: httpx.URL) -> httpx.Response:
        failures = limits = 0
        while True:
            if self._owed:
                self._note(f"GitHub's rate limit is reached: waiting {self._owed:.0f} s")
                sleep(self._owed)
                self._owed = 0
            try:
                response = self._client.get(url)
            except httpx.RequestError as error:
                cause = str(error) or type(error).__name__
                problem = GrepoError(
                    f"cannot reach {url.host} ({cause}): check the network, and {_RESUME}"
                )
            else:
                self._owed = _seconds_asked(response)
                if _is_limited(response):
                    if limits == _RETRIES:
                        raise GrepoError(f"GitHub keeps limiting this client: later, {_RESUME}")
                    least = (1 if self._owed else _SECONDARY_WAIT) * 2**limits
                    self._owed = max(self._owed, least)
                    limits += 1
                    continue
                if not response.is_server_error:
                    return response
                problem = ServerError(
                    f"GitHub answers {url.path} with status {response.status_code}: {_RESUME}"
                )
            if failures == _RETRIES:
                raise problem
            sleep(2**failures)
            failures += 1

    def _checked(self, response: httpx.Response) -> httpx.Response:
        status, path = response.status_code, response.url.path
        if response.is_success:
            return response
        if status in _GONE:
            raise GoneError(f"GitHub answers {path} with status {status}")
        if status == 401:
            remedy = f"renew {self._variable}" if self._variable else "set GITHUB_TOKEN"
            raise GrepoError(f"GitHub wants a valid token: {remedy}, and {_RESUME}")
        if status == 403:
            why = self._host.forbidding(path, response.headers, response.content)
            raise InputError(f"{why}, and {_RESUME}")
        raise InputError(
            f"GitHub refuses {path} with status {status}: "
            "use a token that may read its contents, issues and pull requests"
        )

    def _json(self, response: httpx.Response) -> Any:
        try:
            return response.json()
        except ValueError:
            raise GrepoError(
                f"{self._root.host} did not answer as GitHub does: check GITHUB_API_URL"
            ) from None


def _root(host: Host) -> httpx.URL:
    try:
        url = httpx.URL(host.api)
    except httpx.InvalidURL:
        url = httpx.URL()
    if (url.scheme == "https" and url.host) or (url.scheme == "http" and url.host in THIS_MACHINE):
        return url
    raise InputError("GITHUB_API_URL is no https URL: write it like https://api.github.com")


def _is_limited(response: httpx.Response) -> bool:
    return response.status_code == 429 or (
        response.status_code == 403
        and (_seconds_asked(response) > 0 or "rate limit" in response.text.lower())
    )


def _seconds_asked(response: httpx.Response) -> float:
    """How long the headers ask us to wait, or 0."""
    headers, seconds = response.headers, 0.0
    if (after := headers.get("retry-after", "")).isdecimal():
        seconds = max(int(after), 1)
    reset = headers.get("x-ratelimit-reset", "")
    if headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        try:
            now = parsedate_to_datetime(headers["date"]).timestamp()  # Our clock may be off.
        except (KeyError, ValueError):
            now = time()
        seconds = max(seconds, int(reset) - now + 1, 1)
    return seconds

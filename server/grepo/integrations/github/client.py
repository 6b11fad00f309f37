"""Requests to GitHub's REST API, and what its refusals mean."""

import json
import time
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

import httpx2 as httpx

from grepo_indexer.errors import GrepoError, InputError
from grepo_indexer.escapes import printable
from grepo_indexer.git.github_hosts import THIS_MACHINE, Host

_TIMEOUT_SECONDS = 10.0
_BYTES_FOR_AN_ISSUE = 2 << 20  # GitHub limits a body to 65,536 characters.
_SECONDS_FOR_AN_ISSUE = 0.5  # Beyond the timeout, to download a page of them.
_MOST_REDIRECTS = 3  # A project that was renamed, an issue that was transferred.


@dataclass(frozen=True, slots=True)
class Subject:
    """What is asked for, in the words of its errors."""

    host: Host
    name: str  # "acme/shop#7"
    address: str  # The part of the name to check if it is not found: "the number".
    way_out: str  # "or paste the issue's text"


class RateLimitError(GrepoError):
    def __init__(self, message: str, seconds: int | None) -> None:
        super().__init__(message)
        self.seconds = seconds  # Until it ends, if the host has said.


def get_json(subject: Subject, url: str, issues: int = 1) -> tuple[Any, str | None]:
    """The reply, which may hold so many `issues`, and the URL of its next page."""
    content, following = _ask(subject, "GET", url, None, issues)
    try:
        return json.loads(content), following
    except (ValueError, RecursionError):
        raise not_github(subject) from None


def write(subject: Subject, method: str, url: str, fields: dict[str, str] | None = None) -> None:
    _ask(subject, method, url, fields, 1)


def _ask(
    subject: Subject, method: str, url: str, fields: dict[str, str] | None, issues: int
) -> tuple[bytes, str | None]:
    try:
        response, content = _send(subject.host, method, httpx.URL(url), fields, issues)
        link = response.links.get("next", {}).get("url")
        following = response.url.join(link) if link else None
    except (httpx.HTTPError, httpx.InvalidURL, OSError, ImportError, ValueError) as error:
        # The last three come from settings: a certificate file, a SOCKS proxy, a proxy's URL.
        cause = printable(str(error) or type(error).__name__)
        remedy = "check the network"
        if isinstance(error, OSError) or "certificate" in cause.lower():
            remedy = "set SSL_CERT_FILE to a file with its authority's certificate"
        raise GrepoError(
            f"cannot reach {subject.host.name} for {subject.name} ({cause}): {remedy}, "
            f"{subject.way_out}"
        ) from error
    if not response.is_success:
        raise _refusal(subject, response, content)
    if following and _origin(following) != _origin(response.url):  # It would get the token.
        raise not_github(subject)
    return content, str(following) if following else None


def not_github(subject: Subject) -> GrepoError:
    return GrepoError(
        f"{subject.host.name} did not answer as GitHub does: check the link, {subject.way_out}"
    )


def _origin(url: httpx.URL) -> tuple[str, bytes]:
    return url.scheme, url.netloc


def _send(
    host: Host, method: str, url: httpx.URL, fields: dict[str, str] | None, issues: int
) -> tuple[httpx.Response, bytes]:
    agent = f"grepo/{version('grepo-localizer')}"
    headers = {"Accept": "application/vnd.github+json", "User-Agent": agent}
    if token := host.token:
        headers["Authorization"] = f"Bearer {token[1]}"
    # A proxy would read the token of a plain request, and take `localhost` for its own machine.
    is_direct = url.scheme == "http" and url.host in THIS_MACHINE
    with httpx.Client(headers=headers, timeout=_TIMEOUT_SECONDS, trust_env=not is_direct) as client:
        for _ in range(_MOST_REDIRECTS + 1):
            with client.stream(method, url, json=fields) as response:
                after = response.next_request
                if after is None or _origin(after.url) != _origin(url):
                    return response, _read(response, issues)
                url = after.url
    return response, b""


def _read(response: httpx.Response, issues: int) -> bytes:
    content = bytearray()
    deadline = time.monotonic() + _TIMEOUT_SECONDS + _SECONDS_FOR_AN_ISSUE * (issues - 1)
    for chunk in response.iter_bytes():
        content += chunk
        if len(content) > _BYTES_FOR_AN_ISSUE * issues:
            break
        if time.monotonic() > deadline:
            raise httpx.ReadTimeout("timed out")
    return bytes(content)


def _refusal(subject: Subject, response: httpx.Response, content: bytes) -> GrepoError:
    host, name, way_out = subject.host, subject.name, subject.way_out
    status, token = response.status_code, host.token
    is_spent = response.headers.get("x-ratelimit-remaining") == "0"
    if status == 429 or (status == 403 and (is_spent or b"rate limit" in content.lower())):
        seconds = _seconds_to_wait(response.headers, is_spent)
        when = "later" if seconds is None else f"in {max(-(-seconds // 60), 1)} min"
        more = "" if token else f", {host.how_to_sign_in} for a higher limit"
        return RateLimitError(
            f"{host.name} has rate-limited this client: try again {when}{more}, {way_out}", seconds
        )
    if status == 404:
        private = (
            f"that {token[0]} may read it" if token else f"if it is private {host.how_to_sign_in}"
        )
        return InputError(
            f"{name} was not found on {host.name}: check {subject.address}, and {private}"
        )
    if status == 410:
        return InputError(f"{name} was deleted, or its project has no issues: check the link")
    if status == 403 and response.request.method != "GET":
        return GrepoError(
            f"{host.name} forbids writing to {name}: check that it is not locked, {way_out}"
        )
    if status == 403:
        return GrepoError(f"{host.forbidding(name, response.headers, content)}, {way_out}")
    if status == 401:
        if token:
            return GrepoError(f"{host.name} refused {token[0]} for {name}: renew it, {way_out}")
        return GrepoError(f"{host.name} wants a token: {host.how_to_sign_in}, {way_out}")
    if response.is_redirect:
        return GrepoError(
            f"{host.name} redirects {name} to another host, or in a circle: "
            f"give its present URL, {way_out}"
        )
    return GrepoError(f"{host.name} answered {name} with status {status}: try again, {way_out}")


def _seconds_to_wait(headers: httpx.Headers, is_spent: bool) -> int | None:
    """Every reply has the time of the reset, but a secondary limit does not end then."""
    try:
        if "retry-after" in headers:
            return max(int(headers["retry-after"]), 0)
        return max(int(headers["x-ratelimit-reset"]) - int(time.time()), 0) if is_spent else None
    except (KeyError, ValueError):
        return None

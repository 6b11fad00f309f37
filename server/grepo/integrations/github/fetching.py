"""One issue from GitHub's REST API."""

import json
import time
from dataclasses import dataclass
from importlib.metadata import version

import httpx2 as httpx

from grepo.integrations.github.links import Link
from grepo_indexer.errors import GrepoError, InputError
from grepo_indexer.escapes import printable
from grepo_indexer.git.github_hosts import THIS_MACHINE

_TIMEOUT_SECONDS = 10.0
_MOST_BYTES = 2 << 20  # GitHub limits a body to 65,536 characters.
_MOST_REDIRECTS = 3  # A project that was renamed, an issue that was transferred.
_LONGEST_TITLE = 256
_OR_PASTE = "or paste the issue's text"


@dataclass(frozen=True, slots=True)
class Issue:
    title: str
    text: str  # The title and the body.


def fetch_issue(link: Link) -> Issue:
    try:
        response, content = _get(link)
    except (httpx.HTTPError, httpx.InvalidURL, OSError, ImportError, ValueError) as error:
        # The last three come from settings: a certificate file, a SOCKS proxy, a proxy's URL.
        cause = printable(str(error) or type(error).__name__)
        remedy = "check the network"
        if isinstance(error, OSError) or "certificate" in cause.lower():
            remedy = "set SSL_CERT_FILE to a file with its authority's certificate"
        raise GrepoError(
            f"cannot reach {link.host.name} for {link} ({cause}): {remedy}, {_OR_PASTE}"
        ) from error
    if not response.is_success:
        raise _refusal(link, response, content)
    try:
        fields = json.loads(content)
        title, text = fields["title"], fields["title"] + "\n\n" + (fields.get("body") or "")
    except (ValueError, LookupError, TypeError, RecursionError):
        raise GrepoError(
            f"{link.host.name} did not answer as GitHub does: check the link, {_OR_PASTE}"
        ) from None
    return Issue(printable(title[:_LONGEST_TITLE]), text)


def _get(link: Link) -> tuple[httpx.Response, bytes]:
    agent = f"grepo/{version('grepo-localizer')}"
    headers = {"Accept": "application/vnd.github+json", "User-Agent": agent}
    if token := link.host.token:
        headers["Authorization"] = f"Bearer {token[1]}"
    url = httpx.URL(f"{link.host.api}/repos/{link.project}/issues/{link.number}")
    origin = url.scheme, url.netloc
    # A proxy would read the token of a plain request, and take `localhost` for its own machine.
    is_direct = url.scheme == "http" and url.host in THIS_MACHINE
    with httpx.Client(headers=headers, timeout=_TIMEOUT_SECONDS, trust_env=not is_direct) as client:
        for _ in range(_MOST_REDIRECTS + 1):
            with client.stream("GET", url) as response:
                after = response.next_request
                if after is None or (after.url.scheme, after.url.netloc) != origin:
                    return response, _read(response)
                url = after.url
    return response, b""


def _read(response: httpx.Response) -> bytes:
    content, deadline = bytearray(), time.monotonic() + _TIMEOUT_SECONDS
    for chunk in response.iter_bytes():
        content += chunk
        if len(content) > _MOST_BYTES:
            break
        if time.monotonic() > deadline:
            raise httpx.ReadTimeout("timed out")
    return bytes(content)


def _refusal(link: Link, response: httpx.Response, content: bytes) -> GrepoError:
    host, status, token = link.host, response.status_code, link.host.token
    is_spent = response.headers.get("x-ratelimit-remaining") == "0"
    if status == 429 or (status == 403 and (is_spent or b"rate limit" in content.lower())):
        more = "" if token else f", {host.how_to_sign_in} for a higher limit"
        return GrepoError(
            f"{host.name} has rate-limited this client: try again {_when(response)}{more}, "
            f"{_OR_PASTE}"
        )
    if status == 404:
        private = (
            f"that {token[0]} may read it" if token else f"if it is private {host.how_to_sign_in}"
        )
        return InputError(f"{link} was not found on {host.name}: check the number, and {private}")
    if status == 410:
        return InputError(f"{link} was deleted, or its project has no issues: check the link")
    if status == 403:
        return GrepoError(f"{host.forbidding(str(link), response.headers, content)}, {_OR_PASTE}")
    if status == 401:
        if token:
            return GrepoError(f"{host.name} refused {token[0]} for {link}: renew it, {_OR_PASTE}")
        return GrepoError(f"{host.name} wants a token: {host.how_to_sign_in}, {_OR_PASTE}")
    if response.is_redirect:
        return GrepoError(
            f"{host.name} redirects {link} to another host, or in a circle: "
            f"give the issue's present URL, {_OR_PASTE}"
        )
    return GrepoError(f"{host.name} answered {link} with status {status}: try again, {_OR_PASTE}")


def _when(response: httpx.Response) -> str:
    headers = response.headers
    try:
        if "retry-after" in headers:
            seconds = int(headers["retry-after"])
        else:
            seconds = int(headers["x-ratelimit-reset"]) - int(time.time())
    except (KeyError, ValueError):
        return "later"
    return f"in {max(-(-seconds // 60), 1)} min"

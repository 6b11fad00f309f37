"""Serving over streamable HTTP. Any local user can reach a port, so a client shows a token."""

import errno
import hmac
import json
import os
import re
import secrets
import signal
import socket
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from types import FrameType

import anyio.to_thread
import platformdirs
import uvicorn
from mcp.server.mcpserver import MCPServer
from mcp.server.transport_security import TransportSecuritySettings
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from grepo_indexer.errors import GrepoError
from grepo_indexer.storage import privacy
from grepo_model.request import MAX_ISSUE_CHARACTERS

_ADDRESS = "127.0.0.1"
_PATH = "/mcp"
# A web page can make a browser send requests here, even under a name of its own (DNS rebinding).
_HOSTS = [host + port for host in (_ADDRESS, "localhost") for port in ("", ":*")]
_GRACE_SECONDS = 10  # For a client that keeps its connection open.
_MOST_BYTES = 16 * MAX_ISSUE_CHARACTERS  # JSON may spend 12 bytes on a character.
_FORMAT = 1
_TOKEN = re.compile(r"[\w-]{32,}", re.ASCII)


def serve_http(
    server: MCPServer,
    port: int,
    token: str,
    announce: Callable[[str], None],
    end_calls: Callable[[], None],
) -> None:
    """Returns on SIGINT or SIGTERM. `announce` gets the URL once it takes connections."""
    checks = TransportSecuritySettings(
        allowed_hosts=_HOSTS, allowed_origins=[f"http://{host}" for host in _HOSTS]
    )
    app = server.streamable_http_app(
        streamable_http_path=_PATH, transport_security=checks, max_request_body_size=_MOST_BYTES
    )
    config = uvicorn.Config(
        _guarded(app, token), log_config=None, ws="none", timeout_graceful_shutdown=_GRACE_SECONDS
    )
    runner = _Runner(config, end_calls)
    for stop in (signal.SIGINT, signal.SIGTERM):  # Uvicorn raises it again after it has stopped.
        signal.signal(stop, runner.handle_exit)
    with _listen(port) as listener:
        announce(f"http://{_ADDRESS}:{listener.getsockname()[1]}{_PATH}")
        runner.run([listener])


def _guarded(app: ASGIApp, token: str) -> ASGIApp:
    refusal = PlainTextResponse(
        "the token is missing or wrong: send the header that `grepo mcp --http` prints\n",
        401,
        {"WWW-Authenticate": "Bearer"},
    )

    def has_token(scope: Scope) -> bool:
        scheme, _, given = Headers(scope=scope).get("Authorization", "").partition(" ")
        is_same = hmac.compare_digest(given.strip().encode(), token.encode())
        return is_same and scheme.lower() == "bearer"

    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        answer = app if scope["type"] == "lifespan" or has_token(scope) else refusal
        await answer(scope, receive, send)

    return guard


class _Runner(uvicorn.Server):
    """On a signal it first ends the running calls, while their clients can still be told why."""

    def __init__(self, config: uvicorn.Config, end_calls: Callable[[], None]) -> None:
        super().__init__(config)
        self._end_calls = end_calls
        self._signal: int | None = None

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        self._signal = sig

    async def on_tick(self, counter: int) -> bool:
        if self._signal is not None:
            await anyio.to_thread.run_sync(self._end_calls)
            super().handle_exit(self._signal, None)
        return await super().on_tick(counter)


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server((_ADDRESS, port))
    except OSError as error:
        cause = os.strerror(error.errno or errno.EIO)
        raise GrepoError(
            f"cannot listen on port {port} ({cause}): choose another --port, or 0 for any free one"
        ) from error


def token_file() -> Path:
    return platformdirs.user_data_path("grepo", appauthor=False) / "http-token.json"


def read_token() -> str:
    """The user's one token, which is made on first use."""
    path = token_file()
    try:
        if not path.exists():
            _make(path)
        privacy.restrict(path)
        record = json.loads(path.read_bytes())
        if record["format"] > _FORMAT:
            raise GrepoError(f"{path} is from a newer release: upgrade grepo-localizer")
        if not _TOKEN.fullmatch(record["token"]):
            raise ValueError
    except OSError as error:
        raise GrepoError(
            f"cannot keep a token in {path} ({error.strerror}): correct that, or leave out --http"
        ) from error
    except (ValueError, KeyError, TypeError):
        raise GrepoError(f"{path} is damaged: delete it, and a new token is made") from None
    return str(record["token"])


def _make(path: Path) -> None:
    """Of two servers that start together, the first one's token is kept."""
    privacy.make_folder(path.parent)
    record = {"format": _FORMAT, "token": secrets.token_urlsafe(32)}
    with NamedTemporaryFile("w", dir=path.parent) as draft, suppress(FileExistsError):
        print(json.dumps(record), file=draft, flush=True)
        os.link(draft.name, path)

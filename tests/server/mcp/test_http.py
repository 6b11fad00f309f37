"""`grepo mcp --http`: who may connect, and how it starts and ends."""

import json
import os
import signal
import socket
from contextlib import closing, suppress
from http.client import HTTPConnection
from urllib.parse import urlsplit

import psutil
import pytest

HELLO = {
    "protocolVersion": "2025-11-25",
    "capabilities": {},
    "clientInfo": {"name": "test", "version": "1"},
}
META = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
}
LEGACY = ({"method": "initialize", "params": HELLO}, {})
CURRENT = (
    {"method": "tools/list", "params": {"_meta": META}},
    {"MCP-Protocol-Version": "2026-07-28", "Mcp-Method": "tools/list"},
)


def status_of(url, message, headers, method="POST"):
    kinds = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    with closing(HTTPConnection(urlsplit(url).netloc, timeout=300)) as connection:
        body = json.dumps({"jsonrpc": "2.0", "id": 1, **message})
        connection.request(method, "/mcp", body, kinds | headers)
        response = connection.getresponse()
        response.read()
        return response.status


def test_it_serves_only_this_machine(start_http, grepo, tmp_path):
    server = start_http([grepo.path, "mcp", "--repo", tmp_path])
    port = urlsplit(server.url).port
    expected = {
        ("Origin", f"http://127.0.0.1:{port}"): 200,
        ("Origin", "http://localhost:6274"): 200,
        ("Host", f"localhost:{port}"): 200,
        ("Origin", "https://site.example"): 403,
        ("Origin", f"http://localhost.site.example:{port}"): 403,
        ("Origin", "null"): 403,
        ("Host", f"site.example:{port}"): 421,
    }

    sockets = psutil.Process(server.pid).net_connections()

    assert server.url == f"http://127.0.0.1:{port}/mcp"
    assert [tuple(one.laddr) for one in sockets] == [("127.0.0.1", port)]
    for message, headers in (LEGACY, CURRENT):
        known = headers | server.headers
        got = {one: status_of(server.url, message, known | dict([one])) for one in expected}
        assert got == expected


def test_it_serves_only_those_with_the_token(start_http, grepo, tmp_path, data_folder):
    command = [grepo.path, "mcp", "--repo", tmp_path]
    server, next_server = start_http(command), start_http(command)
    stored = data_folder / "grepo/http-token.json"
    token = json.loads(stored.read_text())["token"]
    expected = {
        f"Bearer {token}": 200,
        f"bearer {token}": 200,
        f"Bearer {token[:-1]}": 401,
        f"Basic {token}": 401,
        "Bearer é": 401,
        "Bearer ": 401,
    }

    for message, headers in (LEGACY, CURRENT):
        got = {
            one: status_of(server.url, message, headers | {"Authorization": one})
            for one in expected
        }
        assert got == expected
        for method in ("POST", "GET", "DELETE"):
            assert status_of(server.url, message, headers, method) == 401
    assert server.entry == {
        "type": "http",
        "url": server.url,
        "headers": {"Authorization": f"Bearer {token}"},
    }
    assert next_server.headers == server.headers
    assert list(stored.parent.iterdir()) == [stored]
    assert [path.stat().st_mode & 0o777 for path in (stored.parent, stored)] == [0o700, 0o600]


def test_the_token_stays_out_of_a_log_that_others_can_read(grepo, tmp_path, until):
    log, env = tmp_path / "log", os.environ | {"XDG_DATA_HOME": str(tmp_path)}
    log.touch()
    log.chmod(0o644)
    with (
        open(log, "w") as output,
        grepo.start("mcp", "--http", "--port=0", cwd=tmp_path, env=env, stdout=output) as server,
    ):
        until(log.read_text)
        server.terminate()
        _, told = server.communicate(timeout=300)

    entry = json.loads(log.read_text())["mcpServers"]["grepo"]
    assert entry["headers"] == {"Authorization": "Bearer TOKEN"}
    assert f"take TOKEN from {tmp_path}/grepo/http-token.json" in told.decode()


@pytest.mark.parametrize(
    ("record", "complaint"),
    [('{"format": 2}', "from a newer release"), ('{"format": 1, "token": ""}', "is damaged")],
)
def test_a_token_that_cannot_be_read_stops_it(grepo, tmp_path, record, complaint):
    (tmp_path / "grepo").mkdir()
    (tmp_path / "grepo/http-token.json").write_text(record)
    env = {"XDG_DATA_HOME": str(tmp_path)}

    assert complaint in grepo.refusal("mcp", "--http", "--port=0", cwd=tmp_path, env=env, code=1)


def test_a_busy_port(grepo, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        env = {"XDG_DATA_HOME": str(tmp_path)}
        line = grepo.refusal("mcp", "--http", f"--port={port}", cwd=tmp_path, env=env, code=1)

    assert line == (
        f"grepo: cannot listen on port {port} (Address already in use): "
        "choose another --port, or 0 for any free one"
    )


def test_a_port_without_http(grepo, tmp_path):
    assert "--port needs --http" in grepo.refusal("mcp", "--port=0", cwd=tmp_path)


@pytest.mark.parametrize(("stop", "mode"), [(signal.SIGINT, "auto"), (signal.SIGTERM, "legacy")])
def test_a_signal_ends_it_in_the_middle_of_a_call(
    start_http, connected, hampered, make_huge, crash, until, processes_in, stop, mode
):
    huge, reports, reply = make_huge(), [], None
    server = start_http([*hampered, "--wait=3600", "--repo", huge.path])

    # The client may object, as it closes, that its server has gone.
    with suppress(ExceptionGroup), connected(server, mode) as agent:
        call = agent.start("localize_bug", reports, issue=crash)
        until(lambda: len(reports) >= 2)
        server.send_signal(stop)
        _, log = server.communicate(timeout=300)
        # The legacy protocol's stream may be closed before the reply is in it.
        reply = call.result(300) if mode == "auto" else None

    assert mode == "legacy" or reply.content[0].text.startswith("the server is stopping")
    assert (server.returncode, b"Traceback" in log) == (0, False)
    until(lambda: not processes_in(huge.path))

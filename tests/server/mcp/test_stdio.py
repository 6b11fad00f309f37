"""`grepo mcp` as a process: what is on its pipes, and how it ends."""

import json
import os
import signal
import subprocess
from contextlib import ExitStack

import pytest

HELLO = {
    "protocolVersion": "2025-11-25",
    "capabilities": {},
    "clientInfo": {"name": "test", "version": "1"},
}


def send(server, **message):
    server.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
    server.stdin.flush()


def receive(server):
    return json.loads(server.stdout.readline())


def call(server, issue, **extra):
    params = {"name": "localize_bug", "arguments": {"issue": issue}, **extra}
    send(server, id=2, method="tools/call", params=params)


@pytest.fixture
def start(tmp_path):
    """`start(*command)` gives a server after its handshake. `server.log()` is its stderr."""

    def started(*command, **options):
        pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
        with open(tmp_path / "log", "wb") as log:
            server = stack.enter_context(subprocess.Popen(command, **pipes, stderr=log, **options))
        stack.callback(server.kill)
        server.log = (tmp_path / "log").read_text
        send(server, id=1, method="initialize", params=HELLO)
        assert receive(server)["result"]["serverInfo"]["name"] == "grepo"
        send(server, method="notifications/initialized")
        return server

    with ExitStack() as stack:
        yield started


def test_the_handshake_loads_no_engine_and_indexes_nothing(start, grepo, shop):
    profiled = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    server = start(grepo.path, "mcp", "--model=gone.onnx", cwd=shop.path, env=profiled)

    send(server, id=2, method="tools/list")

    assert len(receive(server)["result"]["tools"]) == 3
    assert (server.communicate(timeout=300)[0], server.returncode) == (b"", 0)
    imported = {line.rpartition("|")[2].strip() for line in server.log().splitlines()}
    assert imported & {"mcp", "numpy", "onnxruntime", "tree_sitter"} == {"mcp"}
    assert not (shop.path / ".git/grepo").exists()


@pytest.mark.parametrize("level", ["debug", "error"])
def test_stdout_holds_only_the_protocol(start, hampered, shop, crash, level):
    server = start(*hampered, f"--log-level={level}", cwd=shop.path)

    call(server, crash)

    assert receive(server)["result"]["structuredContent"]["results"][0]["name"] == "unit_price"
    assert (server.communicate(timeout=300)[0], server.returncode) == (b"", 0)
    assert "a stray print" in server.log()
    assert "git version" in server.log()
    assert ("INFO grepo.mcp: localize_bug took" in server.log()) == (level == "debug")


def test_closing_stdin_stops_a_first_index(start, hampered, make_huge, crash):
    server = start(*hampered, "--wait=3600", "--repo", make_huge().path)
    call(server, crash, _meta={"progressToken": 1})
    while not receive(server)["params"]["message"].startswith("Parsing"):
        pass

    rest, _ = server.communicate(timeout=300)

    assert server.returncode == 0
    assert b"structuredContent" not in rest
    assert "Traceback" not in server.log()


@pytest.mark.parametrize("ending", [None, signal.SIGTERM, signal.SIGKILL])
def test_no_worker_outlives_it(start, grepo, shop, crash, held, processes_in, until, ending):
    server = start(grepo.path, "mcp", cwd=shop.path)
    with held(shop, "history"):
        call(server, crash)
        until(lambda: any("history" in words for words in processes_in(shop.path).values()))

        if ending:
            server.send_signal(ending)
        server.communicate(timeout=300)

        until(lambda: not processes_in(shop.path))
    assert (server.returncode, server.log()) == (-ending if ending else 0, "")


def test_ctrl_c_ends_it_quietly(start, grepo, tmp_path):
    server = start(grepo.path, "mcp", cwd=tmp_path)

    server.send_signal(signal.SIGINT)

    assert (server.wait(timeout=300), server.log()) == (-signal.SIGINT, "")


def test_a_client_that_has_gone_ends_it_quietly(start, grepo, tmp_path):
    server = start(grepo.path, "mcp", cwd=tmp_path)

    server.stdout.close()
    send(server, id=2, method="ping")
    server.stdin.close()

    assert (server.wait(timeout=300), server.log()) == (0, "")

"""On Windows, loading numpy waits for any read of stdin, so we read a copy of that descriptor."""

import json
import os
import subprocess
import sys

import pytest

# Ends the process when numpy is about to load, with 7 if stdin is the null device by then.
WITNESS = """
import os, sys

def witness(event, arguments):
    if event == "import" and arguments[0] == "numpy":
        os._exit(7 if os.path.samestat(os.fstat(0), os.stat(os.devnull)) else 8)

sys.addaudithook(witness)
"""
ISSUE = "pay() fails"


def request(method, **params):
    return json.dumps({"jsonrpc": "2.0", "id": method, "method": method, "params": params})


def mcp_messages():
    client = {"name": "test", "version": "1"}
    return [
        request("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=client),
        json.dumps({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        request("tools/call", name="localize_bug", arguments={"issue": ISSUE}),
    ]


def lsp_messages():
    command = {"command": "grepo.localizeIssue", "arguments": [{"issue": ISSUE}]}
    return [request("initialize", capabilities={}), request("workspace/executeCommand", **command)]


@pytest.mark.parametrize(
    ("command", "sent"),
    [
        (["grepo._background.worker", ".", "history", "HEAD"], []),
        (["grepo", "mcp"], [f"{body}\n" for body in mcp_messages()]),
        (["grepo", "lsp"], [f"Content-Length: {len(b)}\r\n\r\n{b}" for b in lsp_messages()]),
    ],
    ids=["worker", "mcp", "lsp"],
)
def test_stdin_is_let_go_before_numpy_loads(make_repo, tmp_path, command, sent):
    (tmp_path / "sitecustomize.py").write_text(WITNESS)
    with subprocess.Popen(
        [sys.executable, "-m", *command],
        cwd=make_repo({"pay.py": "def pay(): ..."}).path,
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
    ) as process:
        process.stdin.write("".join(sent).encode())
        process.stdin.flush()
        assert process.wait(60) == 7

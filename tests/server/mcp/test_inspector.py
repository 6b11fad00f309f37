"""The official MCP Inspector: a client that shares no code with the server's SDK."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

FOLDER = Path(__file__).with_name("inspector")
INSPECTOR = FOLDER / "node_modules/.bin/mcp-inspector"
IS_REQUIRED = os.environ.get("GREPO_TEST_TOOLS") == "required"  # A fixture clears it later.
# This Inspector's command line cannot send a header, but the SDK that it is built on can.
OVER_HTTP = """
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
const { url, headers } = JSON.parse(process.env.ENTRY);
const client = new Client({ name: "test", version: "1" });
await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } }));
const call = { name: "localize_bug", arguments: { issue: "send_receipt sends no mail" } };
console.log(JSON.stringify(await client.callTool(call, undefined, { timeout: 300000 })));
await client.close();
"""

pytestmark = pytest.mark.skipif(
    not IS_REQUIRED and not (shutil.which("node") and INSPECTOR.exists()),
    reason=f"needs Node and the Inspector: npm ci --ignore-scripts --prefix {FOLDER}",
)


def test_it_calls_localize_bug(grepo, shop):
    target = [grepo.path, "mcp", "--repo", shop.path]
    call = ["--method", "tools/call", "--tool-name", "localize_bug"]
    arguments = ["--tool-arg", "issue=No mail is sent", "top=2", 'entities=["send_receipt"]']

    done = subprocess.run(
        [INSPECTOR, "--cli", *target, *call, *arguments], capture_output=True, timeout=300
    )

    assert done.returncode == 0, done.stderr
    reply = json.loads(done.stdout)
    first, _ = reply["structuredContent"]["results"]
    assert first["signature"] == "def send_receipt(address, cart)"
    assert "1. shop/mail/send.py::send_receipt" in reply["content"][0]["text"]


def test_its_sdk_connects_with_the_printed_entry(grepo, start_http, shop):
    server = start_http([grepo.path, "mcp", "--repo", shop.path])

    printed = subprocess.check_output(
        ["node", "--input-type=module", "--eval", OVER_HTTP],
        cwd=FOLDER,
        env=os.environ | {"ENTRY": json.dumps(server.entry)},
        timeout=300,
    )

    assert json.loads(printed)["structuredContent"]["results"][0]["name"] == "send_receipt"

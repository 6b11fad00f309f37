import json
import os
import subprocess
import sys
from contextlib import ExitStack, asynccontextmanager, closing, contextmanager
from functools import partial
from itertools import takewhile
from pathlib import Path

import httpx2
import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from grepo.mcp.answers.budget import estimate
from grepo.mcp.server import build_server
from grepo.mcp.workspace import Workspace


class Agent:
    """The SDK's client, for tests that are not async. It checks replies against their schemas."""

    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def ask(self, method, *arguments):
        return self.portal.call(getattr(self.client, method), *arguments)

    def start(self, tool, reports=None, **arguments):
        """A future, which cancels the call if it is cancelled."""

        async def note(*report):
            reports.append(report)

        call = partial(self.client.call_tool, progress_callback=None if reports is None else note)
        return self.portal.start_task_soon(call, tool, arguments)

    def reply(self, tool, **arguments):
        reply = self.start(tool, **arguments).result(300)
        assert not reply.is_error, reply.content
        return reply

    def call(self, tool, **arguments):
        return self.reply(tool, **arguments).structured_content

    def text(self, tool, **arguments):
        return self.reply(tool, **arguments).content[0].text

    def refusal(self, tool, **arguments):
        reply = self.start(tool, **arguments).result(300)
        assert reply.is_error
        (line,) = reply.content[0].text.splitlines()
        return line


@asynccontextmanager
async def over_http(url, headers):
    async with (
        httpx2.AsyncClient(headers=headers, timeout=300) as client,
        streamable_http_client(url, http_client=client) as streams,
    ):
        yield streams


@pytest.fixture(scope="session")
def connected():
    """`with connected(target) as agent`, for a server object, a command line or an HTTP server."""

    @contextmanager
    def connect(target, mode="auto"):
        if isinstance(target, list):
            command, *arguments = map(str, target)
            target = StdioServerParameters(command=command, args=arguments, env=dict(os.environ))
        elif isinstance(target, subprocess.Popen):
            target = over_http(target.url, target.headers)
        with (
            start_blocking_portal() as portal,
            portal.wrap_async_context_manager(Client(target, mode=mode)) as client,
        ):
            yield Agent(portal, client)

    return connect


@pytest.fixture(scope="session")
def serving(connected):
    """`with serving(*folders) as agent`: a server in this process, which starts at once."""

    @contextmanager
    def serve(*folders):
        with (
            closing(Workspace(list(map(str, folders)))) as workspace,
            connected(build_server(workspace, wait=3600)) as agent,
        ):
            yield agent

    return serve


@pytest.fixture
def agent_for(serving):
    with ExitStack() as stack:
        yield lambda *folders: stack.enter_context(serving(*folders))


@pytest.fixture(scope="session")
def tokens():
    """Of the larger of a reply's two forms."""

    def count(reply):
        content = json.dumps(reply.structured_content, ensure_ascii=False, separators=(",", ":"))
        return max(estimate(reply.content[0].text), estimate(content))

    return count


@pytest.fixture(scope="session")
def hampered():
    """The command line of a `grepo mcp` with the faults that hampered.py describes."""
    return [sys.executable, "-P", str(Path(__file__).with_name("hampered.py")), "mcp"]


@pytest.fixture(scope="session")
def make_huge(make_shop):
    """A shop that a hampered server needs many minutes to parse, until its `slow` file goes."""

    def make():
        shop = make_shop()
        shop.write({f"bulk/m{n}.py": f"def step{n}():\n    pass\n" for n in range(1500)})
        shop.write({"slow": ""})
        return shop

    return make


@pytest.fixture(scope="session")
def http_server():
    """`with http_server(command, data)` gives the process, with its `url` and `headers`."""

    @contextmanager
    def run(command, data):
        program, options = command[: command.index("mcp") + 1], command[command.index("mcp") + 1 :]
        pipes = dict.fromkeys(("stdout", "stderr"), subprocess.PIPE)
        env = os.environ | {"XDG_DATA_HOME": str(data)}
        with subprocess.Popen(
            [*program, "--http", "--port=0", *options], env=env, **pipes
        ) as server:
            try:
                server.url = server.stderr.readline().decode().removeprefix("Serving ").strip()
                lines = takewhile(lambda line: line.rstrip() != b"}", server.stdout)
                server.entry = json.loads(b"".join(lines) + b"}")["mcpServers"]["grepo"]
                server.headers = server.entry["headers"]
                yield server
            finally:
                server.kill()

    return run


@pytest.fixture
def data_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("data")


@pytest.fixture
def start_http(http_server, data_folder):
    """`start_http(command)` gives one that runs until the test ends."""
    with ExitStack() as stack:
        yield lambda command: stack.enter_context(http_server(command, data_folder))

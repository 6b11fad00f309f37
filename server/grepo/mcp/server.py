"""The tools and the prompt as an MCP server, and what a call that fails tells the agent."""

import io
import logging
import os
import sys
import time
from typing import Annotated, Any

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError, UnexpectedToolError
from mcp.types import CallToolResult, InputRequiredResult, TextContent, ToolAnnotations
from pydantic import Field, ValidationError

from grepo import __version__
from grepo.mcp import guidance
from grepo.mcp.answers.budget import clip
from grepo.mcp.latest_run import recording_command
from grepo.mcp.tools import Tools
from grepo.mcp.workspace import Workspace
from grepo_indexer.errors import GrepoError
from grepo_indexer.escapes import printable
from grepo_indexer.languages import language_names

_ERROR_TOKENS = 500
_log = logging.getLogger("grepo.mcp")


def build_server(workspace: Workspace, wait: float) -> MCPServer:
    server = _Server(
        "grepo",
        title="GREPO Localizer",
        instructions=guidance.instructions(workspace.boundary.folders),
        version=__version__,
        log_level=None,
        subscriptions=False,  # Its lists never change.
    )
    tools = Tools(workspace, wait)
    for tool, title, may_fetch in (
        (tools.localize_bug, "Localize a bug", True),
        (tools.inspect_symbol, "Inspect a symbol", False),
        (tools.index_status, "Index status", False),
    ):
        hints = ToolAnnotations(
            read_only_hint=True,
            destructive_hint=False,
            idempotent_hint=True,
            open_world_hint=may_fetch,
        )
        template = " ".join(str(tool.__doc__).split())
        description = template.format(languages=language_names(), record=recording_command())
        server.add_tool(tool, title=title, description=description, annotations=hints)

    @server.prompt(title="Fix an issue", description="From a bug report to a tested fix.")
    def fix_issue(
        issue: Annotated[str, Field(description="Its text, its GitHub URL, or #123.")],
    ) -> str:
        return guidance.fix_prompt(issue)

    return server


class _Server(MCPServer):
    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: Context[Any, Any] | None = None
    ) -> CallToolResult | InputRequiredResult:
        """A failure is one line of bounded length, whatever input it quotes."""
        start = time.monotonic()
        try:
            result = await super().call_tool(name, arguments, context)
        except ToolError as error:
            line = printable(clip(_explain(error), _ERROR_TOKENS))
            _log.info("a call failed: %s", line)
            return CallToolResult(content=[TextContent(type="text", text=line)], is_error=True)
        _log.info("%s took %.2f s", name, time.monotonic() - start)
        return result


def _explain(error: ToolError) -> str:
    cause = error.__cause__
    if isinstance(cause, GrepoError):
        return str(cause)
    if isinstance(error, UnexpectedToolError):
        _log.error("%s", error, exc_info=cause)
        return f"unexpected {type(cause).__name__} ({cause}): the server's log has the traceback"
    if isinstance(cause, ValidationError):
        faults = (f"{'.'.join(map(str, one['loc']))} ({one['msg']})" for one in cause.errors())
        return f"bad argument {', '.join(faults)}: follow the tool's input schema"
    return str(error)


def serve_stdio(server: MCPServer) -> None:
    """Returns when the client closes stdin.

    While it serves, the SDK points descriptor 1 at stderr, for stray prints and child processes.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)
    try:
        server.run("stdio")
    except* BrokenPipeError:
        pass  # The client has gone.
    finally:  # The SDK has pointed it back, and the client may still be reading.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)

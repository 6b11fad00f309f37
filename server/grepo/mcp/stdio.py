"""Serving on stdin and stdout."""

import io
import os
import sys

from mcp.server.mcpserver import MCPServer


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

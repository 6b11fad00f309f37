"""The commands that run until they are stopped."""

import os
import signal
import stat
import sys
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

import click

from grepo.cli.options import export_settings, model_option, repo_option, settings_options
from grepo.cli.terminal import print_json, tell
from grepo.integrations.home import check_is_project
from grepo_indexer.git.repository import real_path

_PORT = 8473
_WAIT_SECONDS = 30  # Clients give up after 60, and what was parsed has yet to be ranked.


@click.command()
@click.option(
    "--repo",
    "folders",
    multiple=True,
    metavar="PATH",
    help="A repository, or a folder of them. May be repeated. Default: the current folder.",
)
@model_option
@settings_options
@click.option("--http", is_flag=True, help="Serve streamable HTTP on 127.0.0.1, with a token.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    help=f"For --http; 0 takes any free one. Default: {_PORT}.",
)
@click.option(
    "--wait",
    type=click.IntRange(0, 86_400),
    default=_WAIT_SECONDS,
    metavar="SECONDS",
    help=f"After so long, a call answers from the files parsed so far. Default: {_WAIT_SECONDS}.",
)
@click.option(
    "--log-level",
    type=click.Choice(["debug", "info", "warning", "error"], case_sensitive=False),
    default="warning",
    help="What to log on stderr. Default: warning.",
)
def mcp(
    folders: tuple[str, ...],
    model: Path | None,
    http: bool,
    port: int | None,
    wait: int,
    log_level: str,
) -> None:
    """Serve coding agents over MCP, on stdin and stdout.

    \b
      grepo mcp --repo ~/code/shop --repo ~/code/billing
      grepo mcp --http --port 0
    """
    if port is not None and not http:
        raise click.UsageError("--port needs --http.")
    if not folders:
        check_is_project(real_path("."))
    export_settings()
    # A thread waits on stdin, and Python would wait for it before it acted on Ctrl-C.
    signal.signal(signal.SIGINT, signal.SIG_DFL)

    import logging

    from grepo.background.tuning import tune_for_serving
    from grepo.mcp.workspace import Workspace

    logging.basicConfig(level=log_level.upper(), format="%(levelname)s %(name)s: %(message)s")
    tune_for_serving()
    # A mistyped --repo fails before slow imports.
    with closing(Workspace(folders or ["."], model)) as workspace:
        from grepo.mcp.server import build_server

        server = build_server(workspace, wait)
        if http:
            from grepo.mcp.http import serve_http
            from grepo.mcp.http_token import read_token

            port, token = _PORT if port is None else port, read_token()
            serve_http(server, port, token, partial(_announce, token), workspace.close)
        else:
            from grepo.mcp.stdio import serve_stdio

            serve_stdio(server)


def _announce(token: str, url: str) -> None:
    from grepo.mcp.http_token import token_file

    tell(f"Serving {url}")
    if _is_output_kept_openly():
        token = "TOKEN"
        tell(f"Others can read the output's file, so take TOKEN from {token_file()}.")
    entry = {"type": "http", "url": url, "headers": {"Authorization": f"Bearer {token}"}}
    print_json({"mcpServers": {"grepo": entry}})


def _is_output_kept_openly() -> bool:
    """As after `grepo mcp --http >log`."""
    mode = os.fstat(sys.stdout.fileno()).st_mode if sys.stdout else 0
    return stat.S_ISREG(mode) and bool(mode & (stat.S_IRGRP | stat.S_IROTH))


@click.command()
@repo_option
def watch(repo: str) -> None:
    """Keep the index current as files and commits change, until Ctrl-C."""
    for stop in (signal.SIGINT, signal.SIGTERM):  # A script's `&` leaves the first ignored.
        signal.signal(stop, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        from grepo.background.watch import watch_forever

        watch_forever(repo, tell)

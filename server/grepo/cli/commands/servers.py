"""The commands that run until they are stopped."""

import logging
import os
import signal
import stat
import sys
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

import click

from grepo.cli.options import given_settings, model_option, repo_option, settings_options
from grepo.integrations.setup.clients import check_is_project
from grepo_indexer.git.repository import Repository, real_path
from grepo_indexer.terminal import print_json, tell

_PORT = 8473
_WAIT_SECONDS = 30  # Clients give up after 60, and what was parsed has yet to be ranked.
_log_level_option = click.option(
    "--log-level",
    type=click.Choice(["debug", "info", "warning", "error"], case_sensitive=False),
    default="warning",
    help="What to log on stderr. Default: warning.",
)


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
@_log_level_option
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
    _become_server(log_level)
    from grepo.mcp.workspace import Workspace

    # A mistyped --repo fails before slow imports.
    with closing(Workspace(folders or ["."], model)) as workspace:
        from grepo.mcp.server import build_server, serve_stdio

        server = build_server(workspace, wait)
        if http:
            from grepo.mcp.http import read_token, serve_http

            port, token = _PORT if port is None else port, read_token()
            serve_http(server, port, token, partial(_announce, token), workspace.close)
        else:
            serve_stdio(server)


def _announce(token: str, url: str) -> None:
    from grepo.mcp.http import token_file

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


@click.command()
@repo_option
@model_option
@settings_options
@_log_level_option
@click.option("--stdio", is_flag=True, expose_value=False, help="Ignored. Some editors pass it.")
def lsp(repo: str, model: Path | None, log_level: str) -> None:
    """Serve editors over LSP, on stdin and stdout."""
    _become_server(log_level)
    if repo != ".":
        Repository.find(repo)  # A mistyped --repo should fail now, not on the first search.
    if log_level != "debug":  # pygls logs every message, and a traceback for each refusal.
        logging.getLogger("pygls").setLevel(logging.CRITICAL)
    from grepo.lsp.server import serve

    serve(repo, model)


def _become_server(log_level: str) -> None:
    from grepo.background.tuning import tune_for_serving

    _export_settings()
    # A thread waits on stdin, and Python would wait for it before it acted on Ctrl-C.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    layout = "%(asctime)s %(levelname)s %(name)s: %(message)s"
    logging.basicConfig(level=log_level.upper(), format=layout)
    tune_for_serving()


def _export_settings() -> None:
    """Each engine of a server reads the environment. A bad option fails now."""
    if given := given_settings():
        from grepo_model.settings.sources import read_settings, variable_of

        settings = read_settings(None, given).settings
        if "llm_url" in given and not settings.llm_key:
            given["llm_key"] = "none"  # Any that there is, is for another endpoint.
        if "llm" in given and not settings.llm_url:
            given["llm_url"] = "none"  # In one layer, an endpoint would count over a file.
        os.environ.update(
            {variable_of(name): str(value) or "none" for name, value in given.items()}
        )
        if settings.device == "cuda":
            from grepo_model.extras.devices import check_device

            check_device(settings.device)

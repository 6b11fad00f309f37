"""The command that editors start."""

import logging
import signal
from pathlib import Path

import click

from grepo.cli.options import export_settings, model_option, repo_option, settings_options


@click.command()
@repo_option
@model_option
@settings_options
@click.option(
    "--log-level",
    type=click.Choice(["debug", "info", "warning", "error"], case_sensitive=False),
    default="warning",
    help="How much to log on stderr. Default: warning.",
)
@click.option("--stdio", is_flag=True, expose_value=False, help="Ignored. Some editors pass it.")
def lsp(repo: str, model: Path | None, log_level: str) -> None:
    """Serve editors over LSP, on stdin and stdout."""
    from grepo.background.tuning import tune_for_serving
    from grepo.lsp.stdio import serve
    from grepo_indexer.git.repository import Repository

    export_settings()
    if repo != ".":
        Repository.find(repo)  # A mistyped --repo should fail now, not on the first search.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    logging.basicConfig(level=log_level.upper(), format="%(asctime)s %(levelname)s %(message)s")
    if log_level != "debug":  # pygls logs every message, and a traceback for each refusal.
        logging.getLogger("pygls").setLevel(logging.CRITICAL)
    tune_for_serving()
    serve(repo, model)

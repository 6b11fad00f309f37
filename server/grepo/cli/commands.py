"""The list of subcommands."""

import click

from grepo import __version__
from grepo.cli import doctor, hooks, indexing, localize, lsp, servers, setup, show, trace


@click.group(
    commands=[
        localize.localize,
        show.show,
        indexing.index,
        indexing.status,
        doctor.doctor,
        trace.trace,
        servers.watch,
        hooks.hooks,
        setup.setup,
        servers.mcp,
        lsp.lsp,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, message="%(prog)s %(version)s")
def grepo() -> None:
    """Paste a bug report, get the functions to change.

    \b
      grepo localize "Reader.read() fails on an empty file"
    """

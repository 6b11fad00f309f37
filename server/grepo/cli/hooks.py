"""`grepo hooks`."""

import click

from grepo.cli.options import repo_option
from grepo.cli.terminal import print_lines
from grepo_indexer.escapes import printable
from grepo_indexer.git.repository import Repository


@click.command()
@click.argument("action", type=click.Choice(["install", "uninstall"]))
@repo_option
def hooks(action: str, repo: str) -> None:
    """Add or remove git hooks that index in the background.

    They run after a commit, a merge, a checkout or a rebase, and return at once. Your own hooks
    are left alone: where they are in the way, it prints the lines to add.

    \b
      grepo hooks install
    """
    from grepo.integrations.hooks.installation import install, uninstall

    change = install if action == "install" else uninstall
    for line in change(Repository.find(repo)):
        print_lines([printable(line)])

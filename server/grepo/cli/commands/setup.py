"""`grepo setup` and `grepo hooks`."""

import os
from pathlib import Path

import click
from click.core import ParameterSource

from grepo.cli.options import model_option, repo_option
from grepo.integrations.setup.clients import CLIENTS, SERVER
from grepo.operations.model_choice import check_model
from grepo_indexer.escapes import printable
from grepo_indexer.git.repository import Repository, real_path
from grepo_indexer.terminal import print_lines, tell


@click.command()
@click.argument("name", type=click.Choice(list(CLIENTS)))
@click.option("--write", is_flag=True, help="Merge it into the client's file, and keep the rest.")
@click.option(
    "--scope",
    type=click.Choice(["project", "user"]),
    default="project",
    help="For this project, or for all of yours. Default: project.",
)
@model_option
@repo_option
@click.pass_context
def setup(
    context: click.Context, name: str, write: bool, scope: str, model: Path | None, repo: str
) -> None:
    """Print or write a coding agent's configuration for `grepo mcp`.

    \b
      grepo setup claude-code --write
      grepo setup codex --scope user
    """
    from grepo.integrations.setup import options, settings

    check_model(model)
    client = CLIENTS[name]
    is_named = context.get_parameter_source("repo") is not ParameterSource.DEFAULT
    named = real_path(repo) if is_named else None
    path, project = client.user_file(), None
    if scope == "project":
        repository = Repository.find(repo)
        path = settings.project_file(client, repository)
        # In the home folder, Cursor's and Codex's is the file that serves every project.
        if os.path.realpath(path) != os.path.realpath(client.user_file()):
            project = repository.root
        if write:
            settings.check_inside(path, repository.root)
    elif named:
        Repository.find(repo)  # It has to exist.

    old = options.options_in(settings.current_entry(path, client.section), path) if write else []
    new = options.with_folder(old, client, named, project)
    if model:
        new = options.with_value("--model", str(model), new)
    entry = client.entry(new)

    if not write:
        print_lines([settings.render(path, client.section, entry).rstrip()])
        tell(f"This goes in {path}. Add --write to merge it into that file.")
    elif settings.write(path, client.section, entry, private=scope == "user"):
        print_lines([printable(f"Wrote the server {SERVER} to {path}.")])
        if replaced := [word for word in old if word not in new]:
            tell(f"Replaced {' and '.join(replaced)} in its arguments.")
        tell(client.next_step)
    else:
        print_lines([printable(f"{path} is up to date.")])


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

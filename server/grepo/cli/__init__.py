"""The `grepo` command."""

import sys
from importlib import import_module
from typing import Any, NoReturn

import click

from grepo import __version__
from grepo_indexer.errors import InputError
from grepo_indexer.terminal import run_command, use_one_thread_for_matrices

_MODULES = {
    "localize": ["localize"],
    "triage": ["triage"],
    "show": ["show"],
    "indexing": ["index", "status"],
    "doctor": ["doctor"],
    "trace": ["trace"],
    "setup": ["setup", "hooks"],
    "servers": ["watch", "mcp", "lsp"],
}


class _Commands(click.Group):
    """It imports only the command that runs. Help, and a mistyped name, need them all."""

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        self._load([module for module, names in _MODULES.items() if cmd_name in names])
        return super().get_command(ctx, cmd_name)

    def list_commands(self, ctx: click.Context) -> list[str]:
        self._load([])
        return super().list_commands(ctx)

    def _load(self, modules: list[str]) -> None:
        for module in modules or _MODULES:
            for name in _MODULES[module]:
                self.add_command(getattr(import_module(f"grepo.cli.commands.{module}"), name))

    def main(self, *arguments: Any, **options: Any) -> Any:
        try:
            return super().main(*arguments, **options)
        except click.NoSuchOption as error:
            if error.option_name == "--repo":
                problem = "--repo belongs to a command: write it after the command's name"
            elif any(word.startswith(error.option_name) and " " in word for word in sys.argv[1:]):
                problem = "text that starts with a dash is read as an option: put `--` before it"
            else:
                raise
            raise InputError(problem) from None


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, message="%(prog)s %(version)s")
def grepo() -> None:
    """Paste a bug report, get the functions to change.

    \b
      grepo localize "Reader.read() fails on an empty file"
    """


def main() -> NoReturn:
    use_one_thread_for_matrices()
    run_command(grepo, "grepo")

"""The `grepo-train` command."""

import click

from grepo_training.cli import adapt as adapting
from grepo_training.cli import experiments
from grepo_training.cli import models as model_commands
from grepo_training.cli import tasks as sources
from grepo_training.cli.console import run


@click.group(
    "grepo-train",
    commands=[
        *sources.COMMANDS,
        *model_commands.COMMANDS,
        *adapting.COMMANDS,
        *experiments.COMMANDS,
    ],
    context_settings={"help_option_names": ["-h", "--help"]},
)
def command() -> None:
    """Gather real issues with their fixes, train on them, and run the GREPO benchmark.

    \b
    Examples:
      grepo-train adapt --repo ~/code/shop
      grepo-train prepare --tasks train.jsonl.gz --repos repos --out prepared
      grepo-train fit --data prepared --out run
      grepo-train export --run run --out model.onnx
    """


def main() -> None:
    run(command)

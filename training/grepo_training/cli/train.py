"""The `grepo-train` command."""

import click

from grepo_indexer.terminal import run_command
from grepo_training.cli.commands.adapt import adapt_command
from grepo_training.cli.commands.encoders import leaders_command, tune_encoder_command
from grepo_training.cli.commands.experiments import experiment_command
from grepo_training.cli.commands.models import export_command, fit_command, prepare_command
from grepo_training.cli.commands.runs import fit_runs_command, record_command
from grepo_training.cli.commands.tasks import (
    collect_command,
    import_command,
    mine_command,
    stats_command,
)


@click.group(
    "grepo-train",
    commands=[
        *(collect_command, import_command, mine_command, stats_command, record_command),
        *(prepare_command, fit_command, export_command, adapt_command, experiment_command),
        *(fit_runs_command, leaders_command, tune_encoder_command),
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
    run_command(command, "grepo-train")

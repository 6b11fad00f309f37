"""`grepo-train experiment`."""

from importlib import import_module
from pathlib import Path

import click

from grepo_indexer.errors import InputError
from grepo_indexer.terminal import progress_bar
from grepo_training import experiments
from grepo_training.cli import options
from grepo_training.cli.options import COUNT, FOLDER, note
from grepo_training.experiments.workbench import Workbench
from grepo_training.extras import require, require_training
from grepo_training.recipe import read_recipe
from grepo_training.workers.executor import Workers

# Each is a function of that name in this module of `experiments`, which needs matplotlib.
_EXPERIMENTS = {
    "comparison": "architectures",
    "ablations": "architectures",
    "scaling": "scaling",
    "diagnostics": "probing.diagnostics",
    "temporal": "temporal",
}


@click.command("experiment")
@click.argument("name", type=click.Choice(list(_EXPERIMENTS)))
@options.task_options
@click.option("--out", type=FOLDER, required=True, help="The folder for the work and its results.")
@options.recipe_option
@click.option("--seeds", type=COUNT, default=1, help="Runs of each network to average. Default: 1.")
@options.device_option
def experiment_command(
    name: str,
    tasks_file: Path,
    repos: Path,
    only: str | None,
    split: str | None,
    test_repos: str | None,
    clone: bool,
    jobs: int | None,
    scheduler: str | None,
    out: Path,
    recipe_name: str | None,
    seeds: int,
    device: str,
) -> None:
    """Run one of the GREPO paper's experiments. Run it again to resume.

    \b
    Example:
      grepo-train experiment comparison --tasks tasks.jsonl --repos repos --out results
    """
    recipe = read_recipe(recipe_name or "paper-small")
    require_training()
    require("train", "matplotlib")
    from grepo_training.experiments.findings import write_findings
    from grepo_training.fitting.team import lone_team

    device = lone_team(device).device.partition(":")[0]
    experiment = getattr(import_module(f"{experiments.__name__}.{_EXPERIMENTS[name]}"), name)
    with progress_bar() as progress:
        tasks = options.open_tasks(tasks_file, repos, only, clone, progress)
        workers = Workers(repos, jobs, scheduler)
        bench = Workbench(
            tasks,
            split or "zero-shot",
            test_repos,
            recipe,
            seeds,
            workers,
            device,
            out,
            progress,
            note,
        )
        if not any(bench.labels.values()):
            raise InputError("no test task has a label: add tasks whose fixes edit functions")
        findings = experiment(bench)
    for task, failure in bench.failures.items():
        note(f"{task.instance_id}: {failure.reason}")
    print(write_findings(name, findings, bench), end="")

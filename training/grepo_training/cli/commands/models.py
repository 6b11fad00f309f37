"""`prepare`, `fit` and `export`. Torch is imported only by those that need it."""

from functools import reduce
from pathlib import Path
from typing import Any

import click

from grepo_indexer.errors import InputError
from grepo_indexer.progress import silent
from grepo_indexer.terminal import progress_bar
from grepo_training.cli import options
from grepo_training.cli.options import COUNT, FILE, FOLDER, note
from grepo_training.extras import require_training
from grepo_training.fitting.prepared import Prepared, prepare
from grepo_training.recipe import ARCHITECTURES, Architecture, Recipe, read_recipe
from grepo_training.tasks.labels import PROTOCOLS
from grepo_training.tasks.mining.reworded import reworded_commits
from grepo_training.workers.executor import Workers


@click.command("prepare")
@options.task_options
@click.option("--out", type=FOLDER, required=True, help="The folder for the prepared tasks.")
@options.recipe_option
@click.option("--protocol", type=click.Choice(PROTOCOLS), help="What is labelled and ranked.")
@click.option("--budget", type=COUNT, help="Functions per subgraph.")
@click.option("--window", type=click.IntRange(min=0), help="Commits of history per task.")
@click.option(
    "--tests", is_flag=True, default=None, help="Let the network read the tests like an issue."
)
@click.option("--mine", "mined", type=COUNT, help="Add up to this many commits of each repository.")
@click.option("--mine-from", metavar="REVISION", help="Where to begin: HEAD, say.")
@click.option("--pools", is_flag=True, help="Prepare what the temporal retriever learns from.")
@click.option("--retriever", type=FILE, help="The exported retriever that routes subgraphs.")
def prepare_command(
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
    mined: int | None,
    mine_from: str | None,
    pools: bool,
    retriever: Path | None,
    **settings: Any,
) -> None:
    """Turn tasks into subgraphs with labels. Run it again to resume."""
    recipe = (read_recipe(recipe_name) if recipe_name else Recipe()).given(**settings)
    if test_repos and not split:
        raise InputError("--test-repos chooses within a split: add --split")
    options.check_mining(mined, mine_from)
    if mined and split:
        raise InputError("mined commits would hold the fixes of a split's tests: leave out --mine")
    with progress_bar() as progress:
        tasks = options.open_tasks(tasks_file, repos, only, clone, progress)
        if mined:
            tasks += list(reworded_commits(tasks, repos, mined, progress, note, mine_from))
        prepared, failures = prepare(
            tasks,
            Workers(repos, jobs, scheduler),
            out,
            recipe,
            split=split,
            test_repos=test_repos,
            pools=pools,
            retriever=retriever,
            progress=progress,
        )
    for task, failure in failures.items():
        note(f"{task.instance_id}: {failure.reason}")
    if not prepared.entries:
        raise InputError("no task could be prepared: the lines above give each cause")
    print(f"Prepared {len(prepared.entries)} of {len(prepared.entries) + len(failures)} tasks")


@click.command("fit")
@click.option(
    "--data", type=FOLDER, required=True, multiple=True, help="Prepared tasks. Repeat it for more."
)
@click.option("--out", type=FOLDER, required=True, help="The folder for the run's checkpoint.")
@click.option("--validation", type=FOLDER, help="Prepared tasks to report on after each epoch.")
@options.recipe_option
@click.option("--init", type=FILE, help="An exported model to train further.")
@click.option("--architecture", type=click.Choice(ARCHITECTURES), help="The graph layers.")
@click.option("--epochs", type=COUNT, help="Passes over the tasks.")
@click.option("--seed", type=click.IntRange(0, 2**32), help="Equal seeds give equal weights.")
@options.device_option
def fit_command(
    data: tuple[Path, ...],
    out: Path,
    validation: Path | None,
    recipe_name: str | None,
    init: Path | None,
    architecture: Architecture | None,
    epochs: int | None,
    device: str,
    **settings: Any,
) -> None:
    """Train a network. Run it again to resume."""
    training = reduce(Prepared.joined, map(Prepared.open, data))
    held_out = _held_out(training, validation)
    recipe = read_recipe(recipe_name) if recipe_name else training.recipe
    require_training()
    from grepo_training.fitting.export import read_model
    from grepo_training.fitting.fit import fit
    from grepo_training.fitting.team import joined_team

    parent = read_model(init) if init else None
    if parent and not recipe_name:
        recipe = parent.recipe
    recipe = recipe.with_layers(architecture).given(
        **settings, **{"retriever_epochs" if training.pools else "epochs": epochs}
    )

    def report(figures: dict[str, float]) -> None:
        note(", ".join(f"{name} {value:.4g}" for name, value in figures.items()))

    with joined_team(device) as team, progress_bar() as progress:
        learner = fit(
            training,
            recipe,
            out,
            validation=held_out,
            parent=parent,
            team=team,
            progress=silent if team.rank else progress,
            report=report,
            warn=note,
        )
    if team.rank == 0:
        print(f"Trained for {learner.schedule.epochs} epochs")


def _held_out(training: Prepared, folder: Path | None) -> Prepared | None:
    """Never a test part."""
    data = Prepared.open(folder) if folder else training
    if (data.pools, data.recipe.features) != (training.pools, training.recipe.features):
        raise InputError(f"{folder} holds another kind of input: prepare it as --data was")
    if data.split or not folder:
        data = data.part("validation")
    return data if data.entries else None


@click.command("export")
@click.option(
    "--run", "run_folder", type=FOLDER, required=True, help="The folder that `fit` wrote."
)
@click.option("--out", type=FILE, required=True, help="The ONNX file to write.")
def export_command(run_folder: Path, out: Path) -> None:
    """Write a finished run as one model file."""
    require_training()
    from grepo_training.fitting.export import export

    export(run_folder, out)
    print(f"Exported {out.stat().st_size:,} bytes")

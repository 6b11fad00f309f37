"""The `grepo-train` commands for failing runs."""

from pathlib import Path
from typing import Any

import click

from grepo_indexer.errors import InputError
from grepo_indexer.runs.commands.launch import CONTRAST_SECONDS
from grepo_indexer.terminal import print_lines, progress_bar
from grepo_training.cli import options
from grepo_training.cli.options import COUNT, FILE, FOLDER, note
from grepo_training.extras import require_training
from grepo_training.tasks.recording.environments import BUNDLED, check_sandbox, read_needs
from grepo_training.tasks.recording.recorder import Recorder
from grepo_training.tasks.recording.records import KINDS, Records
from grepo_training.tasks.sets import tasks_in
from grepo_training.workers.executor import Workers
from grepo_training.workers.runner import Failure

_LEFT_OUT = ("executed", "tests", "statements", "order", "values", "report", "issue", "history")


@click.command("record")
@click.argument("kind", type=click.Choice(KINDS))
@options.tasks_option
@options.repos_option
@click.option("--out", type=FOLDER, required=True, metavar="DIR", help="The folder of runs.")
@click.option(
    "--environments", type=FILE, default=BUNDLED, help="What each repository's tests need."
)
@click.option(
    "--faults", type=COUNT, default=240, metavar="N", help="To plant in each. Default: 240."
)
@click.option(
    "--contrast",
    type=click.FloatRange(min=0),
    default=CONTRAST_SECONDS,
    metavar="SECONDS",
    help="For the passing tests nearest to a fix's. Default: as `grepo localize`.",
)
@options.only_option
@options.clone_option
@options.jobs_option
def record_command(
    kind: str,
    tasks_file: Path,
    repos: Path,
    out: Path,
    environments: Path,
    faults: int,
    contrast: float,
    only: str | None,
    clone: bool,
    jobs: int | None,
) -> None:
    """Record failing runs: of fixes' own tests, of planted faults, or of issues' snippets.

    It runs the repositories' code, with no network and with limits on time and memory. Run it
    again to go on where it stopped.

    \b
      grepo-train record fixes --tasks train.jsonl.gz --repos repos --out runs
      grepo-train record planted --tasks train.jsonl.gz --repos repos --out runs
    """
    recorder = Recorder(out.resolve(), kind, read_needs(environments), faults, contrast)
    check_sandbox()
    with progress_bar() as progress:
        tasks = options.open_tasks(tasks_file, repos, only, clone, progress)
        if all(task.repo not in recorder.needs for task in tasks):
            raise InputError(f"{environments} has none of the tasks' repositories: add a table")
        pending = recorder.pending(tasks)
        for task, outcome in Workers(repos, jobs).run(recorder, pending, progress, "Recording"):
            if isinstance(outcome, Failure):
                note(f"{task.instance_id}: {outcome.reason}")
    records = recorder.records
    recorded = records.tasks()
    noticed = sum(bool(fault.failing) for task in recorded for fault in records.faults(task))
    planted = f", with {noticed:,} faults that a test noticed" if noticed else ""
    print_lines([f"{records.folder} has {len(recorded):,} runs{planted}."])


@click.command("fit-runs")
@click.option("--runs", type=FOLDER, required=True, metavar="DIR", help="What `record` made.")
@options.repos_option
@click.option("--out", type=FILE, required=True, help="The ONNX file to write.")
@click.option("--hold-out", metavar="REPOS", help="Learn nothing from these: owner/name, ...")
@click.option(
    "--without",
    type=click.Choice([*_LEFT_OUT, "edges", *KINDS]),
    multiple=True,
    help="Leave out this evidence, or this data, to measure its worth.",
)
@click.option("--steps", type=COUNT, metavar="N", help="Examples for each member to see.")
@click.option("--members", type=COUNT, metavar="N", help="Networks whose mean is the model.")
@click.option("--seed", type=int, default=0, metavar="N", help="Default: 0.")
@options.jobs_option
def fit_runs_command(
    runs: Path,
    repos: Path,
    out: Path,
    hold_out: str | None,
    without: tuple[str, ...],
    jobs: int | None,
    **given: int | None,
) -> None:
    """Train the network that ranks from a run, on all that `record` has made.

    Each run's input is kept in the folder, so training again is quick.

    \b
      grepo-train fit-runs --runs runs --repos repos --out runs.onnx
    """
    require_training()
    from grepo_training.fitting.runs.examples import Preparer, read_examples
    from grepo_training.fitting.runs.fit import Plan, Trainer, export_runs

    examples, learned = {}, set()
    with progress_bar() as progress:
        for kind in KINDS:
            preparer = Preparer(Records(runs.resolve() / kind))
            tasks = [] if kind in without else preparer.records.tasks()
            held = set(tasks_in(tasks, hold_out)) if hold_out else set()
            tasks = [task for task in tasks if task not in held]
            pending = [task for task in tasks if not preparer.file(task).exists()]
            for task, outcome in Workers(repos, jobs).run(preparer, pending, progress, "Preparing"):
                if isinstance(outcome, Failure):
                    note(f"{task.instance_id}: {outcome.reason}")
            files = [file for file in map(preparer.file, tasks) if file.exists()]
            examples[kind] = [example for file in files for example in read_examples(file)]
            learned |= {task.repo for task in tasks}
        if not any(example.edited.any() for some in examples.values() for example in some):
            raise InputError(f"{runs} has no run to learn from: see `grepo-train record`")
        chosen: dict[str, Any] = {name: it for name, it in given.items() if it is not None}
        plan, real = Plan(without=without, **chosen), examples["fixes"] + examples["snippets"]
        trainer = Trainer(plan, real, examples["planted"])
        network, chances = trainer.fit(progress)
    faults = {kind: len({it.fault for it in some}) for kind, some in examples.items()}
    export_runs(trainer, network, chances, {"repositories": sorted(learned), **faults}, out)
    said = "Wrote {}, from {fixes:,} fixes, {snippets:,} snippets and {planted:,} planted faults."
    print_lines([said.format(out, **faults)])

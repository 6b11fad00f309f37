"""The `grepo-train` commands that tune the encoder of `--thorough`."""

from collections import defaultdict
from functools import reduce
from pathlib import Path

import click

from grepo_indexer.errors import InputError
from grepo_indexer.terminal import print_lines, progress_bar
from grepo_model.ranking.adjustments import READ_FOR_MEANING
from grepo_model.settings.values import THOROUGH_ENCODER, placed
from grepo_training.cli import options
from grepo_training.cli.options import COUNT, FILE, FOLDER, note
from grepo_training.cli.tables import cell
from grepo_training.evaluation.metrics import difference
from grepo_training.extras import require_training
from grepo_training.fitting.encoders.leaders import (
    SUFFIX,
    LeaderReader,
    Leaders,
    read_leaders,
    write_leaders,
)
from grepo_training.fitting.prepared import Prepared
from grepo_training.tasks.mining.reworded import reworded_commits
from grepo_training.workers.executor import Workers
from grepo_training.workers.runner import Failure

_REPORTED = {"Acc@1": "function_acc@1", "Acc@10": "function_acc@10", "MRR": "mrr"}


@click.command("leaders")
@options.tasks_option
@options.repos_option
@click.option("--data", type=FOLDER, required=True, multiple=True, help="The same tasks, prepared.")
@click.option("--out", type=FOLDER, required=True, help="Gets a file for each repository.")
@click.option("--mine", "mined", type=COUNT, help="As for `prepare`.")
@click.option("--mine-from", metavar="REVISION", help="As for `prepare`.")
@click.option(
    "--count",
    type=click.IntRange(min=4),
    default=READ_FOR_MEANING,
    help=f"Functions of each issue. A commit gets half. Default: {READ_FOR_MEANING}.",
)
@options.jobs_option
def leaders_command(
    tasks_file: Path,
    repos: Path,
    data: tuple[Path, ...],
    out: Path,
    mined: int | None,
    mine_from: str | None,
    count: int,
    jobs: int | None,
) -> None:
    """Write the text of the functions that the network puts first. Run it again to resume.

    \b
      grepo-train leaders --tasks train.jsonl.gz --repos repos --data prepared --out leaders
    """
    options.check_mining(mined, mine_from)
    prepared = reduce(Prepared.joined, map(Prepared.open, data)).part("train")
    if (prepared.recipe.features, prepared.recipe.protocol) != ("signals", "headline"):
        raise InputError(f"the bundled network cannot read {data[0]}: prepare it with no --recipe")
    entries = {entry.instance_id: entry for entry in prepared.entries}
    by_repo, written = defaultdict(list), 0
    with progress_bar() as progress:
        tasks = options.open_tasks(tasks_file, repos, None, False, progress)
        if mined:
            tasks += list(reworded_commits(tasks, repos, mined, progress, note, mine_from))
        for task in (it for it in tasks if it.instance_id in entries):
            by_repo[task.repo].append(task)
        if not by_repo:
            raise InputError(f"{data[0]} has none of the tasks: name the file that it is made of")
        for repo, own in by_repo.items():
            if (file := out / f"{repo.replace('/', '__')}{SUFFIX}").exists():
                continue
            reader = LeaderReader(
                prepared, {it.instance_id: entries[it.instance_id] for it in own}, count
            )
            found: list[Leaders] = []
            for task, outcome in Workers(repos, jobs).run(reader, own, progress, repo):
                if isinstance(outcome, Failure):
                    note(f"{task.instance_id}: {outcome.reason}")
                else:
                    found.append(outcome)
            if found:
                write_leaders(file, sorted(found))
                written += len(found)
    print_lines([f"Added {written:,} tasks to {out}."])


@click.command("tune-encoder")
@click.option("--leaders", type=FOLDER, required=True, multiple=True, help="What `leaders` wrote.")
@click.option("--out", type=FILE, required=True, help="The tuning.npz to write.")
@click.option(
    "--encoder",
    default=THOROUGH_ENCODER,
    metavar="NAME",
    help="A ModernBERT in safetensors. Default: that of --thorough.",
)
@click.option("--validation", type=FOLDER, multiple=True, help="Leaders to report the gain on.")
@click.option("--seed", type=click.IntRange(0, 2**32), default=0, metavar="N", help="Default: 0.")
@options.device_option
def tune_encoder_command(
    leaders: tuple[Path, ...],
    out: Path,
    encoder: str,
    validation: tuple[Path, ...],
    seed: int,
    device: str,
) -> None:
    """Teach an encoder what the network misses. It needs a GPU for more than a few tasks.

    \b
      grepo-train tune-encoder --leaders leaders --encoder ./granite --out granite/tuning.npz
    """
    tasks = [task for folder in leaders for task in read_leaders(folder)]
    tested = {
        folder: [task for task in read_leaders(folder) if task.label_count and task.queries]
        for folder in validation
    }
    require_training()
    from grepo_training.fitting.encoders.tuner import Plan, Tuner
    from grepo_training.fitting.team import lone_team

    tuner = Tuner(placed(encoder, Path.cwd()), Plan(seed=seed), lone_team(device).device)
    with progress_bar() as progress:
        tuner.fit(tasks, progress).write(out)
    print_lines([f"Wrote {out}."])
    for folder, own in tested.items():
        lifted = [task.scored(lifts) for task, lifts in zip(own, tuner.lifts(own), strict=True)]
        if gains := difference(lifted, [task.scored() for task in own]):
            cells = (f"{name} {cell(gains[key], '+.1f')}" for name, key in _REPORTED.items())
            print_lines([f"{folder}, {len(own):,} tasks: {', '.join(cells)}"])

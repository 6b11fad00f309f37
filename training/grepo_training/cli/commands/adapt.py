"""`adapt`. Torch is imported only once the input has been checked."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

import click

from grepo_indexer.errors import InputError
from grepo_indexer.git.repository import Repository
from grepo_indexer.progress import Progress
from grepo_indexer.terminal import one_line, progress_bar
from grepo_training.cli import options
from grepo_training.cli.options import FILE, FOLDER, note, refuse_options
from grepo_training.cli.tables import MINED_CAVEAT, aligned, cell
from grepo_training.fitting.adapting import storage
from grepo_training.fitting.adapting.adapt import Adaptation, adapt
from grepo_training.fitting.adapting.fixes import FEWEST_FIXES, Fixes, in_history
from grepo_training.fitting.adapting.verdict import MOST_CHANCE, Check, Verdict
from grepo_training.tasks.local import (
    mined_tasks,
    open_repository,
    own_tasks,
    remedy_for_few,
)
from grepo_training.tasks.task import Task, read_tasks

_ROWS = {
    "Acc@1": "function_acc@1",
    "Acc@5": "function_acc@5",
    "Acc@10": "function_acc@10",
    "MRR": "mrr",
}
_VERDICTS: dict[Verdict, str] = {
    "better": "The tuned model is better: chance rarely gives such a gain in MRR ({test}).",
    "no_gain": "The tuned model is not better: it gains no MRR.",
    "chance": "The tuned model is not clearly better: its gain in MRR may be chance ({test}).",
    "loses_top_ten": "The tuned model is not better: it gains MRR, but loses Acc@10.",
    "behind_installed": "The tuned model beats the bundled one, but not the one that is installed.",
}


@click.command("adapt")
@click.option(
    "--repo",
    type=FOLDER,
    default=".",
    metavar="PATH",
    help="The repository. Default: the one around the current folder.",
)
@click.option("--at", default="HEAD", metavar="REV", help="The newest commit. Default: HEAD.")
@click.option("--tasks", "tasks_file", type=FILE, help="Real issues, in place of commit messages.")
@options.all_commits_option
@click.option(
    "--limit",
    type=click.IntRange(min=FEWEST_FIXES),
    metavar="N",
    default=600,
    show_default=True,
    help="How many of the latest fixes to use.",
)
@click.option("--out", type=FILE, help="Write the tuned model here, and install nothing.")
@click.option("--remove", is_flag=True, help="Go back to the bundled model.")
@click.option("--json", "as_json", is_flag=True, help="Print the outcome as JSON.")
@options.jobs_option
def adapt_command(
    repo: Path,
    at: str,
    tasks_file: Path | None,
    all_commits: bool,
    limit: int,
    out: Path | None,
    remove: bool,
    as_json: bool,
    jobs: int | None,
) -> None:
    """Tune the bundled model on a repository's own fixes.

    It is checked on the newest fixes, which it does not learn from, and installed only if it is
    better. Run it again to resume.

    \b
    Examples:
      grepo-train adapt --repo ~/code/shop
      grepo-train adapt --repo ~/code/shop --tasks issues.jsonl.gz
      grepo-train adapt --repo ~/code/shop --remove
    """
    repository = open_repository(repo)
    if remove:
        others = ("at", "tasks_file", "all_commits", "limit", "out", "as_json", "jobs")
        refuse_options(others, "--remove tunes nothing")
        outcome = "Removed the" if storage.remove(repository) else "There is no"
        print(f"{outcome} adapted model: grepo uses the bundled one.")
        return
    if tasks_file:
        refuse_options(["all_commits"], "--tasks takes the place of commits")
        if out and out.resolve() == tasks_file.resolve():
            raise InputError(f"--out would overwrite the tasks, {out}: choose another path")
    commit = repository.resolve(at)
    with progress_bar() as progress:
        if tasks_file:
            tasks = _issues(repository, commit, tasks_file)[-limit:]
        else:
            tasks = _commits(repository, commit, limit, all_commits, progress)
        done = adapt(repository, commit, Fixes.split(tasks), out, jobs, progress, note)
    print(json.dumps(asdict(done), indent=2) if as_json else _render(done))


def _issues(repository: Repository, commit: str, tasks_file: Path) -> list[Task]:
    listed = read_tasks(tasks_file)
    tasks = in_history(repository, commit, own_tasks(repository, listed))
    if left_out := len(listed) - len(tasks):
        note(f"Tasks left out, as they repeat a fix or are not before {commit[:12]}: {left_out}")
    _check_count(tasks, str(tasks_file), "gather more, or leave out --tasks to use commit messages")
    return tasks


def _commits(
    repository: Repository, commit: str, limit: int, all_commits: bool, progress: Progress
) -> list[Task]:
    mined = mined_tasks(repository, commit, limit, all_commits, progress)
    tasks = in_history(repository, commit, mined)
    remedy = "raise --limit" if len(mined) == limit else remedy_for_few(repository, all_commits)
    _check_count(tasks, f"the history of {repository.root}", remedy)
    return tasks


def _check_count(tasks: list[Task], source: str, remedy: str) -> None:
    if len(tasks) < FEWEST_FIXES:
        raise InputError(
            f"adapting needs {FEWEST_FIXES} usable fixes, and {source} has {len(tasks)}: {remedy}"
        )


def _render(done: Adaptation) -> str:
    check = done.check
    test = f"p = {check.chance:.2g}; it must be at most {MOST_CHANCE}"
    lines = [
        f"Tuned on {done.older} fixes before commit {done.commit[:12]}.",
        f"Checked on {done.newest} newer ones, of which {check.scored} edit a function.",
        "",
        *_table(check),
        "",
        "Figures are percentages. A difference is tuned less bundled, with its 95% interval.",
        *([MINED_CAVEAT] if done.mined else []),
        "",
        _VERDICTS[check.verdict].format(test=test),
        *map(one_line, _consequence(done)),
    ]
    return "\n".join(lines)


def _table(check: Check) -> Iterator[str]:
    models = {"Bundled": check.bundled, "Installed": check.installed, "Tuned": check.tuned}
    shown = {name: figures for name, figures in models.items() if figures}
    rows = [["Functions", *shown, "Difference"]]
    for title, metric in _ROWS.items():
        values = (f"{100 * figures[metric].value:.1f}" for figures in shown.values())
        rows.append([title, *values, cell(check.difference[metric], "+5.1f")])
    return aligned(rows)


def _consequence(done: Adaptation) -> Iterator[str]:
    if done.out:
        yield f"Wrote it to {done.out}, for --model. Nothing was installed."
    elif done.installed:
        yield f"Installed it as {done.model}."
        yield "grepo now uses it in this repository; `grepo-train adapt --remove` undoes that."
    else:
        kept = "the model that was adapted earlier" if done.model else "the bundled model"
        yield f"Nothing was installed: grepo keeps using {kept}."

"""The subcommands of `grepo-train` that make and describe task files."""

import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import click

from grepo_indexer.errors import GrepoError, InputError
from grepo_indexer.terminal import progress_bar
from grepo_training.cli import options
from grepo_training.cli.options import COUNT, FILE, FOLDER, note
from grepo_training.cli.tables import render_sizes
from grepo_training.evaluation.task_sizes import statistics
from grepo_training.tasks.mining.mine import Filters, mine
from grepo_training.tasks.published.importing import data_files, import_files
from grepo_training.tasks.repos import find_repo
from grepo_training.tasks.sets import repositories
from grepo_training.tasks.task import Task, check_repo_name, write_tasks
from grepo_training.workers.executor import Workers

_MOST_PROBLEMS = 50  # A file of the wrong kind has one on every line.

_out_option = click.option(
    "--out", type=FILE, required=True, help="The task file to write; gzipped if it ends in .gz."
)


@click.command("collect")
@click.argument("names", nargs=-1, required=True, metavar="REPOS...")
@_out_option
@click.option("--limit", type=COUNT, metavar="N", help="Stop at this many tasks per repository.")
def collect_command(names: tuple[str, ...], out: Path, limit: int | None) -> None:
    """Make tasks of merged pull requests on GitHub. Run it again to resume.

    Each of REPOS is owner/name, grepo86 or nine. Set GITHUB_TOKEN first.

    \b
    Example:
      grepo-train collect pallets/flask --limit 100 --out flask.jsonl.gz
    """
    from grepo_training.tasks.github.collect import collect

    state = out.with_name(f"{out.name}.state")
    if out.exists() and not state.exists():
        raise InputError(f"{out} exists, with no {state.name} to resume from: choose another --out")
    collected = collect(repositories(names), state, limit, note)
    _note_skipped("pull requests", collected.skipped)
    _write(out, collected.tasks)
    if collected.failures:
        raise GrepoError("some tasks may be missing: the lines above give each cause")


@click.command("import")
@click.argument("sources", nargs=-1, required=True, metavar="SOURCE...")
@_out_option
@click.option("--split", metavar="NAME", help="Of a dataset (default: test) or a saved folder.")
@click.option("--repo", metavar="OWNER/NAME", help="The repository of rows that name none.")
@options.only_option
def import_command(
    sources: tuple[str, ...], out: Path, split: str | None, repo: str | None, only: str | None
) -> None:
    """Convert SWE-bench-style data, or GREPO's Arrow tables, to a task file.

    SOURCE is a JSON, JSON Lines, Parquet or Arrow file, a folder that `save_to_disk` wrote, or the
    name of a dataset on Hugging Face.

    \b
    Example:
      grepo-train import princeton-nlp/SWE-bench_Lite --out lite.jsonl.gz
    """
    repo = repo and check_repo_name(repo)
    paths = [path for source in sources for path in data_files(source, split)]
    if out.exists() and any(path.exists() and path.samefile(out) for path in paths):
        raise InputError(f"{out} is also the input: choose another --out")
    imported = import_files(paths, repo)
    for problem in imported.problems[:_MOST_PROBLEMS]:
        note(problem)
    if imported.problems:
        note(f"Bad rows left out: {len(imported.problems):,}")
    tasks = options.only_tasks(imported.tasks, only or None) if imported.tasks else []
    if undated := sum(not task.created_at for task in tasks):
        note(f"Tasks with no created_at, which a chronological split needs: {undated:,}")
    _write(out, tasks)


@click.command("mine")
@click.argument("names", nargs=-1, metavar="[REPOS]...")
@click.option("--repo", type=FOLDER, metavar="PATH", help="One clone or bare repository.")
@click.option("--name", metavar="OWNER/NAME", help="Its name. Default: from its folder.")
@click.option("--repos", type=FOLDER, metavar="DIR", help="Holds the clones of REPOS.")
@_out_option
@click.option("--at", default="HEAD", metavar="REV", help="The newest commit. Default: HEAD.")
@click.option("--limit", type=COUNT, default=1000, show_default=True, help="Tasks per repository.")
@click.option("--max-files", type=COUNT, default=10, show_default=True, help="Files per commit.")
@click.option("--max-lines", type=COUNT, default=400, show_default=True, help="Lines per commit.")
@click.option("--fixes", is_flag=True, help="Keep only commits whose message tells of a fix.")
def mine_command(
    names: tuple[str, ...],
    repo: Path | None,
    name: str | None,
    repos: Path | None,
    out: Path,
    at: str,
    limit: int,
    max_files: int,
    max_lines: int,
    fixes: bool,
) -> None:
    """Make tasks of commits, with the message as text.

    \b
    Example:
      grepo-train mine --repo . --out mined.jsonl.gz
      grepo-train mine pallets/flask pallets/click --repos repos --out mined.jsonl.gz
    """
    filters = Filters(limit, max_files, max_lines, fixes)
    tasks: list[Task] = []
    skipped: Counter[str] = Counter()
    failures = 0
    with progress_bar() as progress:
        if repo and not (names or repos):
            tasks, skipped = mine(repo, name, at, filters, progress)
        elif names and repos and not (repo or name):
            for each in repositories(names):
                try:
                    found, reasons = mine(_clone_of(repos, each), each, at, filters, progress)
                except GrepoError as error:
                    note(f"{each}: {error}")
                    failures += 1
                else:
                    tasks += found
                    skipped += reasons
        else:
            raise click.UsageError("Pass either --repo PATH, or REPOS with --repos DIR.")
    _note_skipped("commits", skipped)
    _write(out, tasks)
    if failures:
        raise GrepoError("some repositories are missing: the lines above give each cause")


@click.command("stats")
@options.tasks_option
@options.repos_option
@options.only_option
@click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
@options.clone_option
@options.jobs_option
@options.scheduler_option
def stats_command(
    tasks_file: Path,
    repos: Path,
    only: str | None,
    as_json: bool,
    clone: bool,
    jobs: int | None,
    scheduler: str | None,
) -> None:
    """Count tasks, and give quantiles of the sizes of their issues and fixes.

    \b
    Example:
      grepo-train stats --tasks flask.jsonl.gz --repos repos --clone
    """
    with progress_bar() as progress:
        tasks = options.open_tasks(tasks_file, repos, only, clone, progress)
        report = statistics(tasks, Workers(repos, jobs, scheduler), progress)
    print(json.dumps(report, indent=2) if as_json else "\n".join(render_sizes(report)))


def _clone_of(repos: Path, name: str) -> Path:
    try:
        return find_repo(repos, name)
    except InputError:  # Its remedy is an option that `mine` does not have.
        place = repos / name.replace("/", "__")
        raise InputError(f"there is no clone at {place}: clone it there") from None


def _note_skipped(what: str, reasons: Counter[str]) -> None:
    for reason, count in reasons.most_common():
        note(f"Skipped {what} ({reason}): {count:,}")


def _write(out: Path, tasks: Sequence[Task]) -> None:
    if not tasks:
        raise InputError(f"found no tasks, so {out} is not written: check the source")
    try:
        write_tasks(out, tasks)
    except OSError as error:
        raise GrepoError(f"cannot write {out} ({error.strerror}): choose another --out") from None
    print(f"Wrote {len(tasks):,} task{'s' * (len(tasks) != 1)}")

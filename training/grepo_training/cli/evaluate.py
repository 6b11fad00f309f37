"""The `grepo-eval` command."""

import json
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import asdict, replace
from pathlib import Path

import click

from grepo_indexer.errors import InputError
from grepo_indexer.git.repository import Repository
from grepo_indexer.terminal import progress_bar, run_command
from grepo_model.extras.own_models import check_models
from grepo_model.ranking.failures.network import load_run_network
from grepo_model.ranking.network import load_network
from grepo_model.settings.sources import read_settings, settings_from
from grepo_training.cli import options
from grepo_training.cli.options import COUNT, FILE, FOLDER, note, refuse_options
from grepo_training.cli.tables import render
from grepo_training.evaluation.entropy_report import check_plotting, plot
from grepo_training.evaluation.evaluate import DEPTH, METHODS, WITHOUT_TESTS, Setup, evaluate
from grepo_training.evaluation.from_runs import GIVEN, FromRuns
from grepo_training.evaluation.predictions import read_predictions, write_predictions
from grepo_training.evaluation.report import build_report
from grepo_training.tasks import local
from grepo_training.tasks.labels import PROTOCOLS
from grepo_training.tasks.recording.records import Records
from grepo_training.tasks.sets import repo_key
from grepo_training.tasks.splits import split_tasks
from grepo_training.tasks.task import Task, read_tasks
from grepo_training.workers.executor import Workers

_RANKING_OPTIONS = (
    *("method", "model", "adapted", "traces", "entropy", "plot_file", "predictions"),
    *("thorough", "encoder", "llm", "llm_url", "rerank", "device", "own_settings"),
)
_FEW_FIXES = 20


@click.command("grepo-eval", context_settings={"help_option_names": ["-h", "--help"]})
@click.option(
    "--repo", type=FOLDER, metavar="PATH", help="One repository, to score on its latest fixes."
)
@click.option(
    "--tasks",
    "tasks_file",
    type=FILE,
    help="JSON Lines, gzipped or not, with SWE-bench's field names.",
)
@click.option(
    "--repos",
    type=FOLDER,
    metavar="DIR",
    help="Holds the tasks' clones or bare repositories, at owner__name or owner/name.",
)
@click.option(
    "--runs", type=FOLDER, metavar="DIR", help="Recorded runs, as the tasks: such as runs/fixes."
)
@click.option(
    "--given",
    type=click.Choice(GIVEN),
    default="both",
    show_default=True,
    help="With --runs: the issue and the run, either alone, or only the run's output.",
)
@click.option("--run-model", type=FILE, help="From `grepo-train fit-runs`, for the bundled one.")
@click.option("--at", default="HEAD", metavar="REV", help="The newest fix. Default: HEAD.")
@click.option(
    "--limit", type=COUNT, metavar="N", default=100, show_default=True, help="How many fixes."
)
@options.all_commits_option
@options.only_option
@options.split_option
@options.test_repos_option
@click.option(
    "--protocol",
    type=click.Choice(PROTOCOLS),
    default="headline",
    show_default=True,
    help="Label and rank functions outside tests; or functions and classes, in tests too.",
)
@click.option(
    "--method",
    type=click.Choice(METHODS),
    default="gnn",
    show_default=True,
    help="The network; the same without history, or without tests; or a baseline.",
)
@click.option("--model", type=FILE, help="An exported model to use in place of the bundled one.")
@click.option(
    "--adapted", is_flag=True, help="Use each repository's model from `grepo-train adapt`."
)
@click.option("--thorough", is_flag=True, default=None, help="As for `grepo localize`.")
@click.option("--encoder", metavar="NAME", help="An embedding model, as for `grepo localize`.")
@click.option("--llm", metavar="NAME", help="A GGUF model, or one of --llm-url, as the rewriter.")
@click.option("--llm-url", metavar="URL", help="An OpenAI-compatible endpoint.")
@click.option("--rerank", is_flag=True, default=None, help="Have the LLM reorder the top 20.")
@click.option("--device", metavar="auto|cpu|cuda", help="Where models run. Default: auto.")
@click.option(
    "--settings", "own_settings", is_flag=True, help="Use the models that your settings choose."
)
@click.option("--traces", is_flag=True, help="Use the traces that each repository has recorded.")
@click.option("--entropy", is_flag=True, help="Report how much doubt the matched tests remove.")
@click.option(
    "--plot", "plot_file", type=FILE, help="Draw the entropies to this .png, .svg or .pdf."
)
@click.option("--predictions", type=FILE, help=f"Write each task's top {DEPTH} functions here.")
@click.option("--score", type=FILE, help="Score this predictions file, and rank nothing.")
@click.option("--against", type=FILE, help="Compare with this predictions file, task by task.")
@click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
@options.clone_option
@options.jobs_option
@options.scheduler_option
def command(
    repo: Path | None,
    tasks_file: Path | None,
    repos: Path | None,
    runs: Path | None,
    given: str,
    run_model: Path | None,
    at: str,
    limit: int,
    all_commits: bool,
    only: str | None,
    split: str | None,
    test_repos: str | None,
    protocol: str,
    method: str,
    model: Path | None,
    adapted: bool,
    traces: bool,
    entropy: bool,
    plot_file: Path | None,
    predictions: Path | None,
    score: Path | None,
    against: Path | None,
    as_json: bool,
    clone: bool,
    jobs: int | None,
    scheduler: str | None,
    own_settings: bool,
    **given_settings: object,
) -> None:
    """Measure how often the functions that real fixes changed are ranked first.

    \b
    Examples:
      grepo-eval --repo ~/code/shop
      grepo-eval --tasks tasks.jsonl --repos repos --clone
      grepo-eval --runs runs/fixes --repos repos --given run
      grepo-eval --tasks tasks.jsonl --repos repos --protocol grepo --split chronological
      grepo-eval --tasks tasks.jsonl --repos repos --score theirs.jsonl --against ours.jsonl
    """
    _check_source(repo, tasks_file, repos, runs)
    run_model = run_model.resolve() if run_model else None
    recorded = FromRuns(Records(runs.resolve()), given, run_model) if runs else None
    settings = (
        read_settings(None, given_settings).settings
        if own_settings
        else settings_from(given_settings)
    )
    setup = Setup(
        method,
        model or settings.model,
        traces,
        entropy or plot_file is not None,
        protocol,
        adapted=adapted,
        settings=replace(settings, exclude=()),
        runs=recorded,
    )
    if score:
        refuse_options(_RANKING_OPTIONS, "--score ranks nothing")
    _check_setup(setup)
    repository = local.open_repository(repo) if repo else None
    listed = read_tasks(tasks_file) if tasks_file else []
    if recorded:
        listed = _recorded_tasks(recorded)
    if repository and not tasks_file:
        listed = _latest_fixes(repository, at, limit, all_commits)
    own = local.own_tasks(repository, listed) if repository else listed
    tasks = _select(own, only, split, test_repos)
    if repos:
        options.check_folder(repos, clone=clone)
    wanted, known = [task.instance_id for task in tasks], {task.instance_id for task in listed}
    scored = read_predictions(score, wanted, known) if score else None
    other = read_predictions(against, wanted, known) if against else None
    if plot_file:
        check_plotting(plot_file)
    inputs = {"the tasks": tasks_file, "the model": model, "the file of --against": against}
    for option, path in (("--predictions", predictions), ("--plot", plot_file)):
        if path:
            _check_writable(option, path, inputs)
    if repository and method != "bm25" and not (model or score):
        _warn_if_trained_on(tasks)
    clones = local.as_clones(repository, tasks) if repository else nullcontext(repos or Path())
    with clones as folder, progress_bar() as progress:
        workers, theirs = Workers(folder, jobs, scheduler), scored.rankings if scored else None
        outcomes = evaluate(tasks, workers, setup, progress, clone=clone, rankings=theirs)
    if predictions:
        rankings = {task.instance_id: outcome.functions for task, outcome in outcomes.items()}
        write_predictions(predictions, rankings)
    report = build_report(outcomes, setup, split=split, predictions=scored, against=other)
    print(json.dumps(asdict(report), indent=2) if as_json else render(report))
    if plot_file and report.entropy:
        plot(report.entropy, plot_file)


def _recorded_tasks(recorded: FromRuns) -> list[Task]:
    if not (tasks := [task for task in recorded.records.tasks() if task.patch]):
        raise InputError(
            f"{recorded.records.folder} has no run of a real issue: "
            "name the folder fixes or snippets that `grepo-train record` made"
        )
    load_run_network(recorded.model)  # A bad model is one error, not a miss on every task.
    return tasks


def _check_source(
    repo: Path | None, tasks_file: Path | None, repos: Path | None, runs: Path | None
) -> None:
    if not (repo or ((tasks_file or runs) and repos)):
        raise click.UsageError("Pass --repo PATH, or --tasks FILE or --runs DIR with --repos DIR.")
    if runs:
        others = ("repo", "tasks_file", "at", "limit", "all_commits", "protocol")
        refuse_options(others, "--runs has the tasks")
    else:
        refuse_options(("given", "run_model"), "there is no --runs")
    if repo:
        refuse_options(("repos", "clone", "scheduler"), "--repo reads one clone, on this machine")
    if tasks_file:
        refuse_options(("at", "limit", "all_commits"), "--tasks takes the place of commits")


def _latest_fixes(repository: Repository, at: str, limit: int, all_commits: bool) -> list[Task]:
    with progress_bar() as progress:
        tasks = local.mined_tasks(repository, repository.resolve(at), limit, all_commits, progress)
    if not tasks:
        remedy = local.remedy_for_few(repository, all_commits)
        raise InputError(f"the history of {repository.root} has no usable fix: {remedy}")
    if len(tasks) < min(limit, _FEW_FIXES):
        remedy = local.remedy_for_few(repository, all_commits)
        note(f"With so few fixes ({len(tasks)}), the figures say little: {remedy}")
    return tasks


def _warn_if_trained_on(tasks: Sequence[Task]) -> None:
    learned = set(map(repo_key, load_network().metadata["data"]["repositories"]))
    for name in sorted({task.repo for task in tasks if repo_key(task.repo) in learned}):
        note(f"The bundled model learned from issues of {name}, which may flatter these figures")


def _select(
    tasks: Sequence[Task], only: str | None, split: str | None, test_repos: str | None
) -> Sequence[Task]:
    if test_repos is not None and not split:
        raise InputError("--test-repos needs --split: add it, or choose repositories with --only")
    tasks = options.only_tasks(tasks, only)
    if split:
        parts = split_tasks(tasks, split, test_repos)
        if not (tasks := [task for task in parts if parts[task] == "test"]):
            raise InputError(
                f"the {split} split tests none of these tasks: "
                "name other repositories with --test-repos, or leave out --split"
            )
    return tasks


def _check_setup(setup: Setup) -> None:
    if setup.method == "ochiai" and not (setup.runs and setup.runs.given in ("both", "run")):
        raise InputError("--method ochiai ranks from a run: pass --runs, and give it the run")
    if setup.model and setup.method == "bm25":
        raise InputError(f"--method {setup.method} has no model: leave out --model")
    if setup.adapted and (setup.model or setup.method == "bm25"):
        other = "--model" if setup.model else "--method bm25"
        raise InputError(f"{other} takes the place of an adapted model: leave out --adapted")
    if (setup.traces or setup.entropy) and setup.method in WITHOUT_TESTS:
        raise InputError(
            f"--method {setup.method} uses no tests: leave out --traces, --entropy and --plot"
        )
    if setup.entropy and setup.protocol == "grepo":
        raise InputError("entropies need the headline labels: leave out --protocol grepo")
    own = setup.settings
    if setup.method == "bm25" and (own.encoder or own.llm or own.llm_url):
        raise InputError("--method bm25 uses no encoder and no LLM: leave them out")
    check_models(own)  # A bad model is one error, not a miss on every task.


def _check_writable(option: str, path: Path, inputs: dict[str, Path | None]) -> None:
    """Fails before the long run, and keeps an earlier file until there is a new one."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.open("a").close()
    except OSError as error:
        raise InputError(f"cannot write {path} ({error.strerror}): choose another path") from None
    for name, read in inputs.items():
        if read and read.exists() and path.samefile(read):
            raise InputError(f"{option} would overwrite {name}, {path}: choose another path")


def main() -> None:
    run_command(command, "grepo-eval")

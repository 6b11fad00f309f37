"""`grepo trace`."""

from __future__ import annotations

import shutil
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import click

from grepo.cli import views
from grepo.cli.options import repo_option
from grepo.operations.wording import count
from grepo_indexer.errors import GrepoError, InputError
from grepo_indexer.terminal import print_lines, tell

if TYPE_CHECKING:
    from grepo_indexer.index import Index
    from grepo_indexer.runs.recording import Recording

# Of pytest. 0 and 1 say that it ran to the end, whether tests failed or not.
_BAD_USAGE, _NO_TESTS = 4, 5


@click.command()
@click.argument("pytest_args", nargs=-1, type=click.UNPROCESSED)
@click.option(
    "--python",
    metavar="PATH",
    help="The project's Python, or its environment's folder. Default: the active one.",
)
@click.option(
    "--import",
    "data_file",
    metavar="FILE",
    help="Run nothing: read a coverage.py data file that has a context for each test.",
)
@click.option("--clear", is_flag=True, help="Run nothing: remove all traces.")
@repo_option
def trace(
    pytest_args: tuple[str, ...], python: str | None, data_file: str | None, clear: bool, repo: str
) -> None:
    """Run pytest, and record which functions each test runs.

    Queries then know what the tests that match an issue really reach. It runs the
    repository's code, as pytest does. What follows `--` goes to pytest.

    \b
      grepo trace -- tests -n 4
      grepo trace --import .coverage
    """
    if sum([bool(pytest_args) or python is not None, data_file is not None, clear]) > 1:
        raise click.UsageError("Choose one: running pytest, --import or --clear.")
    from grepo_indexer.index import Index

    with closing(Index(repo)) as index:
        try:
            if clear:
                _clear(index)
            elif data_file is not None:
                _import(index, Path(data_file))
            else:
                _run(index, python, pytest_args)
        finally:
            views.tell_notes(index.take_notes())


def _run(index: Index, chosen: str | None, arguments: tuple[str, ...]) -> None:
    from grepo.tracing.runner import find_python, run_pytest
    from grepo_indexer.runs.runs import new_run, store_abandoned, store_run

    root = index.repository.root
    if index.repository.bare:
        raise InputError(f"{root} has no working tree to run tests in: trace a checkout of it")
    folder = Path.cwd() if Path.cwd().is_relative_to(root) else root
    python = find_python(chosen, folder)
    store_abandoned(index)
    with new_run(index) as run:
        ended = run_pytest(python, arguments, folder, run)
        with views.progress() as progress:
            recording = store_run(index, run, progress)
    is_stored = bool(recording.tests and recording.calls)
    if is_stored:
        _report("Traced", recording)
    kept = "the tests that finished are kept" if is_stored else "nothing was traced"
    if ended.signal:
        tell(f"grepo: interrupted; {kept}")
        raise click.exceptions.Exit(128 + ended.signal)
    if ended.status in (_BAD_USAGE, _NO_TESTS):
        problem = "found no tests" if ended.status == _NO_TESTS else "could not start"
        raise InputError(f"pytest {problem}: see its output, and check the arguments after `--`")
    if ended.status not in (0, 1):
        raise GrepoError(
            f"pytest stopped early (status {ended.status}), and {kept}: see its output"
        )
    if not is_stored:
        cause = "no test ran a function of this repository: see pytest's output"
        raise GrepoError(f"nothing was traced; {(recording.notes or [cause])[0]}")


def _import(index: Index, file: Path) -> None:
    from grepo_indexer.runs.coverage_data import read_coverage
    from grepo_indexer.runs.runs import store_abandoned
    from grepo_indexer.runs.traces.writer import save

    with views.progress() as progress:
        snapshot = index.snapshot(progress=progress)
    recording = read_coverage(file, index, snapshot)
    store_abandoned(index)
    save(index, snapshot, recording)
    _report("Imported", recording)


def _clear(index: Index) -> None:
    from grepo_indexer.runs.traces.store import traces_folder

    folder = traces_folder(index.repository)
    try:
        shutil.rmtree(folder)
    except FileNotFoundError:
        print_lines(["There are no traces."])
    except OSError as error:
        raise GrepoError(f"cannot remove {folder} ({error.strerror}): remove it by hand") from error
    else:
        print_lines(["Removed all traces."])


def _report(verb: str, recording: Recording) -> None:
    tests = count(len(recording.tests), "test")
    failing = f" ({len(recording.failing):,} failing)" if recording.failing else ""
    functions = count(len(recording.functions), "function")
    print_lines([f"{verb} {tests}{failing}, which ran {functions}."])
    views.tell_notes(recording.notes)

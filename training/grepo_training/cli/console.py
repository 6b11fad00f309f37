"""What `grepo-train` and `grepo-eval` share: options, progress, and how a command ends."""

import errno
import io
import os
import sys
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

import click
from click.core import ParameterSource
from rich import progress as bars
from rich.console import Console

from grepo_indexer.errors import GrepoError, InputError
from grepo_indexer.escapes import printable
from grepo_indexer.progress import Progress
from grepo_training.tasks.splits import SPLITS

_SECONDS_BETWEEN_LINES = 30
_INTERRUPTED = 130

FILE = click.Path(dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)
COUNT = click.IntRange(min=1)

tasks_option = click.option(
    "--tasks",
    "tasks_file",
    type=FILE,
    required=True,
    help="JSON Lines, gzipped or not, with SWE-bench's field names.",
)
repos_option = click.option(
    "--repos",
    type=FOLDER,
    metavar="DIR",
    required=True,
    help="Holds clones or bare repositories, at owner__name or owner/name.",
)
clone_option = click.option(
    "--clone", is_flag=True, help="Get missing repositories and commits from GitHub."
)
jobs_option = click.option(
    "--jobs", type=COUNT, metavar="N", help="Processes. Default: one per core."
)
scheduler_option = click.option(
    "--scheduler", metavar="ADDRESS", help="Run the tasks on this Dask cluster."
)
only_option = click.option(
    "--only", metavar="REPOS", help="Keep these repositories' tasks: owner/name, grepo86 or nine."
)
split_option = click.option(
    "--split",
    type=click.Choice(SPLITS),
    help="Hold out each repository's latest fifth of tasks, or whole repositories.",
)
test_repos_option = click.option(
    "--test-repos",
    metavar="REPOS",
    help="Those to test on. Default: nine if zero-shot, and all if chronological.",
)


def run(command: click.Command) -> NoReturn:
    """Exits with 0, with 2 for bad usage or input, or with 1. An error is one line."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        status = command.main(standalone_mode=False)
        sys.stdout.flush()
    except (click.Abort, KeyboardInterrupt):
        sys.exit(_INTERRUPTED)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(2)
    except click.UsageError as error:
        _fail(f"{error.format_message()} See --help.", 2)
    except click.ClickException as error:
        _fail(error.format_message(), error.exit_code)
    except InputError as error:
        _fail(str(error), 2)
    except (GrepoError, OSError) as error:
        if _is_closed_pipe(error):
            # Python flushes stdout again as it exits, and would complain.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            sys.exit(1)
        _fail(str(error), 1)
    except Exception as error:
        if os.environ.get("GREPO_DEBUG"):
            raise
        _fail(f"{type(error).__name__}: {error} (set GREPO_DEBUG=1 for the traceback)", 1)
    sys.exit(status if isinstance(status, int) else 0)


def refuse_options(names: Collection[str], reason: str) -> None:
    """Fails if the running command was given any of these parameters."""
    context = click.get_current_context()
    for option in context.command.params:
        source = context.get_parameter_source(str(option.name))
        if option.name in names and source is not ParameterSource.DEFAULT:
            raise InputError(f"{reason}: leave out {option.opts[0]}")


def one_line(text: str) -> str:
    """Messages of git and of libraries may span lines, which read best joined by spaces."""
    return printable(" ".join(text.split()))


def note(text: str) -> None:
    """Writes a line to stderr, above any progress bar."""
    print(one_line(text), file=sys.stderr, flush=True)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar for each stage in a terminal. A log gets a line now and then."""
    console = Console(stderr=True)
    if not console.is_terminal:
        yield _progress_lines()
        return
    display = bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeElapsedColumn(),
        bars.TimeRemainingColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
    )
    stages: dict[str, bars.TaskID] = {}

    def report(stage: str, done: int, total: int) -> None:
        if stage not in stages:
            stages[stage] = display.add_task(printable(stage))
        display.update(stages[stage], completed=done, total=total)

    with display:
        yield report


def _progress_lines() -> Progress:
    latest = time.monotonic()

    def report(stage: str, done: int, total: int) -> None:
        nonlocal latest
        if time.monotonic() - latest >= _SECONDS_BETWEEN_LINES:
            latest = time.monotonic()
            note(f"{stage}: {done}/{total}")

    return report


def _is_closed_pipe(error: Exception) -> bool:
    """Windows says EINVAL, as it does of a bad file name. That error has the name."""
    if sys.platform == "win32" and isinstance(error, OSError) and error.errno == errno.EINVAL:
        return error.filename is None
    return isinstance(error, BrokenPipeError)


def _fail(message: str, status: int) -> NoReturn:
    note(f"error: {message}")
    sys.exit(status)

"""What every command shares: its output, messages and progress, and how it ends."""

import errno
import io
import json
import os
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from textwrap import shorten
from typing import Any, NoReturn, TextIO

import click

from grepo_indexer.errors import GrepoError, InputError
from grepo_indexer.escapes import printable
from grepo_indexer.progress import Progress, unit_of
from grepo_indexer.runs.commands.launch import ONE_THREAD

_FAILED = 1
_BAD_INPUT = 2
_INTERRUPTED = 130
_LONGEST_USAGE_ERROR = 200  # One may quote an argument, and that may be a whole issue.
_SECONDS_BETWEEN_LINES = 30
_ASCII_FORMS = {"→": "->", "←": "<-", "…": "..."}


def use_one_thread_for_matrices() -> None:
    """Before NumPy loads. Ours are small, and on a busy machine its threads wait for each other."""
    os.environ.setdefault(*ONE_THREAD)


def run_command(command: click.Command, name: str) -> NoReturn:
    """Every way that it can end becomes an exit code and at most one line, `name: cause`."""

    def fail(message: str, code: int) -> NoReturn:
        tell(f"{name}: {message}")
        sys.exit(code)

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status = command.main(prog_name=name, standalone_mode=False, windows_expand_args=False)
        if sys.stdout is not None:
            sys.stdout.flush()
    except (click.Abort, KeyboardInterrupt):
        sys.exit(_INTERRUPTED)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(_BAD_INPUT)
    except click.UsageError as error:
        cause = shorten(error.format_message(), _LONGEST_USAGE_ERROR, placeholder=" ...")
        path = error.ctx.command_path if error.ctx else f"{name} COMMAND"
        fail(f"{cause} See `{path} --help`.", _BAD_INPUT)
    except Exception as error:
        if _is_closed_pipe(error):
            _discard_output()
            sys.exit(_FAILED)
        if os.environ.get("GREPO_DEBUG"):
            raise
        if isinstance(error, GrepoError | OSError):
            fail(str(error), _BAD_INPUT if isinstance(error, InputError) else _FAILED)
        cause = one_line(f"{type(error).__name__} ({error})")
        fail(f"unexpected {cause}: set GREPO_DEBUG=1 to see where it arose", _FAILED)
    sys.exit(status if isinstance(status, int) else 0)


def styled(text: str, *, color: str | None = None, bold: bool = False, dim: bool = False) -> str:
    """The only escapes in the result are those of the style."""
    return click.style(printable(text), fg=color, bold=bold or None, dim=dim or None)


def one_line(text: str) -> str:
    """Messages of git and of libraries may span lines, which read best joined by spaces."""
    return printable(" ".join(text.split()))


def print_lines(lines: Iterable[str]) -> None:
    """Results. The caller has passed all foreign text through `printable` or `styled`."""
    try:
        _write("\n".join(lines), sys.stdout)
    except OSError as error:
        if _is_closed_pipe(error):
            raise BrokenPipeError(errno.EPIPE, error.strerror) from error  # Click ends quietly.
        _discard_output()
        raise GrepoError(
            f"cannot write the output ({error.strerror}): send it elsewhere"
        ) from error


def print_json(value: dict[str, Any]) -> None:
    print_lines([json.dumps(value, indent=2)])


def tell(message: str) -> None:
    """One line on stderr, above any progress bar."""
    _write(printable(message), sys.stderr)


@contextmanager
def progress_bar(*, fewest_steps: int = 0, announce: bool = False) -> Iterator[Progress]:
    """A bar for each stage on a terminal. A log gets a line now and then.

    Stages with fewer steps are not shown. With `announce`, a log also gets a line as each begins.
    """
    with ExitStack() as stack:
        shown: Progress | None = None

        def report(stage: str, done: int, total: int) -> None:
            nonlocal shown
            if total < fewest_steps or sys.stderr is None:
                return
            if shown is None:
                is_terminal = sys.stderr.isatty() or os.environ.get("TTY_COMPATIBLE") == "1"
                shown = stack.enter_context(_bars()) if is_terminal else _log_lines(announce)
            shown(stage, done, total)

        yield report


@contextmanager
def _bars() -> Iterator[Progress]:
    from rich import progress
    from rich.console import Console

    tasks: dict[str, progress.TaskID] = {}
    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(compact=True),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    ) as bars:

        def advance(stage: str, done: int, total: int) -> None:
            if stage not in tasks:
                tasks[stage] = bars.add_task(printable(stage), total=total)
            bars.update(tasks[stage], completed=done, total=total)

        yield advance


def _log_lines(announce: bool) -> Progress:
    current_stage, latest = "", time.monotonic()

    def report(stage: str, done: int, total: int) -> None:
        nonlocal current_stage, latest
        if announce and stage != current_stage:
            tell(f"{stage}: {total:,} {unit_of(stage)}")
        elif time.monotonic() - latest >= _SECONDS_BETWEEN_LINES:
            tell(f"{stage}: {done}/{total}")
        else:
            return
        current_stage, latest = stage, time.monotonic()

    return report


def _write(text: str, stream: TextIO | None) -> None:
    if stream is None:  # As after `2>&-`.
        return
    encoding = stream.encoding or "utf-8"  # Under a bar, stderr is a stand-in that has none.
    for symbol, plain in _ASCII_FORMS.items():
        if not symbol.encode(encoding, "ignore"):
            text = text.replace(symbol, plain)
    text = text.encode(encoding, "backslashreplace").decode(encoding)
    colorless = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    click.echo(text, stream, color=False if colorless else None)


def _is_closed_pipe(error: Exception) -> bool:
    """Windows says EINVAL, as it does of a bad file name. That error has the name."""
    if sys.platform == "win32" and isinstance(error, OSError) and error.errno == errno.EINVAL:
        return error.filename is None
    return isinstance(error, BrokenPipeError)


def _discard_output() -> None:
    """Python would try to write what is still buffered as it exits, and complain again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())

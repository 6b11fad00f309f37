"""Runs pytest in the project's own Python, with the recorder."""

import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from grepo.tracing.pythons import ACTIVE, ON_PATH, probe, programs
from grepo_indexer.errors import InputError
from grepo_indexer.runs.commands.launch import users_environment

_RECORDER = Path(__file__).with_name("standalone")
_REMEDY = "activate the project's environment, or name its Python with --python"
_PROBLEMS = {
    b"old": "is older than Python 3.9: use a newer one, or --import",
    b"bare": f"has no pytest: {_REMEDY}",
    b"ready": None,
}


def find_python(chosen: str | None, folder: Path) -> str:
    """`chosen` is a program or an environment's folder. By default, the active environment's.

    With none active, the first that has pytest: the one on the path, then our own.
    """
    chosen = chosen or next(filter(None, map(os.environ.get, ACTIVE)), None)
    problems = []
    for python in programs([*ON_PATH, sys.executable] if chosen is None else [chosen]):
        problem = _PROBLEMS.get(probe(python, folder), f"is not a working Python: {_REMEDY}")
        if problem is None:
            return python
        problems.append(f"{python} {problem}")
    raise InputError(problems[0] if problems else f"there is no Python at {chosen}: {_REMEDY}")


class Ending(NamedTuple):
    status: int  # Pytest's. Negative if a signal ended it.
    signal: int  # What we were sent meanwhile, or 0.


def run_pytest(python: str, arguments: Sequence[str], folder: Path, run: Path) -> Ending:
    """It has the terminal to itself. We outlive it, to store what it finished."""
    search_path = filter(None, [os.environ.get("PYTHONPATH"), str(_RECORDER)])
    ours = {"PYTHONPATH": os.pathsep.join(search_path), "GREPO_TRACE_RUN": str(run)}
    command = [python, "-m", "grepo_recorder", *arguments]
    process = subprocess.Popen(command, cwd=folder, env=users_environment() | ours)
    received = 0

    def pass_on(number: int, frame: object) -> None:
        nonlocal received
        received = number
        if number != signal.SIGINT or not _has_heard_too():
            process.send_signal(number)

    earlier = {number: signal.signal(number, pass_on) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        status = process.wait()
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
    return Ending(status, received)


def _has_heard_too() -> bool:
    """A terminal sends Ctrl-C to pytest as well, and a second would cut its teardown short."""
    if sys.platform == "win32":
        return True
    for stream in range(3):
        with suppress(OSError):
            return os.tcgetpgrp(stream) == os.getpgrp()
    return False

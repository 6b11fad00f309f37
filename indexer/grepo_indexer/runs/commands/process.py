"""Runs a command to its end, or stops it and all that it started."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from io import BufferedReader
from pathlib import Path
from typing import Literal, NamedTuple

from grepo_indexer.errors import InputError
from grepo_indexer.runs.commands.launch import Echo

_KEPT_BYTES = 200_000
_BETWEEN_SAMPLES = 0.2
_TO_ANSWER, _TO_TIDY_UP = 1.0, 3.0
_POLL = 0.05


class Exit(NamedTuple):
    status: int  # Negative if a signal ended it.
    output: str  # The end of both streams.
    stopped: Literal["", "time", "user"] = ""


def run_process(
    command: Sequence[str],
    folder: Path,
    env: Mapping[str, str],
    seconds: float,
    echo: Echo | None = None,
    cancelled: threading.Event | None = None,
) -> Exit:
    """It has no input and no terminal, so Ctrl-C comes to us, and we ask where it was first."""
    try:
        process = subprocess.Popen(
            command,
            cwd=folder,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
    except (OSError, ValueError) as error:
        raise InputError(
            f"cannot run {command[0]} ({getattr(error, 'strerror', error)}): "
            "activate the project's environment, or give the program's path"
        ) from error
    output = bytearray()
    reader = threading.Thread(target=_read, args=(process.stdout, output, echo), daemon=True)
    reader.start()
    try:
        with _ending_in_order():
            if stopped := _wait(process, seconds, cancelled):
                _stop(process)
    except BaseException:
        _kill(process)
        raise
    reader.join(_TO_ANSWER)  # A server that it left running still holds the pipe.
    return Exit(process.wait(), bytes(output).decode(errors="replace"), stopped)


@contextmanager
def _ending_in_order() -> Iterator[None]:
    """If we are told to end, or the terminal closes, the command must not run on without us."""
    is_main = threading.current_thread() is threading.main_thread()
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    ours = [it for it in numbers if is_main and signal.getsignal(it) is signal.SIG_DFL]
    for number in ours:
        signal.signal(number, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        for number in ours:
            signal.signal(number, signal.SIG_DFL)


def _read(stream: BufferedReader, output: bytearray, echo: Echo | None) -> None:
    with stream:
        while data := stream.read1():
            output += data
            del output[:-_KEPT_BYTES]
            if echo:
                with suppress(OSError):
                    echo(data)


def _wait(
    process: subprocess.Popen[bytes], seconds: float, cancelled: threading.Event | None
) -> Literal["", "time", "user"]:
    deadline = time.monotonic() + seconds
    try:
        while not _has_ended(process, _POLL):
            if cancelled and cancelled.is_set():
                return "user"
            if time.monotonic() > deadline:
                return "time"
    except KeyboardInterrupt:
        return "user"
    return ""


def _stop(process: subprocess.Popen[bytes]) -> None:
    """Other programs than an observed Python ignore SIGURG."""
    if sys.platform != "win32":
        steps = (signal.SIGURG, _BETWEEN_SAMPLES), (signal.SIGURG, _TO_ANSWER)
        for number, patience in (*steps, (signal.SIGINT, _TO_TIDY_UP)):
            with suppress(OSError):
                os.killpg(process.pid, number)
            _has_ended(process, patience)
    _kill(process)


def _kill(process: subprocess.Popen[bytes]) -> None:
    with suppress(OSError):
        if sys.platform == "win32":
            subprocess.run(["taskkill", "/T", "/F", "/PID", str(process.pid)], capture_output=True)
        else:
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def _has_ended(process: subprocess.Popen[bytes], patience: float) -> bool:
    with suppress(subprocess.TimeoutExpired):
        process.wait(patience)
    return process.returncode is not None

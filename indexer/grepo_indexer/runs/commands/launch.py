"""A command as the user gives it, and how it is to be run."""

import os
import shlex
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from grepo_indexer.errors import InputError

TIME_LIMIT, CONTRAST_SECONDS = 120.0, 5.0
_OPERATORS = frozenset(["&&", "||", "|", ";", ">", ">>", "<", "2>", "2>&1", "&"])

# We set it for ourselves. No user spells it so, and so theirs is passed on and ours is not.
ONE_THREAD = "OPENBLAS_NUM_THREADS", "01"

Echo = Callable[[bytes], object]


def users_environment() -> dict[str, str]:
    return dict(item for item in os.environ.items() if item != ONE_THREAD)


@dataclass(frozen=True, slots=True)
class Launch:
    """How a command is run."""

    folder: Path
    seconds: float = TIME_LIMIT
    contrast: float = CONTRAST_SECONDS  # For the passing tests nearest to those that fail.
    echo: Echo | None = None  # Is given the command's output as it comes.
    cancelled: threading.Event | None = None
    env: Mapping[str, str] = field(default_factory=users_environment)
    wrapper: tuple[str, ...] = ()  # A program that runs the command, such as a sandbox.

    def __post_init__(self) -> None:
        if not self.seconds > 0:
            raise InputError(f"the time limit is {self.seconds:g} s: give a positive number")
        if not self.contrast >= 0:
            raise InputError(f"the time for contrast is {self.contrast:g} s: give 0 or more")


def split_command(command: str | Sequence[str]) -> tuple[str, ...]:
    """As a shell would. Windows keeps its backslashes."""
    words = command
    if isinstance(command, str):
        try:
            words = shlex.split(command.replace("\\", "\\\\") if os.name == "nt" else command)
        except ValueError as error:
            raise InputError(f"cannot split the command ({error}): check its quotes") from error
        unquoted = _OPERATORS.intersection(words, command.split())
        if unquoted or (words and "=" in words[0] and "/" not in words[0].partition("=")[0]):
            needs = min(unquoted) if unquoted else words[0]
            raise InputError(f"no shell runs the command, and {needs} needs one: use sh -c '...'")
    if not words:
        raise InputError('the command is empty: give one such as "pytest tests/test_io.py"')
    return tuple(map(os.fspath, words))

"""How a language's stack traces are read out of an issue, and placed in a repository."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Container
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import ClassVar

FENCE = re.compile(r"[\s>]*+(?:```++|~~~++) ?[\w+-]*+\s*+$")

WithoutPrefixes = Callable[[list[str]], list[str]]


@dataclass(frozen=True, slots=True)
class Frame:
    path: str  # As the issue gives it, with `/`. For compiled code, that of its source.
    line: int | None
    function: str | None
    code: str = ""


@dataclass(slots=True)
class Stacks:
    """What an issue's lines hold. Their numbers count from 0."""

    tracebacks: list[tuple[Frame, ...]] = field(default_factory=list)  # The outermost frame first.
    errors: dict[int, str] = field(default_factory=dict)
    causes: set[str] = field(default_factory=set)  # Those of the errors that only led to another.
    texts: dict[int, str] = field(default_factory=dict)  # Of each line, the words worth matching.


@dataclass(frozen=True, slots=True)
class ReportedFailure:
    """One failing test in a runner's output."""

    test: str  # As the runner takes it: tests/test_io.py::test_empty
    message: str  # One line: `KeyError: 'size'`
    text: str  # All that is said of it, to be read as an issue of its own.


class Fit(Enum):
    """What it takes for a frame to be in one of our files, besides the path's ending."""

    SURE = auto()
    LIKELY = auto()  # The line that it quotes or, without one, a line number close by.
    DOUBTFUL = auto()  # The line that it quotes.


class StackReader(ABC):
    """An issue goes through these methods in their order, whatever language it is about."""

    sign: ClassVar[re.Pattern[str]]  # Of a stack, even inside a string with escapes.

    def out_of_records(self, text: str) -> str:
        """With the stacks that are given as data, such as JSON, written out as text."""
        return text

    def may_be_in(self, text: str) -> bool:
        """A quick test, which spares an issue the next three."""
        return True

    def unwrapped(self, lines: list[str]) -> list[str]:
        """Joins what a terminal or a mail program has wrapped."""
        return lines

    @abstractmethod
    def prefix(self, line: str) -> str:
        """What stands before the frame that a line opens, such as a log's time. Or else ""."""

    def restored(self, lines: list[str], text: str, without_prefixes: WithoutPrefixes) -> list[str]:
        """As the runtime printed them. `text` is the issue before any line was changed."""
        return without_prefixes(lines)

    @abstractmethod
    def read(self, lines: list[str], found: Stacks) -> None:
        """Adds to `found`."""

    def defined_name(self, function: str) -> str | None:
        """A frame's function as the source has it: "" for the module, None if it has no name."""
        return function or None

    def fit(self, theirs: str, ours: str, shared: int, files: Container[str]) -> Fit | None:
        """For paths that end in `shared` equal names. None if they cannot be the same file."""
        return Fit.SURE if shared > 1 or "/" not in ours else Fit.LIKELY

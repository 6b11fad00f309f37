"""How a language's stack traces are read out of an issue, and placed in a repository."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import ClassVar, Self

FENCE = re.compile(r"[\s>]*+(?:```++|~~~++) ?[\w+-]*+\s*+$")

_LONGEST_MESSAGE = 200
_LONGEST_TEST_IN_TITLE = 95  # With the message, it must still pass for a title.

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

    @classmethod
    def of(cls, test: str, error: str, lines: Iterable[str]) -> Self:
        """Its title is the test's name and the error's first line."""
        message = "".join(error.strip().splitlines()[:1]).rstrip()
        if len(message) > _LONGEST_MESSAGE:
            message = message[: _LONGEST_MESSAGE - 1] + "…"
        # A file in a title is taken for the place of the fault, so the test's goes under it.
        path, name = test.split("::", 1) if "::" in test else ("", test)
        title = " - ".join(filter(None, (name[:_LONGEST_TEST_IN_TITLE], message)))
        return cls(test, message, "\n".join([*filter(None, (title, path)), *lines]).rstrip())


@dataclass(frozen=True, slots=True)
class FailedCase:
    """A `failure` or an `error` in JUnit XML."""

    suite: str
    owner: str  # Its `classname`.
    name: str
    type: str
    message: str
    report: list[str]
    output: list[str]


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

    def may_be_log(self, text: str) -> bool:
        """Of a test runner. A quick test, which spares an issue the next two."""
        return False

    def log_prefix(self, line: str) -> str | None:
        """What stands before a runner's heading, such as a time. None if the line has none."""
        return None

    def failures(self, lines: list[str]) -> list[ReportedFailure]:
        """Those that this language's test runners report, in order."""
        return []

    def failures_of(self, case: FailedCase) -> list[ReportedFailure] | None:
        """None if no runner of this language wrote it. Empty if it only repeats other cases."""
        return None

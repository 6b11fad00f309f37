"""What a run showed. A function is its position in `Run.sites`."""

from dataclasses import dataclass, field
from enum import IntEnum, StrEnum
from typing import NamedTuple

_ARC = 20  # As the observer packs them.


class Stage(IntEnum):
    """What a statement of a test has to do with its failure."""

    SETUP = 0  # Fixtures, and what else comes before the test's own code.
    CHECKED = 1  # An assertion that held.
    EARLIER = 2
    FEEDING = 3  # It made or changed a variable that the failing one reads.
    FAILING = 4


class End(StrEnum):
    FAILED = "failed"
    FINISHED = "finished"  # Without an error, though perhaps with a wrong result.
    STUCK = "stuck"  # It was still running when it was stopped.
    CRASHED = "crashed"


class Site(NamedTuple):
    """Where a function, a lambda or a module's code starts."""

    path: str
    line: int
    name: str


class Ran(NamedTuple):
    """A function that was only outlined has no arcs."""

    calls: int = 1
    arcs: frozenset[int] = frozenset()  # The steps from line to line that it took.
    types: frozenset[str] = frozenset()  # The names of those that it returned.

    def joined(self, other: "Ran") -> "Ran":
        return Ran(self.calls + other.calls, self.arcs | other.arcs, self.types | other.types)


class Frame(NamedTuple):
    path: str  # In the repository, or else as Python has it.
    line: int
    name: str
    code: str
    function: int  # -1 in a library.


class Test(NamedTuple):
    """All are empty for a script."""

    name: str = ""  # tests/test_io.py::TestReader::test_empty[bytes]
    path: str = ""
    function: str = ""  # test_empty
    label: str = ""  # As unittest knows it.


@dataclass(slots=True)
class Failure:
    test: Test
    end: End
    error: str = ""  # The exception's type.
    message: str = ""  # It may hold values, so it is never stored for a user.
    source: str = ""  # The test's statements that led to it.
    stacks: list[list[Frame]] = field(default_factory=list)  # Causes first; each outermost first.
    stages: list[dict[int, Ran]] = field(default_factory=lambda: [{} for _ in Stage])
    imported: set[int] = field(default_factory=set)
    # By the names of `grepo_observer/blaming/blame.py`. A mark has its functions in order, the
    # most marked first, each with a line.
    marks: dict[str, dict[int, int]] = field(default_factory=dict)
    links: dict[str, set[tuple[int, int]]] = field(default_factory=dict)
    is_whole: bool = False  # Whether it was followed line by line to its end.

    @property
    def functions(self) -> set[int]:
        return set().union(*self.stages)


@dataclass(slots=True)
class Passed:
    test: Test
    ran: dict[int, Ran]
    seconds: float = 0.0


@dataclass(slots=True)
class Run:
    command: tuple[str, ...]
    time: float
    sites: list[Site] = field(default_factory=list)
    blobs: dict[str, str] = field(default_factory=dict)  # Of the files that ran, as they were.
    failures: list[Failure] = field(default_factory=list)  # At least one, which may be the whole.
    passed: list[Passed] = field(default_factory=list)
    outside: set[int] = field(default_factory=set)  # What ran outside all tests.
    scripts: tuple[str, ...] = ()  # Untracked files that the command names: they only reproduce.
    output: str = ""  # Its end. Like a message, it is never stored for a user.
    notes: list[str] = field(default_factory=list)


def add_ran(whole: dict[int, Ran], more: dict[int, Ran]) -> None:
    for function, ran in more.items():
        whole[function] = whole[function].joined(ran) if function in whole else ran


def lines_of(arc: int) -> tuple[int, int]:
    """From which line to which. 0 is outside the function."""
    return arc >> _ARC, arc & (1 << _ARC) - 1

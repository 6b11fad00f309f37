"""The one result shape, for Python callers, `--json`, MCP and the language server."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any, Literal

ReasonKind = Literal["traceback", "mention", "message", "text", "history", "graph", "test", "run"]


@dataclass(frozen=True, slots=True)
class Reason:
    """Evidence that was found for a result."""

    kind: ReasonKind
    text: str


@dataclass(frozen=True, slots=True)
class SourceLine:
    """A line of code, without its indentation. A long one is cut short."""

    line: int
    text: str


@dataclass(frozen=True, slots=True)
class Result:
    """A place that the fix may change. Lines are 1-based and inclusive."""

    rank: int
    path: str
    name: str
    kind: Literal["function", "class", "module", "file"]
    start_line: int
    end_line: int
    focus_lines: tuple[int, ...]
    score: float  # The chance that it does.
    reasons: tuple[Reason, ...]
    signature: str
    excerpt: tuple[SourceLine, ...]
    changes_with: tuple[str, ...] = ()  # Functions likely to need the same fix, as `path::name`.
    language: str = ""  # In small letters: python, cpp, sql.


@dataclass(frozen=True, slots=True)
class FileResult:
    """A file that holds results, with the chance that the fix edits it."""

    path: str
    score: float


@dataclass(frozen=True, slots=True)
class ShortlistedFile:
    """A file's functions that come next after the results, best first."""

    path: str
    names: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class RelatedTest:
    """A test of the behaviour that the issue describes."""

    path: str
    name: str
    start_line: int
    command: str  # Runs it, in a POSIX shell at the repository's root.


@dataclass(frozen=True, slots=True)
class FailureGroup:
    """Failures that seem to have one cause, and its suspects."""

    tests: tuple[str, ...]  # Empty for a script.
    message: str  # The first one's error, on one line.
    results: tuple[Result, ...]


@dataclass(frozen=True, slots=True)
class Hunk:
    """A part of a commit's diff against its parent. Paths and lines are of that time."""

    function: str  # The suspect, as `path::name` in the code that was searched.
    path: str
    old_path: str | None  # None if the commit added the file.
    start_line: int  # Of the first of `lines`, after the commit.
    old_start_line: int
    lines: tuple[str, ...]  # Each starts with "+", "-" or a space. A long one is cut short.
    left_out: int  # How many more lines of the suspect the commit added or removed.


@dataclass(frozen=True, slots=True)
class SuspectCommit:
    """A commit that may have brought the bug in."""

    id: str
    subject: str
    date: str  # When it was committed, as 2026-03-02.
    score: float  # The chance that it did.
    functions: tuple[str, ...]  # The suspects that it changed, as `path::name`, best first.
    hunks: tuple[Hunk, ...] = ()  # Only if the commits are to be shown.


@dataclass(frozen=True, slots=True)
class Localization:
    """The answer to one issue. Paths are relative to the repository, with `/`."""

    commit: str | None
    results: tuple[Result, ...]
    files: tuple[FileResult, ...]
    tests: tuple[RelatedTest, ...]
    notes: tuple[str, ...]
    failures: tuple[FailureGroup, ...] = ()  # Of a run, a test log or a JUnit XML report.
    shortlist: tuple[ShortlistedFile, ...] = ()
    commits: tuple[SuspectCommit, ...] = ()
    show_commits: bool = False  # They were asked for, or the bug seems to be a regression.

    def to_dict(self) -> dict[str, Any]:
        """Plain dicts and lists, as `grepo localize --json` prints them."""
        plain: dict[str, Any] = json.loads(json.dumps(asdict(self)))
        return plain


def short_symbols(symbols: Iterable[str], path: str) -> list[str]:
    """Those in the file at `path` need only their names."""
    return [symbol.removeprefix(f"{path}::") for symbol in symbols]

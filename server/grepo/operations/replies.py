"""What the operations give to front ends. A server declares these before it loads numpy."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Place:
    path: str
    name: str  # Empty for a module.
    kind: str
    start_line: int
    end_line: int


@dataclass(frozen=True, slots=True)
class Definition:
    start_line: int
    end_line: int
    source: str


@dataclass(frozen=True, slots=True)
class CoChange(Place):
    commits: int  # How many changed both.


@dataclass(frozen=True, slots=True)
class PastCommit:
    """The version that it wrote lives from this commit up to, but not with, `until`."""

    id: str
    date: str
    subject: str
    change: str  # "added", "edited", "moved" or "edited and moved"
    moved_from: str | None  # As PATH::NAME.
    until: str | None
    merged: tuple[str, ...]  # The subjects of the commits that it brought in, newest first.


@dataclass(frozen=True, slots=True)
class Symbol:
    commit: str | None
    path: str
    name: str
    # A node's; "variable" in a module and "attribute" in a class; "file" for a text file; or
    # "lines" for a range, whose `members` are the definitions that it touches.
    kind: str
    start_line: int
    end_line: int
    signature: str  # Of a function or a class.
    definitions: tuple[Definition, ...]  # Several for overloads, setters and assignments.
    container: Place | None
    members: tuple[Place, ...] = ()
    bases: tuple[Place, ...] = ()
    subclasses: tuple[Place, ...] = ()
    overrides: tuple[Place, ...] = ()
    overridden_by: tuple[Place, ...] = ()
    callers: tuple[Place, ...] = ()
    possible_callers: tuple[Place, ...] = ()  # They use this name on a receiver of unknown type.
    callees: tuple[Place, ...] = ()
    readers: tuple[Place, ...] = ()  # Of a function or a class: they name it without calling it.
    possible_readers: tuple[Place, ...] = ()
    writers: tuple[Place, ...] = ()
    reads: tuple[Place, ...] = ()
    tests: tuple[Place, ...] = ()  # They ran it, or reach it in a few calls. Nearest first.
    co_changed: tuple[CoChange, ...] = ()  # Closest first.
    commits: tuple[PastCommit, ...] = ()  # Newest first.
    uncommitted: str | None = None  # What the working tree has done to it, as `change` says.
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Contents:
    files: int
    classes: int
    functions: int
    languages: dict[str, int]  # How many of the files are in each, the commonest first.
    text_files: dict[str, int]  # Likewise, of those that are searched as text, outside tests.
    syntax_errors: tuple[str, ...]
    skipped: dict[str, str]  # The reason, by path.


@dataclass(frozen=True, slots=True)
class Updated:
    """The current files, and the work that was left to do."""

    contents: Contents
    files_parsed: int
    commits_read: int
    files_resolved: int  # By Jedi.
    functions_embedded: int = 0


@dataclass(frozen=True, slots=True)
class TraceStatus:
    tests: int
    failing: int
    commit: str | None  # Where the largest number of those tests were traced.
    commits_old: int | None  # None unless the checked-out commit descends from that one.
    days_old: int
    other_commits: int  # How many more commits the rest of the tests were traced at.
    functions: int  # That the tests ran.
    changed_functions: int  # Those that have changed or gone since.


@dataclass(frozen=True, slots=True)
class Status:
    repository: str
    commit: str | None
    state: Literal["empty", "stale", "current"]
    index: str
    index_bytes: int
    model: str
    adapted_at: str | None  # The model's commit, if `grepo-train adapt` installed it.
    files: int  # Those that are parsed. The classes and functions are theirs.
    classes: int
    functions: int
    languages: dict[str, int]  # As in `Contents`.
    text_files: dict[str, int]
    pending_files: int
    commits: int  # On the line of first parents, as far back as this clone goes.
    indexed_commits: int
    precise_files: int  # Those for which Jedi's answers are current.
    syntax_errors: tuple[str, ...]
    skipped: dict[str, str]  # The reason, by path.
    traces: TraceStatus | None

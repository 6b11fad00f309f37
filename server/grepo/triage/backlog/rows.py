"""What every reader of a backlog gives."""

from dataclasses import dataclass, field
from pathlib import Path

Id = str | int  # A number in JSON stays a number.


@dataclass(frozen=True, slots=True)
class Issue:
    id: Id
    place: str  # "issues.csv, line 7"
    title: str
    text: str  # With the title.
    url: str | None = None


@dataclass(frozen=True, slots=True)
class BadRow:
    id: Id | None
    place: str
    problem: str


Row = Issue | BadRow


@dataclass(frozen=True, slots=True)
class Record:
    """A row of a table, or a JSON object. A table may have several columns of one name."""

    line: int
    fields: list[tuple[str, object]]


@dataclass(frozen=True, slots=True)
class Unreadable:
    line: int
    problem: str


@dataclass(slots=True)
class Backlog:
    name: str
    rows: list[Row] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    paths: list[Path] = field(default_factory=list)  # The files and folders that it came from.
    cut_short: str | None = None  # Why the rest of it could not be had.

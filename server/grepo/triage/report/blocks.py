"""What a report is made of. Every string is plain text, which only a writer escapes."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Span:
    text: str
    is_code: bool = False
    is_aside: bool = False
    url: str | None = None  # Percent-encoded.
    anchor: str | None = None  # A row of this report that it leads to.


Line = list[Span]
Cell = list[Line]


@dataclass(frozen=True, slots=True)
class Row:
    cells: list[Cell]
    anchor: str | None = None


@dataclass(frozen=True, slots=True)
class Table:
    columns: tuple[str, ...]
    rows: list[Row]


@dataclass(frozen=True, slots=True)
class Section:
    title: str
    text: str
    tables: list[Table]


@dataclass(frozen=True, slots=True)
class Report:
    title: str
    paragraphs: list[str]
    sections: list[Section]

"""The rows of a CSV export, as a tracker or a spreadsheet saves it."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from grepo.triage.backlog.fields import FieldNames
from grepo.triage.backlog.rows import Record, Unreadable

_DELIMITERS = ",;\t|"
_FIRST_LINES = 30  # A title, a date and Excel's `sep=;` may stand above the header.
_LONGEST_CELL = 2**31 - 1
# "Total", "Grand total: 12", "Count;3", or the fence that closes a table pasted from Markdown
_FOOTER = re.compile(r"\s*+(?:(?:grand )?(?:totals?|sum|count)[\s\d:.,]*+|```\s*+)", re.IGNORECASE)
_MOST_ERRORS = 1000  # Each may have read to the end of the file.


@dataclass(frozen=True, slots=True)
class Header:
    known: int  # How many of its names are those of an issue's fields.
    line: int
    delimiter: str
    names: list[str]


class Table:
    def __init__(self, text: str, fields: FieldNames) -> None:
        csv.field_size_limit(_LONGEST_CELL)
        self._lines = io.StringIO(text.rstrip("\x1a").replace("\ufeff", ""), None).readlines()
        self.header = max(self._headers(fields), key=lambda it: it.known, default=None)

    def _headers(self, fields: FieldNames) -> list[Header]:
        """Each way to read one of the first rows, the earliest and then the widest first."""
        found = []
        for delimiter in _DELIMITERS:
            rows = csv.reader(
                self._lines[:_FIRST_LINES], delimiter=delimiter, skipinitialspace=True
            )
            with suppress(csv.Error):
                for names in rows:
                    if any(names):
                        found.append(
                            Header(fields.known_among(names), rows.line_num, delimiter, names)
                        )
        return sorted(found, key=lambda it: (it.line, -len(it.names)))

    def records(self) -> Iterator[Record | Unreadable]:
        assert self.header
        names = self.header.names
        for line, cells in self._rows(self.header):
            if isinstance(cells, str):
                yield Unreadable(line, cells)
            elif any(map(str.strip, cells[len(names) :])):
                yield Unreadable(
                    line,
                    f"it has {len(cells)} cells for {len(names)} columns: "
                    f"put a cell that holds {self.header.delimiter!r} in quotes",
                )
            elif cells == names or _FOOTER.fullmatch(" ".join(cells)):
                continue  # Exports that were joined repeat the header.
            elif any(map(str.strip, cells)):
                cells += [""] * (len(names) - len(cells))
                yield Record(line, list(zip(names, cells, strict=False)))

    def _rows(self, header: Header) -> Iterator[tuple[int, list[str] | str]]:
        """Each row's first line, and its cells or what is wrong with it.

        After a stray quote, it goes on at the next line that starts a whole row.
        """
        done, damaged, errors = header.line, 0, 0
        while done < len(self._lines) and errors < _MOST_ERRORS:
            rest = map(self._lines.__getitem__, range(done, len(self._lines)))
            row = csv.reader(rest, delimiter=header.delimiter, skipinitialspace=True, strict=True)
            try:
                cells = next(row)
            except csv.Error:
                cells, errors, damaged = [], errors + 1, damaged or done + 1
            if damaged and len(cells) != len(header.names):
                done += 1
                continue
            if damaged:
                yield damaged, _stray_quote(damaged, done)
            yield done + 1, cells
            done, damaged = done + row.line_num, 0
        if damaged:
            yield damaged, _stray_quote(damaged, len(self._lines))


def _stray_quote(first: int, last: int) -> str:
    lost = f", so all up to line {last} is left out" if last > first else ""
    return f'a quote is not closed, or not doubled inside a cell{lost}: write it as ""'

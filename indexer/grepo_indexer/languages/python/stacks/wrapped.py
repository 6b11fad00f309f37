"""Joins the lines of a traceback again, after a terminal or a mail program has wrapped them.

A terminal breaks a line at a column, even inside a word. Mail breaks it between words. Only a
paragraph in which a frame is broken counts as wrapped, and that frame tells the width.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import accumulate, groupby

from grepo_indexer.languages.stacks import FENCE


def _breakable(text: str) -> str:
    """A pattern for `text` with a line end anywhere. Each space is a group."""
    return "".join(r"([ \n]++)" if mark == " " else rf"{re.escape(mark)}\n?" for mark in text)


_NUMBER = r"\d(?:\n?\d){0,6}\n?"
_IN = rf"{_breakable(' in ')}(?=[\w<])"
_PY = _breakable(".py")
# A frame, up to its function's name
_PLACE = re.compile(
    # File "pkg/io.py", line 133, in read
    _breakable('File "')
    + r'(?:[^"\n│]|\n(?![>|]|  )){1,400}+'
    + _breakable('", line ')
    + rf"(?:{_NUMBER}(?:,\n?)?{_IN}|\d)"
    # pkg/io.py:133: in read; File pkg/io.py:133, in read(); pkg/io.py:133: ValueError
    + rf"|{_PY}:\n?{_NUMBER}(?:[:,]\n?{_IN}|:)"
    # pkg/io.py, line 133, in read
    + rf"|{_PY}{_breakable(', line ')}{_NUMBER},\n?{_IN}"
    # pkg/io.py in read(path)
    + rf"|{_PY}{_IN}(?=<|[\w.\n]{{1,200}}+\()"
)
_NAME = re.compile(r"[\w.<>]*+")
_STATEMENTS = ("raise", "return", "yield", "pass")
_START_OF_PATH = re.compile(r"(?: *+File )?(?!.*(?:::|://|\.py$))[^\s:]?:?[^\s:()]++")
# What begins a line of its own: an indent, carets, a mark, a header, an error
_LINE_START = re.compile(
    r"\s\s|\t| ?[~^]++\s*+$|E  |-*+> |[-_=]{5}|_ _ |Traceback|During handling|The above"
    r"|(?:\w++\.){0,8}(?:(?:[A-Z]++[a-z\d]++){2,}+|Exception)(?::|$)"
)


def unwrapped(lines: list[str]) -> Iterator[str]:
    for is_text, run in groupby(lines, key=lambda line: bool(line) and not FENCE.match(line)):
        rows = list(run)
        glue = _Paragraph(rows).glue if is_text and len(rows) > 1 else {}
        pieces = []
        for number, row in enumerate(rows):
            piece = row.lstrip() if glue.get(number - 1) == " " else row
            pieces.append(f"{piece.rstrip()} " if glue.get(number) == " " else piece)
            if number not in glue:
                yield "".join(pieces)
                pieces.clear()


class _Paragraph:
    def __init__(self, rows: list[str]) -> None:
        self.glue: dict[
            int, str
        ] = {}  # For each row that goes on in the next: a space, or nothing.
        self._rows = rows
        self._first_rows: set[int] = set()  # Of each frame.
        self._last_rows: set[int] = set()
        places = list(_PLACE.finditer("\n".join(rows)))
        if not places:
            return
        self._ends = [end - 1 for end in accumulate(len(row) + 1 for row in rows)]
        first, last = self._row_at(places[0].start()), self._row_at(places[-1].end())
        self._longest = max(map(len, rows[first : last + 1]))
        for place in places:
            self._join_frame(place)
        if self.glue:
            self._join_other_lines(min(self._first_rows))

    def _row_at(self, offset: int) -> int:
        return bisect_left(self._ends, offset)

    def _join_frame(self, place: re.Match[str]) -> None:
        first, last = self._row_at(place.start()), self._row_at(place.end())
        is_named = place[0][-1].isspace()
        may_have_arguments = place[0].startswith(".") and place[0].count(":") < 2
        last_of_in = self._row_at(place.start() + len(place[0].rstrip()))
        if last > last_of_in and not _is_name(self._rows[last].strip(), may_have_arguments):
            last, is_named = last_of_in, False  # Markdown hides `<module>`, and source follows.
        spaces = [range(*place.span(group + 1)) for group in range(place.re.groups)]
        for number in range(first, last):
            self.glue[number] = " " if any(self._ends[number] in gap for gap in spaces) else ""
        if place[0].startswith(".") and first not in self._last_rows:
            first = self._join_path(first, place.start())
        if is_named:
            last = self._join_name(last, place, may_have_arguments)
        self._first_rows.add(first)
        self._last_rows.add(last)

    def _join_path(self, number: int, suffix: int) -> int:
        """No quote shows where this path begins. Returns the row on which it does."""
        row = self._rows[number]
        if " " in row[: len(row) - (self._ends[number] - suffix)]:
            return number
        while (
            number
            and number - 1 not in self.glue
            and number - 1 not in self._last_rows
            and (len(above := self._rows[number - 1]) >= self._longest or above.endswith("-"))
            and _START_OF_PATH.fullmatch(above)
            and ("/" in above or "\\" in above or self.glue)
        ):
            number -= 1
            self.glue[number] = ""
        if number and self._rows[number - 1].strip() == "File":
            number -= 1
            self.glue[number] = " "
        return number

    def _join_name(self, number: int, place: re.Match[str], may_have_arguments: bool) -> int:
        """Returns the row on which the function's name ends."""
        name = _NAME.match(place.string, place.end())
        if not name or name.end() != self._ends[number] or name[0].endswith(">"):
            return number
        while (
            number + 1 < len(self._rows)
            and len(self._rows[number]) >= self._longest
            and _is_name(self._rows[number + 1], may_have_arguments)
        ):
            self.glue[number] = ""
            number += 1
        return number

    def _join_other_lines(self, first: int) -> None:
        """Source lines and errors. A row goes on in the next if it is full."""
        rows = self._rows
        in_words = [len(rows[number]) for number, glue in self.glue.items() if not glue]
        width = max(in_words, default=0)
        # A space at the break may be gone, and so may the indent of an issue's first line.
        at_column = width >= self._longest and all(
            len(rows[number]) >= width - 1 for number in self.glue if number
        )
        if not at_column:  # A long path may stand out, on a row of its own.
            width = max((len(row) for row in rows[first:] if " " in row.strip()), default=0)
            if not all(self._is_full(number, width) for number in self.glue if number):
                return  # Something else broke the frame, such as a link.
        headers = (at for at in range(max(first - 3, 0), first) if "Traceback" in rows[at])
        for number in range(next(headers, first), len(rows) - 1):
            row, below = rows[number : number + 2]
            if number in self.glue or number + 1 in self._first_rows or _LINE_START.match(below):
                continue
            if number in self._last_rows and not ("(" in row and ")" not in row):
                continue
            if at_column and len(row) in (width - 1, width):
                self.glue[number] = "" if len(row) == width else " "
            elif not at_column and self._is_full(number, width):
                self.glue[number] = " "

    def _is_full(self, number: int, width: int) -> bool:
        row, below = self._rows[number : number + 2]
        return len(row) + 1 + len(below.lstrip().partition(" ")[0]) > width


def _is_name(row: str, may_have_arguments: bool) -> bool:
    """Or the end of one; and no error, nor a statement that has lost its indent."""
    name, bracket, _ = row.partition("(")
    if (bracket and not may_have_arguments) or name in _STATEMENTS or _LINE_START.match(row):
        return False
    return bool(_NAME.fullmatch(name))

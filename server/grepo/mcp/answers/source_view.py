"""Which lines of a symbol to show first, and which to fold."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from grepo.mcp.answers.budget import Cut
from grepo.operations.replies import Definition, Symbol
from grepo_indexer.languages import Language, language_of

_EDGE = b"\0"  # Marks the ends of a docstring or a block comment.
_LONGEST_UNFOLDED = 5  # Lines of documentation or comments in a row.
_LONGEST_HEADER = 8
_AROUND = 3  # So many lines on either side of a folded one that is asked for are opened.
_REACH = 40  # From a line that is asked for outside any function.
_WITH_BODY = ("function", "variable", "attribute", "lines")


class Gap(NamedTuple):
    first: int
    last: int
    is_folded: bool


class SourceView:
    """`order` has lines by their distance from the `centres`, or from the top.

    A range is never folded. With `unfolds`, the folded lines follow the `unfolded` ones.
    """

    def __init__(
        self,
        found: Symbol,
        centres: Sequence[int] = (),
        *,
        folds: bool = True,
        unfolds: bool = False,
    ) -> None:
        self.found = found
        self.is_outline = found.kind in ("class", "module") and not centres
        self._texts: dict[int, str] = {}
        self._parts: dict[int, int] = {}
        self._folded: set[int] = set()
        language = language_of(found.path) if folds and found.kind != "lines" else None
        headers: list[int] = []
        for part, definition in enumerate(found.definitions):
            lines, start = definition.source.split("\n"), definition.start_line
            self._texts.update(enumerate(lines, start))
            self._parts |= dict.fromkeys(range(start, start + len(lines)), part)
            if language:
                self._folded.update(start + row for row in _foldable(language, definition.source))
                is_asked = any(start <= centre <= definition.end_line for centre in centres)
                if is_asked and found.name:
                    headers += (start + row for row in _header(language, lines))
        for centre in self._folded.intersection(centres):
            self._folded.difference_update(range(centre - _AROUND, centre + _AROUND + 1))
        self.order = self._in_order(centres, headers)
        self.unfolded = len(self.order)
        if unfolds and found.kind in _WITH_BODY:
            self.order += sorted(self._folded.difference(self.order))

    def _in_order(self, centres: Sequence[int], headers: list[int]) -> list[int]:
        numbers = [number for number in self._texts if number not in self._folded]
        rows = [row for row, number in enumerate(numbers) if number in centres]
        if not rows:
            return numbers
        reach = len(numbers) if self.found.kind in _WITH_BODY else _REACH
        near = (row + side * far for far in range(reach + 1) for row in rows for side in (-1, 1))
        inside = (numbers[row] for row in near if 0 <= row < len(numbers))
        return list(dict.fromkeys([*(numbers[row] for row in rows), *headers, *inside]))

    def definitions(self, shown: Sequence[int], cut: Cut) -> tuple[Definition, ...]:
        """One for each run of lines."""
        runs = groupby(enumerate(sorted(shown)), lambda it: (it[1] - it[0], self._parts[it[1]]))
        numbers = ([number for _, number in run] for _, run in runs)
        return tuple(
            Definition(run[0], run[-1], "\n".join(cut.name(self._texts[at]) for at in run))
            for run in numbers
        )

    def gaps(self, definitions: Sequence[Definition]) -> list[Gap]:
        """What these leave out. A gap is folded if all of it is."""
        shown = {at for one in definitions for at in range(one.start_line, one.end_line + 1)}
        runs = groupby(self._texts, lambda number: (number in shown, self._parts[number]))
        missing = (list(run) for (is_shown, _), run in runs if not is_shown)
        return [Gap(run[0], run[-1], self._folded.issuperset(run)) for run in missing]

    def lines(self, definitions: Sequence[Definition], *, marks_gaps: bool) -> Iterator[str]:
        gaps = self.gaps(definitions) if marks_gaps and definitions else []
        stretches: list[Gap | Definition] = [*gaps, *definitions]
        stretches.sort(key=_first_line)
        for _, part in groupby(stretches, lambda one: self._parts[_first_line(one)]):
            yield ""
            for one in part:
                if isinstance(one, Gap):
                    why = "documentation, folded" if one.is_folded else "left out"
                    yield f"… {one.first}-{one.last}: {why}"
                else:
                    numbered = enumerate(one.source.split("\n"), one.start_line)
                    yield from (f"{number}|{text}" for number, text in numbered)


def _header(language: Language, lines: list[str]) -> range:
    """Its rows. A long one loses its decorators, and then its end."""
    rows, named = range(language.header_length(lines)), language.signature(lines).split("\n")[0]
    if len(rows) > _LONGEST_HEADER:
        rows = rows[next((row for row in rows if named in lines[row]), 0) :]
    return rows[:_LONGEST_HEADER]


def _first_line(stretch: Gap | Definition) -> int:
    return stretch.first if isinstance(stretch, Gap) else stretch.start_line


def _foldable(language: Language, source: str) -> Iterator[int]:
    """The rows of long documentation and comments, but for a summary and what opens or closes."""
    data = source.encode(errors="replace")
    marked = bytearray(data)
    for start, end in language.prose(data):
        text = data[start:end].rstrip()
        blank = bytes(byte if byte == ord("\n") else ord(" ") for byte in text)
        marked[start : start + len(text)] = _EDGE + blank[1:-1] + _EDGE if b"\n" in text else blank
    lines, rows = source.split("\n"), bytes(marked).split(b"\n")
    for is_kept, run in groupby(range(len(rows)), lambda row: bool(rows[row].strip())):
        prose = [] if is_kept else list(run)
        if sum(bool(lines[row].strip()) for row in prose) > _LONGEST_UNFOLDED:
            before = prose[0] - 1
            opening = [before] if before >= 0 and _EDGE in rows[before] else []
            worded = (row for row in (*opening, *prose) if any(map(str.isalpha, lines[row])))
            yield from range(next(worded, before) + 1, prose[-1] + 1)

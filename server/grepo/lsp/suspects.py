"""The results of one search, as marks in their files."""

import threading
from dataclasses import replace
from pathlib import Path

from grepo.lsp.documents import Lines
from grepo.lsp.marks import Mark, Spot
from grepo.lsp.outline import outline
from grepo_model.results import Localization, Result, SourceLine

_EXCERPT_CHARACTERS = 160
_NOTHING = Localization(None, (), (), (), ())


class Suspects:
    """Threads may share one."""

    def __init__(self, root: Path = Path(), found: Localization = _NOTHING) -> None:
        self.root = root
        self.results, self.tests = found.results, found.tests
        self.files: dict[Path, list[Mark]] = {}
        for result in found.results:
            self.files.setdefault(root / result.path, []).append(Mark(result))
        self._latest: dict[Path, tuple[Lines, list[Spot]]] = {}
        self._turn = threading.Lock()  # Many requests follow one edit, and one parse serves all.

    def known_spots(self, file: Path, lines: Lines) -> list[Spot] | None:
        """None if the text has to be parsed first."""
        parsed, spots = self._latest.get(file, (None, []))
        return spots if parsed == lines else None

    def spots(self, file: Path, lines: Lines) -> list[Spot]:
        """The file's suspects that this text has, best first."""
        with self._turn:
            spots = self.known_spots(file, lines)
            if spots is None:
                blocks = outline(lines)
                spots = [spot for mark in self.files[file] if (spot := mark.find(lines, blocks))]
                self._latest[file] = lines, spots
            return spots

    def up_to_date(self, found: Localization, texts: dict[Path, Lines]) -> Localization:
        """With the lines that its results have in these texts. Those that are gone keep theirs."""
        moved = {
            spot.result: _moved(spot, lines)
            for file, lines in texts.items()
            for spot in self.spots(file, lines)
        }
        return replace(found, results=tuple(moved.get(one, one) for one in found.results))


def _moved(spot: Spot, lines: Lines) -> Result:
    return replace(
        spot.result,
        start_line=spot.block.rows.start + 1,
        end_line=spot.block.rows.stop,
        focus_lines=tuple(row + 1 for row in spot.focus),
        excerpt=tuple(SourceLine(row + 1, _cut(lines[row].strip())) for row in sorted(spot.focus)),
    )


def _cut(text: str) -> str:
    return text if len(text) <= _EXCERPT_CHARACTERS else text[: _EXCERPT_CHARACTERS - 1] + "…"

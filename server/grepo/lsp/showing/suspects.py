"""The results of one search, and how to find each in any version of its file.

A suspect is not followed edit by edit. Its definition is found by name, and its focus lines by
their text. So typing, an undo, a formatter and a checkout are all one case.
"""

import threading
from collections.abc import Mapping
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from pathlib import Path

from grepo.lsp.workspace.documents import Block, Lines, Outline, outline
from grepo.operations.wording import cut_end
from grepo_indexer.languages import language_of
from grepo_indexer.languages.common.unparsed import purpose_of
from grepo_indexer.texts.secrets import readable_text
from grepo_model.results import Localization, Result, SourceLine

_ALIKE = 0.6  # The least similarity of an edited line to the old one, or of a renamed function.
_EXCERPT_START = 150  # An excerpt is cut a little after this many characters.
_MOST_LINES = 3000  # Comparing takes quadratic time at worst.
_MOST_CHARACTERS = 200
_EXCERPT_CHARACTERS = 160
_NOTHING = Localization(None, (), (), (), ())


@dataclass(frozen=True, slots=True)
class LocatedSuspect:
    """Where a result is now."""

    result: Result
    name: str  # Not the result's, if it has been renamed since.
    block: Block
    focus: tuple[int, ...]  # Rows, the most telling first. Never empty.


@dataclass(frozen=True, slots=True)
class _Original:
    body: list[str]
    focus: list[int]  # Positions in the body.
    neighbours: frozenset[str]  # The names that its file defined.


class TrackedSuspect:
    def __init__(self, result: Result) -> None:
        self.result = result
        # Known once a text has all of the excerpt. One of another revision may never be seen.
        self._original: _Original | None = None

    def find(self, lines: Lines, outline: Outline) -> LocatedSuspect | None:
        """None if this text lacks the definition."""
        original = self._original
        if original is None:
            return self._find_by_excerpt(lines, outline)
        name = self.result.name
        if name not in outline and (name := _new_name(original, lines, outline)) == "":
            return None
        block = max(outline[name], key=lambda one: _shared(original.body, _body(lines, one)))
        moved = _follow(original.body, _body(lines, block), original.focus)
        return self._located(name, lines, block, moved)

    def _find_by_excerpt(self, lines: Lines, outline: Outline) -> LocatedSuspect | None:
        result = self.result
        found = {block: _excerpted(result, lines, block) for block in outline.get(result.name, [])}
        if not found:
            return None
        block = min(
            found, key=lambda one: (-len(found[one]), abs(one.rows.start + 1 - result.start_line))
        )
        if len(found[block]) == len(result.focus_lines):
            self._original = _Original(_body(lines, block), found[block], frozenset(outline))
        return self._located(result.name, lines, block, found[block])

    def _located(
        self, name: str, lines: Lines, block: Block, positions: list[int]
    ) -> LocatedSuspect:
        focus = tuple(dict.fromkeys(block.rows[position] for position in positions))
        if focus and not name:  # A file has no name to mark, and its first line says nothing.
            indent = len(lines[focus[0]]) - len(lines[focus[0]].lstrip())
            block = Block(block.rows, focus[0], indent, indent)
        return LocatedSuspect(self.result, name, block, focus or (block.name_row,))


def _body(lines: Lines, block: Block) -> list[str]:
    return [lines[row].strip() for row in block.rows]


def _excerpted(result: Result, lines: Lines, block: Block) -> list[int]:
    """Where the block has the text of each focus line. Of equal lines, the nearest."""
    texts = {line.line: line.text[:_EXCERPT_START] for line in result.excerpt}
    body = [line[:_EXCERPT_START] for line in _body(lines, block)]
    positions = []
    for number in result.focus_lines:
        equal = [at for at, line in enumerate(body) if line == texts.get(number)]
        if equal:
            was = number - result.start_line
            positions.append(min((abs(at - was), at) for at in equal)[1])
    return positions


def _follow(old: list[str], new: list[str], positions: list[int]) -> list[int]:
    """Where those lines are in the new body. One that was deleted or rewritten is left out."""
    if old == new:
        return positions
    kept: dict[int, int] = {}
    if max(len(old), len(new)) <= _MOST_LINES:
        for start, to, size in SequenceMatcher(None, old, new).get_matching_blocks():
            kept.update((start + step, to + step) for step in range(size))
    taken = set(kept.values())
    free = {at: line for at, line in enumerate(new) if line and at not in taken}
    found = (kept[at] if at in kept else _most_alike(old[at], at, free) for at in positions)
    return [at for at in found if at is not None]


def _most_alike(line: str, was: int, candidates: Mapping[int, str]) -> int | None:
    if same := [at for at, other in candidates.items() if other == line]:
        return min(same, key=lambda at: abs(at - was))
    matcher = SequenceMatcher(None, b=line[:_MOST_CHARACTERS], autojunk=False)
    alike = []
    for at, other in candidates.items():
        matcher.set_seq1(other[:_MOST_CHARACTERS])
        if matcher.quick_ratio() >= _ALIKE and (ratio := matcher.ratio()) >= _ALIKE:
            alike.append((-ratio, abs(at - was), at))
    return min(alike)[2] if alike else None


def _new_name(original: _Original, lines: Lines, outline: Outline) -> str:
    """A name that the file did not have, for much the same code. Empty if there is none."""
    shared, name = max(
        (
            (_shared(original.body[1:], _body(lines, block)[1:]), name)
            for name, blocks in outline.items()
            if name not in original.neighbours
            for block in blocks
        ),
        default=(0.0, ""),
    )
    return name if shared >= _ALIKE else ""


def _shared(old: list[str], new: list[str]) -> float:
    """The share of lines that both have."""
    return len(set(old) & set(new) - {""}) / max(len({*old, *new} - {""}), 1)


class Suspects:
    """Threads may share one."""

    def __init__(self, root: Path = Path(), found: Localization = _NOTHING) -> None:
        self.root = root
        self.results, self.tests = found.results, found.tests
        self.files: dict[Path, list[TrackedSuspect]] = {}
        for result in found.results:
            self.files.setdefault(root / result.path, []).append(TrackedSuspect(result))
        # A group of failures may suspect more than the results. Those get no mark.
        self.of_groups = {
            (root / result.path, result.name): TrackedSuspect(result)
            for group in found.failures
            for result in group.results
        }
        self._latest: dict[Path, tuple[Lines, list[LocatedSuspect]]] = {}
        self._turn = threading.Lock()  # Many requests follow one edit, and one parse serves all.

    def already_located(self, file: Path, lines: Lines) -> list[LocatedSuspect] | None:
        """None if the text has to be parsed first."""
        parsed, located = self._latest.get(file, (None, []))
        return located if parsed == lines else None

    def located(self, file: Path, lines: Lines) -> list[LocatedSuspect]:
        """The file's suspects that this text has, best first."""
        with self._turn:
            located = self.already_located(file, lines)
            if located is None:
                blocks, shown = outline(file.name, lines), self._quotable(file, lines)
                located = [found for one in self.files[file] if (found := one.find(shown, blocks))]
                self._latest[file] = lines, located
            return located

    def up_to_date(self, found: Localization, texts: dict[Path, Lines]) -> Localization:
        """With the lines that its results have in these texts. Those that are gone keep theirs."""
        moved = {
            suspect.result: _moved(suspect, self._quotable(file, lines))
            for file, lines in texts.items()
            for suspect in self.located(file, lines)
        }
        return replace(found, results=tuple(moved.get(one, one) for one in found.results))

    def _quotable(self, file: Path, lines: Lines) -> Lines:
        """As a result's excerpt has them: a text file's are without what looks like a secret."""
        if not lines or language_of(file.name):
            return lines
        purpose = purpose_of(file.relative_to(self.root).as_posix())
        data = "\n".join(lines).encode(errors="replace")
        text = None if purpose is None else readable_text(data, purpose)
        return tuple(text.split("\n")) if text else ("",) * len(lines)


def _moved(suspect: LocatedSuspect, lines: Lines) -> Result:
    return replace(
        suspect.result,
        start_line=suspect.block.rows.start + 1,
        end_line=suspect.block.rows.stop,
        focus_lines=tuple(row + 1 for row in suspect.focus),
        excerpt=tuple(
            SourceLine(row + 1, cut_end(lines[row].strip(), _EXCERPT_CHARACTERS))
            for row in sorted(suspect.focus)
            if lines[row]
        ),
    )

"""A result, and how to find it in any version of its file.

A mark does not follow edits one by one. It looks for its definition by name, and for its focus
lines by their text. So typing, an undo, a formatter and a checkout are all the same to it.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from difflib import SequenceMatcher

from grepo.lsp.documents import Lines
from grepo.lsp.outline import Block, Outline
from grepo_model.results import Result

_ALIKE = 0.6  # The least similarity of an edited line to the old one, or of a renamed function.
_EXCERPT_START = 150  # An excerpt is cut a little after this many characters.
_MOST_LINES = 3000  # Comparing takes quadratic time at worst.
_MOST_CHARACTERS = 200


@dataclass(frozen=True, slots=True)
class Spot:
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


class Mark:
    def __init__(self, result: Result) -> None:
        self.result = result
        # Known once a text has all of the excerpt. One of another revision may never be seen.
        self._original: _Original | None = None

    def find(self, lines: Lines, outline: Outline) -> Spot | None:
        """None if this text lacks the definition."""
        original = self._original
        if original is None:
            return self._find_by_excerpt(lines, outline)
        name = self.result.name
        if name not in outline and (name := _new_name(original, lines, outline)) == "":
            return None
        block = max(outline[name], key=lambda one: _shared(original.body, _body(lines, one)))
        moved = _follow(original.body, _body(lines, block), original.focus)
        return self._spot(name, block, moved)

    def _find_by_excerpt(self, lines: Lines, outline: Outline) -> Spot | None:
        result = self.result
        found = {block: _excerpted(result, lines, block) for block in outline.get(result.name, [])}
        if not found:
            return None
        block = min(
            found, key=lambda one: (-len(found[one]), abs(one.rows.start + 1 - result.start_line))
        )
        if len(found[block]) == len(result.focus_lines):
            self._original = _Original(_body(lines, block), found[block], frozenset(outline))
        return self._spot(result.name, block, found[block])

    def _spot(self, name: str, block: Block, positions: list[int]) -> Spot:
        focus = tuple(dict.fromkeys(block.rows[position] for position in positions))
        if focus and not name:  # A module has no name to mark, and its first line says nothing.
            block = replace(block, name_row=focus[0])
        return Spot(self.result, name, block, focus or (block.name_row,))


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

"""The answer of `inspect_symbol`."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from grepo.mcp.budget import MOST_TOKENS, Cut
from grepo.operations.replies import Definition, PastCommit, Place, Symbol
from grepo.operations.wording import count, short

# Each list, and its share of the room: four callers are kept for each possible one.
_SHARES = {
    "members": 6.0,
    "bases": 2.0,
    "subclasses": 1.0,
    "overrides": 1.0,
    "overridden_by": 1.0,
    "callers": 2.0,
    "possible_callers": 0.5,
    "callees": 1.0,
    "readers": 1.0,
    "possible_readers": 0.3,
    "writers": 1.0,
    "reads": 0.3,
    "tests": 1.0,
    "co_changed": 0.3,
    "commits": 1.0,
}
SECTIONS = ("source", *_SHARES)
_SOURCE_SHARE = 40.0
_OUTLINE_SHARE = 6.0  # The source of a class or a module says less than the list of its members.
_FIRST_LINES = 10
_MERGED_SHARE = 0.1


class SymbolAnswer:
    """With a `section`, the answer is that alone, from its entry number `offset` on."""

    def __init__(self, found: Symbol, section: str | None = None, offset: int = 0) -> None:
        self._found, self._section, self._offset = found, section, offset
        source = [
            (part, number, text)
            for part, definition in enumerate(found.definitions)
            for number, text in enumerate(definition.source.split("\n"), definition.start_line)
        ]
        whole: dict[str, Sequence[Any]] = {name: getattr(found, name) for name in _SHARES}
        whole = {"source": source, **whole}
        self._totals = {name: len(rows) for name, rows in whole.items()}
        self._rows = {
            name: rows[offset:] if section in (None, name) else () for name, rows in whole.items()
        }
        self.essential = 0
        ordered = sorted(self._pieces(), key=lambda piece: piece[0])
        self.pieces: Sequence[Hashable] = [key for _, key in ordered]

    def _pieces(self) -> Iterator[tuple[float, Hashable]]:
        """Each with its turn: the first lines, then one entry of each list, then by shares."""
        is_outline = self._found.kind in ("class", "module")
        shares = {"source": _OUTLINE_SHARE if is_outline else _SOURCE_SHARE, **_SHARES}
        yield from ((-1, "source") for _ in self._rows["source"][:_FIRST_LINES])
        yield 0, "container"
        for name, rows in self._rows.items():
            first = _FIRST_LINES if name == "source" else 0
            yield from ((number / shares[name], name) for number in range(first, len(rows)))
        for place, commit in enumerate(self._rows["commits"]):
            for number, _ in enumerate(commit.merged, 1):
                yield place + number / _MERGED_SHARE, ("merged", commit.id)

    def trim(self, cut: Cut) -> Symbol:
        found = self._found
        kept = {name: rows[: cut.kept[name]] for name, rows in self._rows.items()}
        lost = {name: len(self._rows[name]) - len(rows) for name, rows in kept.items()}
        source, commits = kept.pop("source"), kept.pop("commits")
        places: dict[str, Any] = {
            name: tuple(_place(row, cut) for row in rows) for name, rows in kept.items()
        }
        container = found.container if cut.kept["container"] else None
        trimmed = replace(
            found,
            path=cut.name(found.path),
            name=cut.name(found.name),
            signature=cut.name(found.signature),
            definitions=tuple(_definitions(source, cut)),
            container=container and _place(container, cut),
            commits=tuple(_commit(commit, cut) for commit in commits),
            **places,
        )
        losses = [
            count(number, "source line") if name == "source" else f"{number:,} {name}"
            for name, number in lost.items()
            if number
        ]
        if merged := sum(len(one.merged) - cut.kept["merged", one.id] for one in commits):
            losses.append(count(merged, "merged subject"))
        return replace(trimmed, notes=cut.notes(self._notes(), losses, self._remedy(cut, lost)))

    def _notes(self) -> tuple[str, ...]:
        if self._section is None:
            return self._found.notes
        page = f"only {self._section}, from offset {self._offset} of {self._totals[self._section]}"
        return (page, *self._found.notes)

    def _remedy(self, cut: Cut, lost: dict[str, int]) -> str:
        if self._section and lost[self._section]:
            return f"pass offset {self._offset + cut.kept[self._section]} for the next ones"
        ways = ["`detailed` for more"] if cut.tokens < MOST_TOKENS else []
        if lost["source"]:
            ways.append(f"section 'source' and offset {cut.kept['source']} for the rest of it")
        if any(number for name, number in lost.items() if name != "source"):
            ways.append("a list's name as `section` for all of it")
        return f"pass {', or '.join(ways)}" if ways else "`grepo show --json` prints it whole"

    def lines(self, trimmed: Symbol) -> list[str]:
        symbol = f"{trimmed.path}::{trimmed.name}".removesuffix("::")
        lines = [f"{symbol} ({trimmed.kind}, lines {trimmed.start_line}-{trimmed.end_line})"]
        for definition in trimmed.definitions:
            numbered = enumerate(definition.source.split("\n"), definition.start_line)
            lines += ["", *(f"{number}|{text}" for number, text in numbered)]
        lines.append("")
        for name in _SHARES:
            if rows := getattr(trimmed, name):
                total = self._totals[name]
                shown = f"{len(rows):,}" + (f" of {total:,}" if len(rows) < total else "")
                lines.append(f"{name} ({shown}):")
                lines += map(_commit_line, rows) if name == "commits" else _place_lines(rows)
        if trimmed.uncommitted:
            lines.append(f"It is {trimmed.uncommitted} in the working tree, and not yet committed.")
        return lines


def _definitions(source: Sequence[tuple[int, int, str]], cut: Cut) -> Iterator[Definition]:
    for _, group in groupby(source, key=lambda line: line[0]):
        _, numbers, texts = zip(*group, strict=True)
        yield Definition(numbers[0], numbers[-1], "\n".join(map(cut.name, texts)))


def _place(place: Place, cut: Cut) -> Place:
    return replace(place, path=cut.name(place.path), name=cut.name(place.name))


def _commit(commit: PastCommit, cut: Cut) -> PastCommit:
    return replace(
        commit,
        subject=cut.line(commit.subject),
        moved_from=commit.moved_from and cut.name(commit.moved_from),
        merged=tuple(map(cut.line, commit.merged[: cut.kept["merged", commit.id]])),
    )


def _place_lines(places: Sequence[Place]) -> Iterator[str]:
    """`- pkg/io.py: Reader.read (120), load (201)`"""
    for path, group in groupby(places, key=lambda place: place.path):
        names = (f"{place.name or 'module level'} ({place.start_line})" for place in group)
        yield f"- {path}: {', '.join(names)}"


def _commit_line(commit: PastCommit) -> str:
    change = f"{commit.change} from {commit.moved_from}" if commit.moved_from else commit.change
    remarks = [*([] if change == "edited" else [change]), *(f"merges: {s}" for s in commit.merged)]
    line = f"- {short(commit.id)} {commit.date} {commit.subject}"
    return f"{line} ({'; '.join(remarks)})" if remarks else line

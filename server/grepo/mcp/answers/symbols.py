"""The answer of `inspect_symbol`."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from itertools import groupby
from typing import Any

from grepo.mcp.answers.budget import MOST_TOKENS, Cut
from grepo.mcp.answers.source_view import SourceView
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
_LATER_SYMBOL = 0.5  # The second has 1 / 1.5 of the first one's lines, and the third 1 / 2.
_BESIDE_OTHERS = 2  # The turn that lists and outlines end with, if there are several symbols.
_MOST_RANGES = 2  # That a note names.
_LAST = 1e9  # A turn after any line's.


@dataclass(frozen=True, slots=True)
class OtherSymbol(Place):
    definitions: tuple[Definition, ...]


@dataclass(frozen=True, slots=True)
class Symbols(Symbol):
    others: tuple[OtherSymbol, ...] = ()


class SymbolAnswer:
    """The first symbol with its neighbours, and the source of any others.

    With a `section`, the answer is that alone, from its entry number `offset` on.
    """

    def __init__(
        self,
        views: Sequence[SourceView],
        notes: Sequence[str] = (),
        section: str | None = None,
        offset: int = 0,
    ) -> None:
        self._views, self._found = views, views[0].found
        self._section, self._offset = section, offset
        self._given_notes = (*(note for view in views for note in view.found.notes), *notes)
        whole: dict[str, Sequence[Any]] = {name: getattr(self._found, name) for name in _SHARES}
        whole = {"source": views[0].order, **whole}
        self._totals = {name: len(rows) for name, rows in whole.items()}
        self._rows = {
            name: rows[offset:] if section in (None, name) else () for name, rows in whole.items()
        }
        self.essential = 0
        pieces = self._pieces_of_several() if views[1:] else self._pieces()
        self.pieces: Sequence[Hashable] = [key for _, key in sorted(pieces, key=lambda it: it[0])]

    def _pieces(self) -> Iterator[tuple[float, Hashable]]:
        """Each with its turn: the first lines, then one entry of each list, then by shares."""
        view = self._views[0]
        share = _OUTLINE_SHARE if view.is_outline else _SOURCE_SHARE
        for number in range(len(self._rows["source"])):
            is_folded = number >= view.unfolded
            yield (
                (_LAST if is_folded else -1 if number < _FIRST_LINES else number / share),
                "source",
            )
        yield from self._list_pieces()

    def _list_pieces(self) -> Iterator[tuple[float, Hashable]]:
        yield 0, "container"
        for name, share in _SHARES.items():
            yield from ((number / share, name) for number in range(len(self._rows[name])))
        for place, commit in enumerate(self._rows["commits"]):
            for number, _ in enumerate(commit.merged, 1):
                yield place + number / _MERGED_SHARE, ("merged", commit.id)

    def _pieces_of_several(self) -> Iterator[tuple[float, Hashable]]:
        """All source comes before the first one's lists, of which only the start is given."""
        for place, view in enumerate(self._views):
            if place:
                yield -1, "others"
            lines = min(len(view.order), int(_SOURCE_SHARE)) if view.is_outline else len(view.order)
            key = ("source", place) if place else "source"
            yield from ((number * (1 + place * _LATER_SYMBOL), key) for number in range(lines))
        yield from ((_LAST + at, key) for at, key in self._list_pieces() if at < _BESIDE_OTHERS)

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
            definitions=self._views[0].definitions(source, cut),
            container=container and _place(container, cut),
            commits=tuple(_commit(commit, cut) for commit in commits),
            **places,
        )
        others = tuple(
            _other(view, cut.kept["source", place], cut)
            for place, view in enumerate(self._views[1 : 1 + cut.kept["others"]], 1)
        )
        ranges: dict[bool, list[str]] = {True: [], False: []}  # Folded, and left out.
        if not self._section:
            lost["source"] = 0
            shown = [trimmed.definitions, *(other.definitions for other in others)]
            for view, definitions in zip(self._views, shown, strict=False):
                for first, last, is_folded in view.gaps(definitions):
                    ranges[is_folded].append(f"{view.found.path}:{first}-{last}")
                    lost["source"] += 0 if is_folded else last - first + 1
        losses = [
            count(number, "source line") if name == "source" else f"{number:,} {name}"
            for name, number in lost.items()
            if number
        ]
        if merged := sum(len(one.merged) - cut.kept["merged", one.id] for one in commits):
            losses.append(count(merged, "merged subject"))
        if symbols := len(self._views) - 1 - len(others):
            losses.insert(0, count(symbols, "symbol"))
        notes = cut.notes(self._notes(ranges[True]), losses, self._remedy(cut, lost, ranges[False]))
        trimmed = replace(trimmed, notes=notes)
        if len(self._views) == 1:
            return trimmed
        own = {field.name: getattr(trimmed, field.name) for field in fields(Symbol)}
        return Symbols(**own, others=others)

    def _notes(self, folded: list[str]) -> tuple[str, ...]:
        notes = list(dict.fromkeys(self._given_notes))
        if self._section:
            total = self._totals[self._section]
            notes.insert(0, f"only {self._section}, from offset {self._offset} of {total}")
        if folded:
            notes.append(f"long documentation is folded: a range such as {folded[0]} shows it")
        return tuple(notes)

    def _remedy(self, cut: Cut, lost: dict[str, int], ranges: list[str]) -> str:
        if self._section and lost[self._section]:
            return f"pass offset {self._offset + cut.kept[self._section]} for the next ones"
        ways = ["`detailed` for more"] if cut.tokens < MOST_TOKENS else []
        if ranges:
            named = " and ".join(map(cut.line, ranges[:_MOST_RANGES]))
            ways.append(f"a range as `symbol`, such as {named}")
        if any(number for name, number in lost.items() if name != "source"):
            alone = "one symbol and " if self._views[1:] else ""
            ways.append(f"{alone}a list's name as `section` for all of it")
        return f"pass {', or '.join(ways)}" if ways else "`grepo show --json` prints it whole"

    def lines(self, trimmed: Symbol) -> list[str]:
        first, *rest = self._views
        lines = [_title(trimmed), *first.lines(trimmed.definitions, marks_gaps=not self._section)]
        lines.append("")
        for name in _SHARES:
            if rows := getattr(trimmed, name):
                total = self._totals[name]
                shown = f"{len(rows):,}" + (f" of {total:,}" if len(rows) < total else "")
                lines.append(f"{name} ({shown}):")
                lines += map(_commit_line, rows) if name == "commits" else _place_lines(rows)
        if trimmed.uncommitted:
            lines.append(f"It is {trimmed.uncommitted} in the working tree, and not yet committed.")
        for view, other in zip(rest, getattr(trimmed, "others", ()), strict=False):
            lines += [""] if lines[-1] else []
            lines += [_title(other), *view.lines(other.definitions, marks_gaps=True), ""]
        return lines


def _title(symbol: Symbol | Place) -> str:
    name = f"{symbol.path}::{symbol.name}".removesuffix("::")
    kind = "" if symbol.kind == "lines" else f"{symbol.kind}, "
    return f"{name} ({kind}lines {symbol.start_line}-{symbol.end_line})"


def _other(view: SourceView, lines: int, cut: Cut) -> OtherSymbol:
    found, source = view.found, view.definitions(view.order[:lines], cut)
    path, name = cut.name(found.path), cut.name(found.name)
    return OtherSymbol(path, name, found.kind, found.start_line, found.end_line, source)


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

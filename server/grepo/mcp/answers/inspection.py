"""From the symbols that an agent asks for to the reply of `inspect_symbol`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from mcp.types import CallToolResult

from grepo.mcp.answers.budget import DEFAULT_TOKENS, MOST_TOKENS, reply
from grepo.mcp.answers.source_view import SourceView
from grepo.mcp.answers.symbols import SECTIONS, SymbolAnswer
from grepo.operations.replies import Symbol
from grepo.operations.wording import split_lines
from grepo_indexer.errors import InputError

_MOST_SYMBOLS = 20


@dataclass(frozen=True, slots=True)
class Inspection:
    symbols: Sequence[str]
    detailed: bool = False
    section: str | None = None
    offset: int = 0

    def __post_init__(self) -> None:
        if (self.section or self.offset) and self.section not in SECTIONS:
            raise InputError(f"section is {self.section!r}: choose one of {', '.join(SECTIONS)}")
        if not 0 < len(self.symbols) <= _MOST_SYMBOLS:
            raise InputError(f"there are {len(self.symbols):,} symbols: give 1 to {_MOST_SYMBOLS}")
        if self.section and self.symbols[1:]:
            raise InputError("a section is of one symbol: leave out `section`, or the others")

    def reply(self, look_up: Callable[..., Symbol], notes: Sequence[str] = ()) -> CallToolResult:
        """`look_up` is an engine's `inspect`."""
        found, misses = _looked_up(self.symbols, look_up)
        if self.section:
            views = [SourceView(found[0][0], folds=False)]
        else:
            views = [SourceView(*one, unfolds=self.detailed and not found[1:]) for one in found]
        answer = SymbolAnswer(views, [*misses, *notes], self.section, self.offset)
        return reply(answer, MOST_TOKENS if self.detailed or self.section else DEFAULT_TOKENS)


def _looked_up(
    asked: Sequence[str], look_up: Callable[..., Symbol]
) -> tuple[list[tuple[Symbol, list[int]]], list[str]]:
    """Each symbol once, with the lines that it was asked by; and why any others were not found."""
    found: dict[tuple[str, str, int, int], tuple[Symbol, list[int]]] = {}
    misses = []
    for typed in asked:
        try:
            one = look_up(typed, precise=not found, neighbours=not found)
        except InputError as error:
            misses.append(str(error))
            continue
        _, centres = found.setdefault((one.path, one.name, one.start_line, one.end_line), (one, []))
        centres += () if one.kind == "lines" else split_lines(typed.strip())[1]
    if not found:
        raise InputError("; ".join(dict.fromkeys(misses)))
    return list(found.values()), misses

"""Fitting an answer into a number of tokens, once as text and once as structured content."""

import json
import math
import re
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, fields, is_dataclass
from functools import cache, lru_cache
from typing import Any, Protocol

from mcp.types import CallToolResult, TextContent

from grepo.operations.wording import count
from grepo_indexer.escapes import encodable, printable

DEFAULT_TOKENS = 2_000
MOST_TOKENS = 8_000
_BYTES_PER_TOKEN = 2.4  # On the low side: see benchmarks/replies.py.
_KEY = re.compile(r',"[a-z_]{4,20}":')  # Of JSON. It is a common word, and so costs less.
# Parts of the budget. What is never left out has to fit even when each takes all of its part.
_NAME_PART, _NOTES_PART = 1 / 8, 1 / 5
_LINE_PARTS = (1 / 25, 1 / 50, 1 / 100, 1 / 200)
_MOST_NOTES = 8


@dataclass(slots=True)
class Cut:
    """One try at making an answer fit."""

    tokens: int
    kept: Counter[Hashable]  # How many items of each list.
    _line_tokens: int
    _has_clipped: bool = False

    def line(self, text: str) -> str:
        """For what is still of use when it is shortened, such as a signature."""
        return self._shorten(text, self._line_tokens)

    def name(self, text: str) -> str:
        """For what is of little use unless it is whole, such as a path."""
        return self._shorten(text, int(self.tokens * _NAME_PART))

    def notes(self, notes: Sequence[str], losses: list[str], remedy: str) -> tuple[str, ...]:
        """Comes last, since it adds a note on all that this cut has left out or shortened."""
        each = int(self.tokens * _NOTES_PART) // min(max(len(notes), 2), _MOST_NOTES)
        kept = [self._shorten(note, each) for note in notes[:_MOST_NOTES]]
        if len(notes) > _MOST_NOTES:
            losses = [*losses, count(len(notes) - _MOST_NOTES, "note")]
        if self._has_clipped:
            losses = [*losses, "parts of long lines (at …)"]
        if losses:
            kept.append(f"cut to fit {self.tokens:,} tokens, without {', '.join(losses)}: {remedy}")
        return tuple(kept)

    def _shorten(self, text: str, tokens: int) -> str:
        clipped = clip(text, tokens)
        self._has_clipped |= clipped != text
        return clipped


class Answer(Protocol):
    # A key for each item of each list, the most useful first: a cut keeps the start of this.
    pieces: Sequence[Hashable]
    essential: int  # For the sake of so many pieces, lines are shortened further.

    def trim(self, cut: Cut) -> Any:
        """A dataclass of the tool's output schema, with `notes`."""

    def lines(self, trimmed: Any) -> list[str]:
        """The same for reading, without the notes."""


def reply(answer: Answer, tokens: int) -> CallToolResult:
    """Each form is fitted alone. Text costs less, so it often keeps more."""

    def as_text(trimmed: Any) -> str:
        lines = [*answer.lines(trimmed), *(f"Note: {note}" for note in trimmed.notes)]
        return "\n".join("\t".join(map(printable, line.split("\t"))) for line in lines)

    def as_json(trimmed: Any) -> str:
        return json.dumps(_sendable(trimmed), ensure_ascii=False, separators=(",", ":"))

    return CallToolResult(
        content=[TextContent(type="text", text=_fit(answer, as_text, tokens))],
        structured_content=json.loads(_fit(answer, as_json, tokens)),
    )


def estimate(text: str) -> int:
    r"""Its tokens, by its bytes. `茶` counts as `\u8336`, and a space of an indent as a token."""
    size = len(text.replace("  ", "").encode("ascii", "backslashreplace"))
    size -= 2 * len(_KEY.findall(text))
    return math.ceil(size / _BYTES_PER_TOKEN) + 2 * text.count("  ")


@lru_cache(maxsize=256)  # Each try at a cut clips the same lines.
def clip(text: str, tokens: int) -> str:
    """At most that many tokens, escapes and all. The middle goes: an error ends with its remedy."""
    length = min(len(text), int(tokens * _BYTES_PER_TOKEN))
    while True:
        clipped = without_middle(text, length)
        cost = estimate(json.dumps(printable(clipped))[1:-1])
        if cost <= tokens or not length:
            return clipped
        length = length * tokens // cost


def without_middle(text: str, kept: int, mark: str = "…") -> str:
    tail = kept // 3
    return text if kept == len(text) else text[: kept - tail] + mark + text[len(text) - tail :]


def most_that_fit(total: int, fits: Callable[[int], bool]) -> int:
    """Zero is taken to fit. It searches upwards, since `total` may be far too many to try."""
    low, high = 0, min(64, total)
    while low < total and fits(high):
        low, high = high, min(2 * high, total)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if fits(middle) else (low, middle)
    return low


def _fit(answer: Answer, render: Callable[[Any], str], tokens: int) -> str:
    @cache
    def rendered(pieces: int, part: float) -> str:
        kept = Counter(answer.pieces[:pieces])
        return render(answer.trim(Cut(tokens, kept, int(tokens * part))))

    def fits(pieces: int, part: float) -> bool:
        return estimate(rendered(pieces, part)) < tokens

    part = next((part for part in _LINE_PARTS if fits(answer.essential, part)), _LINE_PARTS[-1])
    return rendered(most_that_fit(len(answer.pieces), lambda pieces: fits(pieces, part)), part)


def _sendable(value: Any) -> Any:
    if isinstance(value, str):
        return value if value.isascii() else encodable(value)
    if isinstance(value, dict):
        return {encodable(key): _sendable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_sendable(item) for item in value]
    if is_dataclass(value):
        return {field.name: _sendable(getattr(value, field.name)) for field in fields(value)}
    return value

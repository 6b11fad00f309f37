"""The rule-based rewriter: an issue becomes entities, keywords and up to five queries.

The paper gives this job to an LLM. A caller that is one adds its own queries and entities.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import IntFlag

from grepo_indexer.terms import hash_term, split
from grepo_model.issue.reader import Issue, Line, Part
from grepo_model.issue.sections import Slot
from grepo_model.issue.stopwords import STOPWORDS

# Past these, a long issue keeps its title, its errors, the caller's hints and then its start.
_MOST_ENTITIES = 600
_MOST_KEYWORDS = 400
_LONGEST_QUERY = 20_000

# Reader.read, read(, size=, def read, Reader().read
_NAME = re.compile(
    r"(?<!\w)(?P<defined>(?:def|class) )?"
    r"(?P<name>[^\W\d]\w*+(?:(?:\(\))?(?:\.|::)[^\W\d]\w*+){0,12})"
    r"(?P<after>\(|=(?!=))?"
)
_CODE_LIKE = re.compile(r"[_.]|[a-z][A-Z]|[A-Z]{2}[a-z]|[a-z]\d")
_FILE_NAME = re.compile(r"\.(?:py|txt|md|rst|html|cfg|toml|ini|ya?ml)$")
_WORD = re.compile(r"\w+")


class Usage(IntFlag):
    """How the issue writes a name or a word."""

    QUOTED = 1  # Between backticks.
    CODE_LIKE = 2  # No English word: `read_header`, `io.read`, `ReadError`.
    CALLED = 4
    ARGUMENT = 8  # Before `=`.
    DEFINED = 16  # After `def` or `class`.
    ATTRIBUTE = 32  # After a dot.
    WHOLE = 64  # The whole of an identifier of several parts.
    PIECE = 128  # One part of such an identifier.


@dataclass(slots=True)
class Occurrences:
    """Where an issue has an entity or a keyword."""

    text: str
    first: int  # How many names come before it.
    counts: list[int] = field(default_factory=lambda: [0] * len(Part))
    usage: int = 0

    def add(self, part: Part, usage: int) -> None:
        self.counts[part] += 1
        self.usage |= usage

    def priority(self) -> tuple[bool, int]:
        essential = any(self.counts[part] for part in (Part.TITLE, Part.ERROR, Part.HINT))
        return not essential, self.first


@dataclass(frozen=True, slots=True)
class Query:
    issue: Issue
    entities: tuple[Occurrences, ...]  # Names, dotted or not. Any word may name a function.
    keywords: dict[int, Occurrences]  # By term.
    queries: dict[Part, str]  # The title, prose, code, traceback and errors, and any hints.


def rewrite(issue: Issue, queries: Sequence[str] = (), entities: Sequence[str] = ()) -> Query:
    hints = [*queries, *(f"`{entity}`" for entity in entities)]
    lines = [*issue.lines, *(Line(Part.HINT, Slot.OTHERS, hint) for hint in hints)]
    names: dict[str, Occurrences] = {}
    keywords: dict[int, Occurrences] = {}
    position = 0
    for line in lines:
        for name, usage in _names_in(line.text):
            position += 1
            if name.lower() not in STOPWORDS or usage & (Usage.CALLED | Usage.QUOTED):
                if (entity := names.get(name)) is None:
                    entity = names[name] = Occurrences(name, position)
                entity.add(line.part, usage)
            for spelling, word_usage in _words_of(name, usage):
                if (
                    keyword := keywords.get(term := hash_term(spelling.lower().replace("_", "")))
                ) is None:
                    keyword = keywords[term] = Occurrences(spelling, position)
                keyword.add(line.part, word_usage)
    texts = {part: "\n".join(line.text for line in lines if line.part is part) for part in Part}
    return Query(
        issue,
        tuple(sorted(names.values(), key=Occurrences.priority)[:_MOST_ENTITIES]),
        dict(sorted(keywords.items(), key=lambda item: item[1].priority())[:_MOST_KEYWORDS]),
        {part: text[:_LONGEST_QUERY] for part, text in texts.items() if text},
    )


def _names_in(text: str) -> Iterable[tuple[str, int]]:
    pieces = text.split("`")
    for number, piece in enumerate(pieces):
        quoted = number % 2 == 1 and number < len(pieces) - 1
        for found in _NAME.finditer(piece):
            name = _FILE_NAME.sub("", found["name"].replace("::", ".").replace("()", ""))
            usage = Usage.QUOTED.value if quoted else 0
            if _CODE_LIKE.search(name):
                usage |= Usage.CODE_LIKE.value
            if piece[found.start() - 1 : found.start()] == ".":
                usage |= Usage.ATTRIBUTE.value
            if found["after"] == "=":
                usage |= Usage.ARGUMENT.value
            elif found["defined"] and (found["after"] or found["defined"] == "def "):
                usage |= Usage.DEFINED.value
            elif found["after"]:
                usage |= Usage.CALLED.value
            yield name, usage


def _words_of(name: str, usage: int) -> Iterable[tuple[str, int]]:
    """`io.read_header(` gives `io`, and as called: `read`, `header` and `read_header`."""
    identifiers = _WORD.findall(name)
    for number, identifier in enumerate(identifiers):
        here = usage | Usage.ATTRIBUTE.value if number else usage
        if number < len(identifiers) - 1:
            here &= ~(Usage.CALLED | Usage.ARGUMENT).value
        parts, whole = split(identifier)
        for part in parts:
            if part not in STOPWORDS:
                yield part, here | Usage.PIECE.value if whole else here
        if whole:
            yield identifier, here | Usage.WHOLE.value

"""The rule-based rewriter: an issue becomes entities, keywords and up to five queries.

The paper gives this job to an LLM. A caller that is one adds its own queries and entities.
"""

import re
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import IntFlag
from itertools import zip_longest

from grepo_indexer.languages import all_languages, suffix_pattern
from grepo_indexer.terms import name_term, split
from grepo_model.issue.reader import Issue, Line, Part, PathMention, paths_in
from grepo_model.issue.sections import Slot
from grepo_model.issue.stopwords import STOPWORDS

# Past these, a long issue keeps its title, its errors, the caller's hints and then its start.
_MOST_ENTITIES = 600
_MOST_KEYWORDS = 400
_MOST_PATHS = 200
_LONGEST_QUERY = 20_000

_DEFINERS = {word for language in all_languages() for word in language.definers}
_DEFINERS_IN_PROSE = {word for language in all_languages() for word in language.definers_in_prose}
# Reader.read, read(, size=, empty?, Reader().read, Reader::read, reader->read, Reader#read
_NAME = re.compile(
    r"(?<!\w)(?P<name>[^\W\d]\w*+(?:(?:\(\))?(?:\.|::|->|#)[^\W\d]\w*+){0,12})"
    r"(?=(?P<mark>[?!](?!=))?)(?P<after>\(|=(?!=))?"
)
_JOINT = re.compile(r"(?:\(\))?(?:\.|::|->|#)")
# After a name that is being defined: "(size)", "<T>", " extends Base {"
_OPENS = re.compile(r"[(<]|[^{]{0,200}+\{\s*+$")
_CODE_LIKE = re.compile(r"[_.]|[a-z][A-Z]|[A-Z]{2}[a-z]|[a-z]\d")
_FILE_NAME = re.compile(rf"(?:{suffix_pattern()}|\.(?:txt|md|rst|html|cfg|toml|ini|ya?ml))$")
_WORD = re.compile(r"\w+")


class Usage(IntFlag):
    """How the issue writes a name or a word."""

    QUOTED = 1  # Between backticks.
    CODE_LIKE = 2  # No English word: `read_header`, `io.read`, `ReadError`.
    CALLED = 4
    ARGUMENT = 8  # Before `=`.
    DEFINED = 16  # After one of a language's definers.
    ATTRIBUTE = 32  # After a dot.
    WHOLE = 64  # The whole of an identifier of several parts.
    PIECE = 128  # One part of such an identifier.


@dataclass(slots=True)
class Occurrences:
    """Where an issue has an entity or a keyword."""

    text: str
    first: int  # How many names come before it.
    counts: list[int] = field(default_factory=lambda: [0] * len(Part))
    slots: set[Slot] = field(default_factory=set)
    usage: int = 0
    marks: set[str] = field(default_factory=set)  # What follows an entity: "?", "!" or "".

    def add(self, line: Line, usage: int) -> None:
        self.counts[line.part] += 1
        self.slots.add(line.slot)
        self.usage |= usage

    def priority(self) -> tuple[bool, int]:
        essential = any(self.counts[part] for part in (Part.TITLE, Part.ERROR, Part.HINT))
        return not essential, self.first

    def as_defined(self, defined: Container[str]) -> Iterator["Occurrences"]:
        last = self.text.rpartition(".")[2]
        for mark in sorted({mark if last + mark in defined else "" for mark in self.marks}):
            yield replace(self, text=self.text + mark) if mark else self


@dataclass(frozen=True, slots=True)
class Query:
    issue: Issue
    lines: tuple[Line, ...]  # The issue's, and then any hints.
    entities: tuple[Occurrences, ...]  # Names, dotted or not. Any word may name a function.
    keywords: dict[int, Occurrences]  # By term.
    queries: dict[Part, str]  # The title, prose, code, traceback and errors, and any hints.
    paths: tuple[PathMention, ...]

    def with_marks(self, defined: Container[str]) -> "Query":
        """Only the code tells whether the mark of `empty?` or `save!` ends a name or a sentence."""
        entities = (it for entity in self.entities for it in entity.as_defined(defined))
        return replace(self, entities=tuple(entities))


def rewrite(issue: Issue, queries: Sequence[str] = (), entities: Sequence[str] = ()) -> Query:
    hints = [*queries, *(f"`{entity}`" for entity in entities)]
    lines = [*issue.lines, *(Line(Part.HINT, Slot.OTHERS, hint) for hint in hints)]
    names: dict[str, Occurrences] = {}
    keywords: dict[int, Occurrences] = {}
    found = ((line, *named) for line in lines for named in _names_in(line))
    for position, (line, name, mark, usage) in enumerate(found, 1):
        if name.lower() not in STOPWORDS or usage & (Usage.CALLED | Usage.QUOTED):
            names.setdefault(name, Occurrences(name, position)).add(line, usage)
            names[name].marks.add(mark)
        for word, word_usage in _words_of(name, usage):
            keywords.setdefault(name_term(word), Occurrences(word, position)).add(line, word_usage)
    texts = {part: _query_text(line.text for line in lines if line.part is part) for part in Part}
    return Query(
        issue,
        lines=tuple(lines),
        entities=tuple(sorted(names.values(), key=Occurrences.priority)[:_MOST_ENTITIES]),
        keywords=dict(
            sorted(keywords.items(), key=lambda item: item[1].priority())[:_MOST_KEYWORDS]
        ),
        queries={part: text for part, text in texts.items() if text},
        paths=(*(path for hint in hints for path in paths_in(hint)), *issue.paths)[:_MOST_PATHS],
    )


def _query_text(lines: Iterable[str]) -> str:
    """Of a long log, the start and the end say the most."""
    text = "\n".join(dict.fromkeys(lines))
    half = _LONGEST_QUERY // 2
    return text if len(text) <= _LONGEST_QUERY else f"{text[:half]}\n{text[-half:]}"


def _names_in(line: Line) -> Iterable[tuple[str, str, int]]:
    pieces = line.text.split("`")
    for number, piece in enumerate(pieces):
        quoted = number % 2 == 1 and number < len(pieces) - 1
        names = list(_NAME.finditer(piece))
        is_code, is_defined = quoted or line.part is Part.CODE, False
        for found, following in zip_longest(names, names[1:]):
            if following and _defines(found, following, is_code):
                is_defined = True
                continue
            name = _JOINT.sub(".", found["name"])
            name = name if found["after"] == "(" else _FILE_NAME.sub("", name)
            usage = Usage.QUOTED.value if quoted else 0
            if _CODE_LIKE.search(name):
                usage |= Usage.CODE_LIKE.value
            if piece[found.start() - 1 : found.start()] == ".":
                usage |= Usage.ATTRIBUTE.value
            if found["after"] == "=":
                usage |= Usage.ARGUMENT.value
            elif is_defined:
                usage |= Usage.DEFINED.value
            elif found["after"]:
                usage |= Usage.CALLED.value
            yield name, found["mark"] or "", usage
            is_defined = False


def _defines(word: re.Match[str], name: re.Match[str], is_code: bool) -> bool:
    """Most definers are English too: "the function read() fails", "got type str"."""
    text = word.string
    if word[0] not in _DEFINERS or text[word.end() : name.start()] != " ":
        return False
    return word[0] in _DEFINERS_IN_PROSE or (is_code and bool(_OPENS.match(text, name.end("name"))))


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

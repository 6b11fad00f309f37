"""From the likeliest text files to results. Each reason is checked against the file's text."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from grepo_indexer.languages.common.unparsed import Purpose, text_language
from grepo_indexer.texts.files import TextFiles
from grepo_indexer.texts.words import words_of
from grepo_model.answer.excerpts import FOCUS_LINES, SCORE_DIGITS, cut, excerpt_of
from grepo_model.answer.text_files.chances import chance, is_likely
from grepo_model.answer.text_files.evidence import Candidate, Quote, find_candidates, telling_words
from grepo_model.answer.text_files.mentions import Mention
from grepo_model.answer.text_files.quotations import Form, held_by_code
from grepo_model.issue.reader import Part
from grepo_model.issue.rewriter import Query
from grepo_model.results import Reason, ReasonKind, Result
from grepo_model.retrieval.corpus import Corpus
from grepo_model.retrieval.selection import Selection

_MOST_BESIDE_CODE = 3  # But for those that the issue names in its own words.
_MOST_OF_THE_REST = 2  # Translations, docs, data, changelogs, lock files and secrets, together.
_WORTH_A_PLACE = 0.04  # That no function takes.
_MOSTLY_UNPARSED = 5  # So many programs for each parsed file, and the fix is likely among those.
_MOST_QUOTES = 6
_LONGEST_QUOTE = 80
_MOST_LINES = 20_000
_SOURCES = {Part.TITLE: "the title's ", Part.HINT: "the hints' "}


@dataclass(frozen=True)
class FileSearch:
    files: TextFiles
    corpus: Corpus
    selection: Selection
    query: Query  # The issue's, with the caller's hints.

    def results(
        self, others: Sequence[Result], top: int, queries: Sequence[Query] = ()
    ) -> list[Result]:
        """Those that belong beside the `others`, for these queries or else the issue's."""
        programs = sum(purpose is Purpose.PROGRAM for purpose in self.files.purposes.values())
        is_alone = not others or programs > _MOSTLY_UNPARSED * len(self.files.listing.blobs)
        in_code = partial(held_by_code, self.corpus)
        scored = [
            (chance(candidate.columns), candidate, query)
            for query in queries or [self.query]
            for candidate in find_candidates(self.files, query, in_code, is_alone=is_alone)
            if self.selection.allows(candidate.path)
        ]
        scored.sort(key=lambda it: (-it[0], it[1].path))
        spare = top - len(others)
        found: dict[str, Result] = {}
        for score, candidate, query in scored:
            is_named = bool(candidate.columns.get("named_in_words"))
            is_spare = len(found) < spare and (is_named or not others or score > _WORTH_A_PLACE)
            has_room = is_alone or is_named or len(found) < _MOST_BESIDE_CODE
            is_wanted = (is_spare or is_likely(candidate.columns)) and has_room and len(found) < top
            if is_wanted and not self._is_crowding(candidate.path, list(found), others):
                for text in self.files.texts([candidate.path]).values():
                    if result := _result(candidate, query, text, score):
                        found[candidate.path] = result
        return list(found.values())

    def _is_crowding(self, path: str, shown: list[str], others: Sequence[Result]) -> bool:
        purposes = self.files.purposes
        rest = sum(purposes[one] > Purpose.UNKNOWN for one in (path, *shown))
        is_chosen = not others and self.selection.is_narrowed  # As by `--under docs`.
        is_rest = purposes[path] > Purpose.UNKNOWN and not is_chosen
        return path in shown or (is_rest and rest > _MOST_OF_THE_REST)


def merged(
    results: Sequence[Result], files: Sequence[Result], top: int, leaders: int = 0
) -> tuple[Result, ...]:
    """By score, after the first `leaders`. The `results` keep their order."""
    joined = list(results)
    for file in files:
        places = range(leaders, len(joined))
        joined.insert(
            next((at for at in places if joined[at].score < file.score), len(joined)), file
        )
    return tuple(replace(result, rank=rank) for rank, result in enumerate(joined[:top], 1))


def _result(candidate: Candidate, query: Query, text: str, score: float) -> Result | None:
    """None if its text bears nothing out, as when two phrases only had the same hash."""
    lines = text.removesuffix("\n").split("\n")
    mentions = sorted(candidate.mentions, key=_telling)[::-1]  # The innermost frame is the last.
    quoted = [found for quote in candidate.quotes[:_MOST_QUOTES] for found in _held(quote, text)]
    reasons = [*map(_named, mentions[:1]), *(reason for reason, _ in quoted[:1])]
    pointed = [line for mention in mentions for line in _lines_of(mention, lines)]
    pointed += [line for _, line in quoted]
    if not pointed:
        pointed = _wordiest_lines(query, lines)
        places = {"its path": candidate.path} | {f"line {at}": lines[at - 1] for at in pointed}
        reasons = reasons or list(_where_words_stand(query, places))
    if not reasons:
        return None
    focus = tuple(dict.fromkeys(pointed or [1]))[:FOCUS_LINES]
    return Result(
        rank=0,
        path=candidate.path,
        name="",
        kind="file",
        start_line=1,
        end_line=len(lines),
        focus_lines=focus,
        score=round(score, SCORE_DIGITS),
        reasons=tuple(reasons),
        signature="",
        excerpt=excerpt_of({number: lines[number - 1] for number in focus}) if text else (),
        language=text_language(candidate.path),
    )


def _telling(mention: Mention) -> tuple[bool, ...]:
    is_own = mention.part is not Part.HINT
    return is_own, mention.is_innermost, bool(mention.function), bool(mention.line)


def _said_by(part: Part, reason: Reason) -> Reason:
    is_hint = part is Part.HINT
    return replace(reason, text=f"by the caller's hints: {reason.text}") if is_hint else reason


def _named(mention: Mention) -> Reason:
    line = f"line {mention.line} of " if mention.line else ""
    others = f", as {mention.namesakes} files are called" if mention.namesakes > 1 else ""
    if mention.function:
        frame = f"a frame of {cut(mention.function, _LONGEST_QUOTE)} is in {line}"
        return _said_by(mention.part, Reason("traceback", f"{frame}{_name(mention)}{others}"))
    lead = "names" if mention.part is Part.HINT else "the issue names"
    return _said_by(mention.part, Reason("mention", f"{lead} {line}{_name(mention)}{others}"))


def _name(mention: Mention) -> str:
    return mention.path.rpartition("/")[2] if mention.namesakes > 1 else "this file"


def _lines_of(mention: Mention, lines: list[str]) -> list[int]:
    """A frame's line may be another version's, so it must lie in the function that it names."""
    own = [mention.line] if mention.line and mention.line <= len(lines) else []
    name = re.escape((mention.function or "").rpartition(".")[2])
    header = re.compile(rf"\s*+(?:async |c|cp)?def [^=#]{{0,200}}?\b{name} ?\(")  # Cython's
    starts = [at for at, line in enumerate(lines, 1) if header.match(line)] if name else []
    before = [start for start in starts if own and start <= own[0]]
    if not starts or (before and _is_inside(lines[before[-1] - 1 : own[0]])):
        return own
    return [min(starts, key=lambda start: abs(start - (mention.line or 0)))]


def _is_inside(lines: list[str]) -> bool:
    """Whether all are in the block that the first one opens."""
    code = (line for line in lines if line.lstrip()[:1] not in ("", "#", ")"))
    first, *rest = (len(line) - len(line.lstrip()) for line in code)
    return all(indent > first for indent in rest)


def _held(quote: Quote, text: str) -> Iterator[tuple[Reason, int]]:
    words = (re.escape(word.decode(errors="replace")) for word in quote.words)
    between = r"(?:\\[nrt]|\W){0,200}+"
    if found := re.search(rf"(?<![a-z0-9_]){between.join(words)}(?![a-z0-9_])", text, re.I):
        shown = cut(" ".join(found[0].split()), _LONGEST_QUOTE)
        if quote.form is Form.NAME:
            reason = Reason("mention", f"holds the name {shown}")
        else:
            kind: ReasonKind = "message" if quote.form is Form.QUOTED else "text"
            reason = Reason(kind, f'holds the text "{shown}"')
        yield _said_by(quote.part, reason), text.count("\n", 0, found.start()) + 1


def _wordiest_lines(query: Query, lines: list[str]) -> list[int]:
    """Those with the most of the issue's words, best first."""
    wanted = set(telling_words(" ".join(query.queries.values())))
    titled = set(telling_words(query.queries.get(Part.TITLE, "")))
    held = [wanted.intersection(words_of(line)) for line in lines[:_MOST_LINES]]
    counts = Counter(word for words in held for word in words)
    scores = [math.fsum((1 + (word in titled)) / counts[word] for word in words) for words in held]
    best = sorted(range(len(scores)), key=lambda row: -scores[row])[:FOCUS_LINES]
    return [row + 1 for row in best if scores[row] > scores[best[0]] / 2]


def _where_words_stand(query: Query, places: dict[str, str]) -> Iterator[Reason]:
    """At most two, as in: the title's "backup" is in its path, and "archives" in line 3."""
    held = {place: set(words_of(text)) for place, text in places.items()}
    found: dict[str, tuple[str, str]] = {}
    for part, text in sorted(query.queries.items(), key=lambda it: it[0] is not Part.TITLE):
        for place, words in held.items():
            for word in filter(words.__contains__, telling_words(text)):
                found.setdefault(word.decode(), (_SOURCES.get(part, "the issue's "), place))
    match list(found.items()):
        case [(first, (source, place))]:
            yield Reason("text", f'{source}"{first}" is in {place}')
        case [(first, (source, place)), (second, (own_source, own_place)), *_]:
            start, other = f'{source}"{first}"', f'{own_source * (own_source != source)}"{second}"'
            if own_place == place:
                yield Reason("text", f"{start} and {other} are in {place}")
            else:
                yield Reason("text", f"{start} is in {place}, and {other} in {own_place}")

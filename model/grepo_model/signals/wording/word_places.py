"""The reason for a match of words: which rare ones a result holds, and where."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from grepo_indexer.languages.parsed import Field
from grepo_indexer.terms import name_term
from grepo_model.issue.reader import Part
from grepo_model.issue.rewriter import Occurrences, Usage
from grepo_model.retrieval.matches import Matches

# The most telling first, each with what it is worth.
_PLACES = (
    (Field.NAME, "its name", 1.2),
    (Field.CONDITION, "a condition", 1.1),
    (Field.RAISE, "an error that it raises", 1.1),
    (Field.SIGNATURE, "its signature", 1.0),
    (Field.ASSIGNED, "an assignment", 1.0),
    (Field.CALL, "a call", 0.9),
    (Field.RETURN, "what it returns", 0.9),
    (Field.STRING, "a string", 0.9),
    (Field.CODE, "its code", 0.8),
    (Field.OWNER, "its class's name", 0.6),
    (Field.COMMENT, "a comment", 0.5),
    (Field.DOCSTRING, "its documentation", 0.5),
)
_IN_PATH = ("its path", 0.4)
_AS_CODE = (Usage.QUOTED | Usage.WHOLE).value
# A word is rare if at most this share of the functions hold it, or only a few do.
_RARE_IN_TITLE, _RARE_NAME, _RARE_IN_PROSE, _FEW = 0.08, 0.03, 0.003, 3
# Any long issue shares some word with a docstring. Such a place needs a name or a title's word.
_IN_CODE = 0.8
_SHORTEST, _SHORTEST_IN_PROSE = 3, 5  # "pd" and "got" may be rare in code, and say nothing.


class _Found(NamedTuple):
    weight: float
    source: str
    word: str
    place: str
    is_in_code: bool


def where_words_stand(matches: Matches, node: int) -> str | None:
    """At most two, as in: the title's "subdomain" is in a condition, and "nested" in a call."""
    found = sorted(_found(matches, node), key=lambda it: -it.weight)
    if not found:
        return None
    first, *rest = (it for it in found if not any(_is_part(it, other) for other in found))
    start = f'{first.source}"{first.word}"'
    if (second := next((it for it in rest if it.is_in_code), None)) is None:
        return f"{start} is in {first.place}"
    other = f'{second.source * (second.source != first.source)}"{second.word}"'
    if second.place == first.place:
        return f"{start} and {other} are in {first.place}"
    return f"{start} is in {first.place}, and {other} in {second.place}"


def _found(matches: Matches, node: int) -> Iterator[_Found]:
    snapshot = matches.corpus.snapshot
    rows = slice(*np.searchsorted(matches.nodes, [node, node + 1]))
    fields = dict.fromkeys(np.flatnonzero(matches.in_path[snapshot.file_of[node]]).tolist(), 0)
    fields |= zip(matches.terms[rows].tolist(), matches.fields[rows].tolist(), strict=True)
    # If the issue writes its whole name as code, another reason says so.
    own = np.flatnonzero(matches.hashes == name_term(snapshot.names[node].rpartition(".")[2]))
    is_named = any(matches.keywords[term].usage & (_AS_CODE | Usage.CALLED.value) for term in own)
    for term, held in fields.items():
        word = matches.keywords[term]
        source, share = _source(word)
        is_rare = matches.holders[term] <= max(share * matches.corpus.function_count, _FEW)
        if held & Field.NAME.value:
            is_rare = not is_named and (is_rare or _is_rare_in_names(matches, term, share))
        if not share or not is_rare:
            continue
        places = (it[1:] for it in _PLACES if held & it[0].value)
        place, worth = next(places, ("its code", 0.5) if held else _IN_PATH)
        if share > _RARE_IN_PROSE or (worth >= _IN_CODE and len(word.text) >= _SHORTEST_IN_PROSE):
            yield _Found(matches.weights[term] * worth, source, word.text, place, worth >= _IN_CODE)


def _is_rare_in_names(matches: Matches, term: int, share: float) -> bool:
    """Many functions may speak of registering, and few be called so."""
    holders = np.count_nonzero(matches.fields[matches.terms == term] & Field.NAME.value)
    return bool(holders <= min(share, _RARE_NAME) * matches.corpus.function_count)


def _source(word: Occurrences) -> tuple[str, float]:
    """Whose word it is, and how rare it must be. One that only a traceback has is no reason."""
    if len(word.text) < _SHORTEST or word.counts[Part.TRACE] == sum(word.counts):
        return "", 0
    if word.counts[Part.TITLE]:
        return "the title's ", _RARE_IN_TITLE
    if word.counts[Part.HINT]:
        return "", _RARE_IN_TITLE
    is_name = word.usage & _AS_CODE and not word.usage & Usage.PIECE.value
    return "the issue's ", _RARE_NAME if is_name else _RARE_IN_PROSE


def _is_part(one: _Found, other: _Found) -> bool:
    """As "prefix" is of "url_prefix"."""
    return len(one.word) < len(other.word) and one.word.lower() in other.word.lower()

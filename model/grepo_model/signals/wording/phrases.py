"""Runs of words that the issue shares with the code: quoted messages, pasted lines, phrases."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from grepo_indexer.arrays import Bools, Floats, Ints, distinct, run_starts
from grepo_indexer.graph.term_index import TermIndex
from grepo_indexer.languages.parsed import Field
from grepo_indexer.terms import hash_term, phrase_hashes, tokenize
from grepo_model.issue.reader import Part
from grepo_model.issue.stopwords import STOPWORDS
from grepo_model.results import Reason
from grepo_model.retrieval.columns import Columns
from grepo_model.retrieval.locating.quoting import Quote, common_text
from grepo_model.retrieval.matches import rarity
from grepo_model.signals.base import Earlier, Signal

_STOP_TERMS = np.array(sorted({hash_term(word) for word in STOPWORDS}), np.uint32)
_PAIRS = {
    "pairs_title": (Part.TITLE, Part.HINT),
    "pairs_prose": (Part.PROSE,),
    "pairs_code": (Part.CODE, Part.TRACE),
    "pairs_error": (Part.ERROR,),
}
_WRITTEN = (Part.TITLE, Part.PROSE, Part.HINT)
# A template with holes may leave no three words in a row: f"unexpected character {found}".
_SHORT_MESSAGES = {"short_message_error": (Part.ERROR,), "short_message": tuple(Part)}
# The parts of the issue, and the fields of the code, in which each column's triples stand.
_TRIPLES = {
    "message_error": ((Part.ERROR,), Field.STRING),
    "message_anywhere": (tuple(Part), Field.STRING),
    "message_raised": (tuple(Part), Field.RAISE),
    "pasted_code": ((Part.CODE,), Field.CODE),
    "pasted_trace": ((Part.TRACE,), Field.CODE),
    "pasted_in_prose": (_WRITTEN, Field.CODE),
    "example_in_docs": ((Part.CODE,), Field.DOCSTRING),
    "phrase_in_docs": (_WRITTEN, Field.DOCSTRING | Field.COMMENT),
}
_MOST_HOLDERS = 5  # A string that more nodes hold is no reason.
_SHORTEST_QUOTE = {Field.STRING: 3, Field.CODE: 6}  # In words; one more if it stands in prose.
_AROUND = 60  # Bytes on each side of a run, where common words may carry it on.


@dataclass(frozen=True, slots=True)
class _Hits:
    """Each place where the code has a phrase of the issue."""

    positions: Ints  # In the snapshot's running text.
    nodes: Ints
    phrases: Ints
    parts: Ints  # Of each phrase: a bit for each part of the issue that has it.
    holders: Ints  # Of each phrase: how many nodes have it.


class Phrases(Signal):
    FEATURES = (*_PAIRS, *_SHORT_MESSAGES, *_TRIPLES, "message_length", "pasted_length")
    PRIOR_WEIGHTS: ClassVar = {
        "pairs_title": 0.3,
        "pairs_prose": 0.5,
        "short_message_error": 0.5,
        "message_anywhere": 0.6,
        "pasted_length": 0.9,
    }

    def weigh(self, earlier: Earlier) -> Columns:
        columns = self.zeros()
        texts = {
            part: text.encode(errors="replace") + b"\n" for part, text in self.query.queries.items()
        }
        self._text = b"".join(texts.values())
        tokens = tokenize(self._text)
        self._words, self._offsets = tokens.terms[~tokens.whole], tokens.offsets[~tokens.whole]
        part_of_byte = np.repeat(
            np.array(list(texts), np.int64), [len(text) for text in texts.values()]
        )
        self._parts = part_of_byte[self._offsets]

        pairs = self._find(self.corpus.pairs, 2, stopwords=0)
        weights = rarity(pairs.holders, self.corpus.function_count)
        for column, parts in _PAIRS.items():
            scores = self._sum(pairs, _in_parts(pairs, parts), weights)
            columns[column] = self.corpus.relative(scores / np.sqrt(self.corpus.lengths + 100))
        fields = self.snapshot.word_fields
        in_string = fields[pairs.positions] & fields[pairs.positions + 1] & int(Field.STRING) > 0
        holders = _distinct(pairs.nodes[in_string], pairs.phrases[in_string])[1]
        shares = 1 / np.maximum(np.bincount(holders, minlength=len(weights)), 1)
        shares /= np.maximum(pairs.holders, 1) ** 0.25
        for column, parts in _SHORT_MESSAGES.items():
            chosen = _in_parts(pairs, parts) & in_string
            columns[column] = np.log1p(self._sum(pairs, chosen, shares))

        self._triples = triples = self._find(self.corpus.triples, 3, stopwords=2)
        self._fields = fields[triples.positions] & fields[triples.positions + 2]
        for column, (parts, field) in _TRIPLES.items():
            chosen = _in_parts(triples, parts) & (self._fields & int(field) > 0)
            columns[column] = np.log1p(
                self._sum(triples, chosen, 1 / np.maximum(triples.holders, 1))
            )
        self._runs = {field: self._find_runs(field) for field in (Field.STRING, Field.CODE)}
        for column, field in (("message_length", Field.STRING), ("pasted_length", Field.CODE)):
            nodes, _, lengths = self._runs[field]
            np.maximum.at(columns[column], nodes, np.log1p(lengths).astype(np.float32) / 2)
        nodes, _, lengths = self._runs[Field.STRING]
        self.assured.update(nodes[lengths > 1].tolist())
        return columns

    def _find(self, term_index: TermIndex, length: int, stopwords: int) -> _Hits:
        hashes = phrase_hashes(self._words, length)
        stopped = np.concatenate(([0], np.cumsum(np.isin(self._words, _STOP_TERMS))))
        telling = stopped[length:] - stopped[:-length] <= stopwords
        wanted, phrase_of = np.unique(hashes[telling], return_inverse=True)
        parts = np.zeros(len(wanted), np.int64)
        np.bitwise_or.at(parts, phrase_of, 1 << self._parts[: len(hashes)][telling])
        positions, phrases = term_index.find(wanted)
        nodes = np.searchsorted(self.snapshot.word_starts, positions, side="right") - 1
        inside = positions + length <= self.snapshot.word_starts[nodes + 1]
        positions, nodes, phrases = positions[inside], nodes[inside], phrases[inside]
        holders = np.bincount(_distinct(nodes, phrases)[1], minlength=len(wanted))
        return _Hits(positions, nodes, phrases, parts, holders)

    def _sum(self, hits: _Hits, chosen: Bools, weights: Floats) -> Floats:
        nodes, phrases = _distinct(hits.nodes[chosen], hits.phrases[chosen])
        return np.bincount(nodes, weights[phrases], len(self.snapshot)).astype(np.float64)

    def _find_runs(self, field: Field) -> tuple[Ints, Ints, Ints]:
        """The node, start and length of each run of rare triples in a field."""
        hits = self._triples
        chosen = (self._fields & int(field) > 0) & (hits.holders[hits.phrases] <= _MOST_HOLDERS)
        positions = hits.positions[chosen]
        starts = run_starts(positions - np.arange(len(positions)))
        return hits.nodes[chosen][starts], positions[starts], np.diff(starts, append=len(positions))

    def _quote(self, node: int, field: Field) -> Quote | None:
        """Words match by their stems and across lines, so only what both spell alike is quoted."""
        nodes, starts, lengths = self._runs[field]
        ours = phrase_hashes(self._words, 3)
        best = (0, 0)
        for start, length in zip(starts[nodes == node], lengths[nodes == node], strict=True):
            theirs = phrase_hashes(self.snapshot.words[start : start + length + 2], 3)
            for at in np.flatnonzero(ours == theirs[0])[:20].tolist():
                same = ours[at : at + length] == theirs[: len(ours) - at]
                best = max(best, (len(same) if same.all() else int(same.argmin()), -at))
        length, at = best[0], -best[1]
        shortest = _SHORTEST_QUOTE[field] + (length > 0 and self._parts[at] in _WRITTEN)
        if not length or length + 2 < shortest:
            return None
        start, end = max(self._offsets[at] - _AROUND, 0), self._offsets[at + length + 1] + _AROUND
        said = self._text[start:end].decode(errors="replace")
        quote = common_text(said, self.context.sources.of_node(node))
        return quote if quote and quote.words >= _SHORTEST_QUOTE[Field.STRING] else None

    def reason(self, node: int) -> Reason | None:
        if quote := self._quote(node, Field.STRING):
            return Reason("message", f'holds the text "{quote.text}"')
        if quote := self._quote(node, Field.CODE):
            return Reason("text", f"holds the quoted code: {quote.text}")
        return None

    def focus_lines(self, node: int, lines: Mapping[int, str]) -> list[int]:
        quote = self._quote(node, Field.STRING) or self._quote(node, Field.CODE)
        return [quote.line] if quote else []


def _in_parts(hits: _Hits, parts: tuple[Part, ...]) -> Bools:
    return np.asarray(hits.parts[hits.phrases] & sum(1 << part for part in parts) > 0)


def _distinct(nodes: Ints, phrases: Ints) -> tuple[Ints, Ints]:
    keys = distinct(nodes << 32 | phrases)
    return keys >> 32, keys & 0xFFFFFFFF

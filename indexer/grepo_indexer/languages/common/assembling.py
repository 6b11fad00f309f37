"""From what a parser finds to a `ParsedFile`, so that every language gets the same terms."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain

import numpy as np

from grepo_indexer.arrays import Ints, Records, ranges, run_starts
from grepo_indexer.languages.parsed import NODE, POSTING, Access, Field, Kind, ParsedFile, Scope
from grepo_indexer.terms import Tokens, name_terms, tokenize

Span = tuple[int, int]  # Of bytes.

_FIELD_BITS = len(Field)
_CODE, _OWNER = int(Field.CODE), int(Field.OWNER)
_to_json = json.JSONEncoder(check_circular=False, separators=(",", ":")).encode


def _settled_fields() -> Ints:
    """For each set of fields: a comment or a docstring is nothing else, and no prose is code."""
    fields = np.arange(1 << _FIELD_BITS, dtype=np.uint16)
    for alone in (int(Field.DOCSTRING), int(Field.COMMENT)):
        fields[fields & alone > 0] = alone
    fields[fields & int(Field.DOCSTRING | Field.COMMENT | Field.STRING) == 0] |= _CODE
    return fields


_SETTLED = _settled_fields()


@dataclass(slots=True)
class Definition:
    """A node: every definition of one qualified name, or the module itself."""

    name: str
    kind: Kind
    parent: int
    spans: list[Span] = field(default_factory=list)  # Decorators included.
    name_spans: list[Span] = field(default_factory=list)
    traits: int = 0  # Each `Trait` and `Mark`.


def assemble(
    source: bytes,
    definitions: Sequence[Definition],
    scopes: Sequence[Scope],
    accesses: Sequence[Access],
    *,
    owners: Ints,
    fields: Mapping[Field, Sequence[Span]],
    statements: Sequence[int] = (),
    calls: Sequence[int] = (),
    clean: bool = True,
) -> ParsedFile:
    """`owners` has the innermost node of each byte. `statements` and `calls` are where they start.

    `NAME`, `OWNER` and `CODE` are worked out here.
    """
    tokens = tokenize(source)
    names = [span for definition in definitions for span in definition.name_spans]
    token_fields = _token_fields(tokens, {**fields, Field.NAME: names})
    token_owners = owners.take(tokens.offsets)
    postings, posting_owners = _postings(definitions, tokens.terms, token_owners, token_fields)
    words = np.flatnonzero(~tokens.whole)
    word_owners = token_owners.take(words)
    words = words.take(word_owners.argsort(kind="stable"))

    def count(nodes: Ints) -> list[int]:
        counts: list[int] = np.bincount(nodes, minlength=len(definitions)).tolist()
        return counts

    def count_at(starts: Iterable[int]) -> list[int]:
        return count(owners.take(np.fromiter(starts, np.intp)))

    rows = zip(  # In the order of `NODE`.
        [int(definition.kind) for definition in definitions],
        [definition.traits for definition in definitions],
        [definition.parent for definition in definitions],
        count(posting_owners),
        count(word_owners),
        [sum([last - first + 1 for first, last in scope.spans]) for scope in scopes],
        count_at(statements),
        count_at([start for start, _ in fields.get(Field.CONDITION, ())]),
        count_at(calls),
        strict=True,
    )
    return ParsedFile(
        clean=clean,
        name_lines="\n".join([definition.name for definition in definitions]),
        node_bytes=np.fromiter(rows, NODE).tobytes(),
        posting_bytes=postings.tobytes(),
        word_bytes=tokens.terms.take(words).astype("<u4", copy=False).tobytes(),
        word_field_bytes=token_fields.take(words).astype(np.uint8).tobytes(),
        scope_json=f"{_to_json(scopes)}\n{_to_json(accesses)}",
    )


def _token_fields(tokens: Tokens, spans: Mapping[Field, Sequence[Span]]) -> Ints:
    ends = np.fromiter(chain.from_iterable(chain.from_iterable(spans.values())), np.intp)
    firsts, lasts = tokens.offsets.searchsorted(ends).reshape(-1, 2).T
    counts = np.maximum(lasts - firsts, 0)
    bits = np.fromiter(spans, np.uint16).repeat(list(map(len, spans.values())))
    fields = np.zeros(len(tokens.terms), np.uint16)
    np.bitwise_or.at(fields, ranges(firsts, counts), bits.repeat(counts))
    return _SETTLED.take(fields)


def _postings(
    definitions: Sequence[Definition], terms: Ints, owners: Ints, fields: Ints
) -> tuple[Records, Ints]:
    """A posting per node and term, ordered by node; and the node of each."""
    class_terms, members = name_terms([one.name.rpartition(".")[0] for one in definitions])
    # The node, the term and the fields go into one number, since sorting beats `argsort`.
    keys = np.concatenate((owners, members)).astype(np.uint64) << 32
    keys |= np.concatenate((terms, class_terms))
    keys <<= _FIELD_BITS
    keys[: len(fields)] |= fields
    keys[len(fields) :] |= _OWNER
    keys.sort()
    fields = keys.astype(np.uint16) & (1 << _FIELD_BITS) - 1
    keys >>= _FIELD_BITS
    starts = run_starts(keys)
    keys = keys.take(starts)
    postings = np.zeros(len(starts), POSTING)
    if len(starts):
        postings["term"] = keys
        postings["fields"] = np.bitwise_or.reduceat(fields, starts)
        ends = np.concatenate((starts[1:], [len(fields)]))
        postings["count"] = np.minimum(ends - starts, 255)
        in_code = np.add.reduceat(fields & _CODE > 0, starts, dtype=np.int32)
        postings["in_code"] = np.minimum(in_code, 255)
    return postings, (keys >> 32).astype(np.intp)

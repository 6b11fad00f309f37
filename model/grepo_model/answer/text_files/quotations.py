"""What an issue may have copied from a file: quoted text, errors, names, and any run of words."""

import re
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from grepo_indexer.arrays import Bools, Ints, offsets
from grepo_indexer.languages import suffixes
from grepo_indexer.terms import phrase_hashes, tokenize
from grepo_indexer.texts.words import LONGEST_PHRASE, hashes_of, words_of
from grepo_model.issue.reader import Part
from grepo_model.issue.rewriter import Query
from grepo_model.issue.stopwords import STOPWORDS
from grepo_model.retrieval.corpus import Corpus

# `a b`, "a b", 'a b', “a b”, „a b“, «a b», 「a b」
_QUOTED = re.compile(
    r"`([^`\n]{2,300}+)`|(?<![a-z0-9])\"([^\"\n]{2,300}+)\"|(?<!\w)'([^'\n]{2,300}+)'(?!\w)"
    r"|[“„«「『]([^“”„«»「」『』\n]{2,300}+)[“”»」』]"
)
# btn-primary, max_retries, server.port, CartTotal
_NAME = re.compile(r"[A-Za-z0-9_]++(?:[.-][A-Za-z0-9_]++)*+")
_CODE_LIKE = re.compile(r"[a-zA-Z][_.-]++[a-zA-Z]{2}|[a-z][A-Z]")
_ERROR_CLASS = re.compile(r"^\s*+(?:E ++)?[\w.]++: ")  # E   pkg.CartError: …
_LONGEST_NAME = 80
_SHORTEST_WORD = 4  # Of a quotation that has just one.
_STOPPED = hashes_of([word.encode() for word in STOPWORDS])

InCode = Callable[[list[list[bytes]]], Bools]  # Whether the code has each of these phrases too.


class Form(IntEnum):
    """How the issue has some words."""

    QUOTED = 0  # In quotes, or as an error.
    NAME = 1
    PASTED = 2  # A line of code or of a log.
    WRITTEN = 3  # A line of prose.


@dataclass(frozen=True, slots=True)
class Quotations:
    """Passages of the issue, and the phrases to look for: three words, or a whole shorter one."""

    words: list[bytes]  # Of all passages in turn.
    forms: Ints  # Of each passage.
    parts: Ints
    sizes: Ints  # How many phrases each has.
    hashes: Ints  # Of each phrase.
    starts: Ints  # In `words`.
    lengths: Ints
    passages: Ints

    def phrase(self, number: int) -> list[bytes]:
        return self.words[self.starts[number] : self.starts[number] + self.lengths[number]]


def quotations_in(query: Query, file_names: Container[str]) -> Quotations:
    """A file's name is left out: those that mention it are not the file."""
    passages: dict[tuple[str, Form], Part] = {}
    for part, text in query.queries.items():
        for passage, form in _passages(part, text):
            if passage not in file_names and not passage.endswith(suffixes()):
                passages.setdefault((passage, form), part)
    split = [words_of(text) for text, _ in passages]
    words = [word for some in split for word in some]
    forms = np.array([form for _, form in passages], np.int64)
    counts = np.array(list(map(len, split)), np.int64)
    bounds, owners = offsets(counts), np.repeat(np.arange(len(split)), counts)
    lengths = np.where(forms <= Form.NAME, np.minimum(counts, LONGEST_PHRASE), LONGEST_PHRASE)
    starts = np.flatnonzero(np.arange(len(words)) + lengths[owners] <= bounds[owners + 1])
    hashed = hashes_of(words)
    is_telling = ~np.isin(hashed, _STOPPED) & np.array([not w.isdigit() for w in words], np.bool_)
    telling, own_lengths = offsets(is_telling.astype(np.int64)), lengths[owners[starts]]
    starts = starts[telling[starts + own_lengths] > telling[starts]]
    owners = owners[starts]
    hashes = np.zeros(len(starts), np.uint32)
    for length in range(1, LONGEST_PHRASE + 1):
        chosen = lengths[owners] == length
        hashes[chosen] = phrase_hashes(hashed, length)[starts[chosen]]
    parts = np.array(list(passages.values()), np.int64)
    sizes = np.bincount(owners, minlength=len(split))
    return Quotations(words, forms, parts, sizes, hashes, starts, lengths[owners], owners)


def _passages(part: Part, text: str) -> Iterator[tuple[str, Form]]:
    is_pasted = part in (Part.CODE, Part.TRACE)
    for line in text.split("\n"):
        if part is not Part.ERROR:
            yield line, Form.PASTED if is_pasted else Form.WRITTEN
        elif " " in (message := _ERROR_CLASS.sub("", line).strip()):
            yield message, Form.QUOTED
    for quoted in map("".join, _QUOTED.findall(text)):
        words = words_of(quoted)
        if len(words) > 1 and (" " in quoted.strip() or not quoted.isascii()):
            yield quoted, Form.QUOTED
        elif not is_pasted and sum(map(len, words)) >= _SHORTEST_WORD:
            yield quoted, Form.NAME
    for name in dict.fromkeys(_NAME.findall(text)):
        if len(name) <= _LONGEST_NAME and _CODE_LIKE.search(name):
            yield name, Form.NAME


def held_by_code(corpus: Corpus, phrases: list[list[bytes]]) -> Bools:
    """Code is indexed by the parts of words, so a phrase is there if each run of its parts is."""
    texts = [b" ".join(phrase) + b"\n" for phrase in phrases]
    tokens = tokenize(b"".join(texts))
    rows = np.searchsorted(np.cumsum(list(map(len, texts))), tokens.offsets, "right")
    parts, rows = tokens.terms[~tokens.whole], rows[~tokens.whole]
    counts = np.minimum(np.bincount(rows, minlength=len(phrases)), LONGEST_PHRASE)
    is_held = counts > 0
    for length, index in enumerate((corpus.terms, corpus.pairs, corpus.triples), 1):
        hashes = phrase_hashes(parts, length)
        owners = rows[: len(hashes)]
        chosen = (owners == rows[length - 1 :]) & (counts[owners] == length)
        wanted, which = np.unique(hashes[chosen], return_inverse=True)
        is_found = np.bincount(index.find(wanted)[1], minlength=len(wanted)) > 0
        is_held[owners[chosen][~is_found[which]]] = False
    return is_held

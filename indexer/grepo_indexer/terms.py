"""The one tokenizer, for code and for any text that is matched against code.

A word gives its stemmed parts and, when it has several, the whole as well:
`parseHeaders` and `parse_header` both give `pars`, `header` and `parsehead`.
Terms are kept as 32-bit hashes, so files are tokenized with no shared vocabulary.
"""

import re
import struct
import threading
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import Stemmer

from grepo_indexer.arrays import Bools, Ints

STEMMER_VERSION: str = Stemmer.version()
_LONGEST_WORD = 80  # Longer ones are encoded data.
_WHOLE = 1 << 32
_MIX = np.uint32(0x9E3779B1)
# HTTPServer -> HTTP Server; parse_utf8 -> parse utf 8; URLs -> URLs
_PART = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_a-zA-Z]+")
_SNAKE_CASE = re.compile(rb"_*+[a-z]++(?:_++[a-z]++)++_*+")
_pack = struct.Struct("<Q").pack
_IDENTIFIER = re.compile(r"\w+")
_ESCAPE = re.compile(rb"\\[nrt]")
_SPACES = bytes(c if c > 127 or chr(c).isalnum() or c == ord("_") else 32 for c in range(256))
_stemmer = Stemmer.Stemmer("english", 0)
_stemmer_lock = threading.Lock()


@dataclass(frozen=True, slots=True)
class Tokens:
    """The terms of a text, in order."""

    terms: Ints
    offsets: Ints  # The byte at which each term's word starts.
    whole: Bools  # True for the whole of a word of several parts.


@lru_cache(maxsize=1 << 16)
def hash_term(spelling: str) -> int:
    with _stemmer_lock:
        return zlib.crc32(_stemmer.stemWord(spelling).encode())


def split(identifier: str) -> tuple[list[str], str | None]:
    """The parts of an identifier in lower case, and its whole if it has several."""
    if len(identifier) > _LONGEST_WORD:
        return [], None
    parts = list(map(str.lower, _PART.findall(identifier)))
    return [part for part in parts if len(part) > 1], "".join(parts) if len(parts) > 1 else None


@lru_cache(maxsize=1 << 15)
def name_term(identifier: str) -> int:
    """The most specific term of an identifier: its whole, or its only part."""
    parts, whole = split(identifier)
    return hash_term(whole or "".join(parts))


class _PackedTerms(dict[bytes, bytes]):
    """Each word's terms as packed integers. A plain dict lookup is the tokenizer's inner loop."""

    def __missing__(self, word: bytes) -> bytes:
        if len(self) > 1 << 17:
            self.clear()
        if len(word) <= _LONGEST_WORD and _SNAKE_CASE.fullmatch(
            word
        ):  # Most new words are such, and their parts are known.
            parts = word.split(b"_")
            packed = b"".join([*map(self.__getitem__, parts), _packed_whole(b"".join(parts))])
        else:
            packed = b""
            for identifier in _IDENTIFIER.findall(word.decode(errors="replace")):
                spellings, whole = split(identifier)
                packed += b"".join([_pack(hash_term(part)) for part in spellings])
                packed += _packed_whole(whole.encode()) if whole else b""
        self[word] = packed
        return packed


def _packed_whole(spelling: bytes) -> bytes:
    """Few come twice, so they would only crowd the cache of `hash_term`."""
    with _stemmer_lock:
        return _pack(zlib.crc32(_stemmer.stemWord(spelling)) | _WHOLE)


_packed_terms = _PackedTerms()


def tokenize(text: bytes) -> Tokens:
    """The terms of UTF-8 text."""
    spaced = _ESCAPE.sub(b"  ", text).translate(_SPACES)
    in_word = np.frombuffer(b" " + spaced, np.uint8) != 32
    starts = (in_word[1:] > in_word[:-1]).nonzero()[0]
    packed = list(map(_packed_terms.__getitem__, spaced.split()))
    terms = np.frombuffer(b"".join(packed), "<u8")
    counts = np.fromiter(map(len, packed), np.int64, len(packed)) >> 3
    return Tokens(terms.astype(np.uint32), starts.repeat(counts), terms >= _WHOLE)


def name_terms(names: Sequence[str]) -> tuple[Ints, Ints]:
    """As `tokenize_each`, and quicker for a few dotted names."""
    packed = [_packed_terms[name.encode()] for name in names]
    terms = np.frombuffer(b"".join(packed), "<u8").astype(np.uint32)
    return terms, np.arange(len(names)).repeat([len(one) // 8 for one in packed])


def tokenize_each(texts: Iterable[str]) -> tuple[Ints, Ints]:
    """The terms of all the texts, and the position of the text that each is from."""
    encoded = [text.encode(errors="replace") + b"\n" for text in texts]
    tokens = tokenize(b"".join(encoded))
    ends = np.cumsum([len(text) for text in encoded])
    return tokens.terms, np.searchsorted(ends, tokens.offsets, "right")


def phrase_hashes(words: Ints, length: int) -> Ints:
    """A hash of the `length` words that start at each position."""
    count = max(len(words) - length + 1, 0)
    hashes = words[:count]
    for shift in range(1, length):
        hashes = hashes * _MIX + words[shift : shift + count]
    return hashes

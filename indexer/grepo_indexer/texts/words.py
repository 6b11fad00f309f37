"""Words as they are spelt, for finding quotations.

The tokenizer of code stems each word, which a quotation does not need, and which for a project's
translations would take longer than parsing all of its code.
"""

import re
import zlib

import numpy as np

from grepo_indexer.arrays import Ints, distinct
from grepo_indexer.languages.common.unparsed import Purpose
from grepo_indexer.terms import phrase_hashes, tokenize

LONGEST_PHRASE = 3
# Japanese, Chinese and Thai have no spaces, so each character counts as a word.
_UNSPACED = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]+")
# Punctuation and spaces beyond ASCII: « » ¿ “ ” … 、 。
_MARKS = re.compile(r"[\x80-\xbf\u060c\u061f\u0964\u2000-\u2bff\u3000-\u303f\uff00-\uff20\ufffd]")
_ESCAPE = re.compile(r"\\[nrt]")
_SPACES = bytes(c if c > 127 or chr(c).isalnum() or c == ord("_") else 32 for c in range(256))
# A catalogue's comments and original messages. Every other language's has the same.
_ORIGINAL = re.compile(r'\n(?:#.*+|msgid(?:_plural)? ".*+(?:\n".*+)*+)')


def words_of(text: str) -> list[bytes]:
    """`Can't add-to cart_2` gives `can`, `t`, `add`, `to` and `cart_2`."""
    if not text.isascii():
        text = _UNSPACED.sub(lambda run: f" {' '.join(run[0])} ", _MARKS.sub(" ", text))
    return _ESCAPE.sub(" ", text).lower().encode(errors="replace").translate(_SPACES).split()


def hashes_of(words: list[bytes]) -> Ints:
    return np.fromiter(map(zlib.crc32, words), np.uint32, len(words))


def path_hashes(text: str) -> Ints:
    """Of a path's stemmed words, set apart from those of any content."""
    return ~tokenize(text.encode(errors="replace")).terms


def phrases_of(path: str, text: str, purpose: Purpose) -> Ints:
    """A hash for each different word, and run of two or three, and for the words of the path."""
    is_catalogue = purpose is Purpose.TRANSLATION
    words = hashes_of(words_of(_ORIGINAL.sub("", "\n" + text) if is_catalogue else text))
    phrases = (phrase_hashes(words, length + 1) for length in range(LONGEST_PHRASE))
    return distinct(np.concatenate([path_hashes(path), *phrases]))

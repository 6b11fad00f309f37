"""How many tokens a text costs an agent, estimated without a vocabulary and erring high.

It is calibrated on GPT-2's tokenizer, which needs more tokens for code than later ones do.
"""

import json
import re
from functools import lru_cache
from itertools import pairwise

from grepo_indexer.escapes import printable

# The letters that often follow each letter in English and in Python. A word is likely to split at
# any other pair, which is what makes hashes, base64 and other languages expensive.
_FOLLOWERS = (
    "a:bcdgilmnprstuy b:aejluy c:aehiklortu d:adeiosu e:acdefglmnprstvxy f:aefiloru g:eisu h:aeio "
    "i:abcdefglmnoprstvz j:e k:ei l:adefilostuy m:abeiops n:acdefgikostuv o:bcdflmnoprstuw "
    "p:aeiloprtuy q:u r:acdegimnorstuy s:acehiopstuy t:aehilorstuy u:elmnprst v:ae w:aehir x:ct "
    "y:pst z:e"
)
_COMMON_PAIRS = {(entry[0], letter) for entry in _FOLLOWERS.split() for letter in entry[2:]}
# Frequent in replies, and one token each, which the rules would not guess.
_WHOLE_WORDS = re.compile(
    "also|changed|data|db|default|function|graph|history|instance|into|message|new|no|only|to|words"
)
_LETTERS_PER_TOKEN = 6
_FOREIGN_ENDINGS = ("a", "i", "o", "u")
_SYLLABLES = re.compile("(?:[^aeiou][aeiou]){3,}")  # As in "tateyoko", and seldom in English.
_LONGEST_WORD = 12  # A longer one is made of several, which split badly.
# ` parseHTTPHeader` gives ` parse`, `HTTP` and `Header`.
_WORD = re.compile(r" ?(?:[A-Z]?[a-z]{1,40}|[A-Z]{1,40}(?![a-z]))")
_JOINTS = rb'":"|","|":\[|":|,"|\{"|"\},\{"|"\}\],"|\],"|__|\(\)|\)[:,]|\._'  # Of JSON and Python.
# One token each: a joint, two digits, or any other byte. So each space of an indent counts.
_REST = re.compile(_JOINTS + rb"| ?[0-9]{1,2}| ?[!-~]|.", re.DOTALL)
_MOST_CHARACTERS_PER_TOKEN = _LETTERS_PER_TOKEN + 1


def estimate(text: str) -> int:
    words = _WORD.findall(text)
    # A zero byte stands in for each word, so that what was on its two sides does not join up.
    rest = _REST.findall(_WORD.sub("\0", text).encode(errors="backslashreplace"))
    return sum(map(_word_tokens, words)) + len(rest) - len(words)


def clip(text: str, tokens: int) -> str:
    """At most that many tokens, escapes and all. The middle goes: an error ends with its remedy."""
    length = tokens * _MOST_CHARACTERS_PER_TOKEN
    if len(text) <= length and _escaped_tokens(text) <= tokens:
        return text
    length = min(length, len(text) - 1)
    while True:
        short = without_middle(text, length)
        if not length or (cost := _escaped_tokens(short)) <= tokens:
            return short
        length = length * tokens // cost


def without_middle(text: str, kept: int, mark: str = "…") -> str:
    tail = kept // 3
    return text[: kept - tail] + mark + text[len(text) - tail :]


def _escaped_tokens(text: str) -> int:
    return estimate(json.dumps(printable(text), ensure_ascii=False)[1:-1])


@lru_cache(maxsize=4096)
def _word_tokens(word: str) -> int:
    word = word.lstrip()
    if _WHOLE_WORDS.fullmatch(word):
        return 1
    tokens = 1 + sum(pair not in _COMMON_PAIRS for pair in pairwise(word.lower()))
    if word.isupper() or len(word) > _LONGEST_WORD:
        tokens += (len(word) - 1) // 2
    else:
        tokens += (len(word) - 1) // _LETTERS_PER_TOKEN + word.endswith(_FOREIGN_ENDINGS)
    if _SYLLABLES.fullmatch(word):
        tokens = max(tokens, len(word) // 2)
    return min(tokens, len(word))

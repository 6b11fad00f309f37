"""The few functions whose strings hold a message that the issue quotes, however short it is."""

import re
from collections.abc import Iterator, Mapping

import numpy as np

from grepo_indexer.arrays import Ints, distinct
from grepo_indexer.languages.parsed import Field
from grepo_indexer.terms import phrase_hashes, tokenize
from grepo_model.issue.reader import Line, Part
from grepo_model.issue.stopwords import STOPWORDS
from grepo_model.results import Reason
from grepo_model.retrieval.columns import Columns
from grepo_model.retrieval.locating.quoting import Quote, common_text
from grepo_model.signals.base import Earlier, Signal

# `unexpected character "/"`, "no such column", 'not a directory'
_QUOTED = re.compile(r"`([^`]{1,300})`|(?<!\w)\"([^\"]{1,300})\"|(?<!\w)'([^']{1,300})'(?!\w)")
# What a program filled in: "cannot open 'a b.txt'", "bad value <Cart at 0x01>"
_FILLED_IN = re.compile(r"(?<!\w)'[^']*'|\"[^\"]*\"|<[^<>]*>|\S*[\d/\\]\S*")
_ERROR_CLASS = re.compile(r"(?:E +)?[\w.]+: ")
_TWO_WORDS = re.compile(r"(?<![\w.])(?=([^\W\d_]{2,}):? ([^\W\d_]{2,})\b)")
_LONGEST_MESSAGE = 300
_MOST_MESSAGES = 50
_MOST_HOLDERS = 3


class Messages(Signal):
    """It has no columns. It keeps those functions among the candidates, and near the top."""

    def weigh(self, earlier: Earlier) -> Columns:
        columns = self.zeros()
        self.sole_holders: set[int] = set()  # No other function has the message.
        self._messages: dict[int, str] = {}
        lines = self.query.lines
        parts = {text: line.part for line in lines for text in _messages_in(line)}
        pairs = {message: _pairs_of(message) for message in list(parts)[-_MOST_MESSAGES:]}
        if not pairs:
            return columns
        snapshot, wanted = self.snapshot, distinct(np.concatenate(list(pairs.values())))
        positions, found = self.corpus.pairs.find(wanted)
        fields = snapshot.word_fields
        in_string = fields[positions] & fields[positions + 1] & int(Field.STRING) > 0
        nodes = np.searchsorted(snapshot.word_starts, positions[in_string], side="right") - 1
        held = distinct(nodes << 32 | found[in_string])
        for message, own in pairs.items():
            holders, counts = np.unique(
                held[np.isin(wanted[held & 0xFFFFFFFF], own)] >> 32, return_counts=True
            )
            best = holders[(counts == counts.max(initial=0)) & (2 * counts > len(own))].tolist()
            if len(best) <= _MOST_HOLDERS:
                self._messages |= dict.fromkeys(best, message)
                self.assured.update(best)
                # A traceback says where its own error was raised, often in the language itself.
                is_traced = parts[message] is Part.ERROR and self.query.issue.tracebacks
                if len(best) == 1 and not is_traced:
                    self.sole_holders.update(best)
        return columns

    def _quote(self, node: int) -> Quote | None:
        if node not in self._messages:
            return None
        quote = common_text(self._messages[node], self.context.sources.of_node(node))
        return quote if quote and quote.words > 1 else None

    def reason(self, node: int) -> Reason | None:
        quote = self._quote(node)
        return Reason("message", f'holds the text "{quote.text}"') if quote else None

    def focus_lines(self, node: int, lines: Mapping[int, str]) -> list[int]:
        quote = self._quote(node)
        return [quote.line] if quote else []


def _messages_in(line: Line) -> Iterator[str]:
    """Errors, and what stands in quotes in prose. Each has two telling words in a row."""
    if line.part is Part.ERROR:
        found = [_ERROR_CLASS.split(line.text.strip()[:_LONGEST_MESSAGE], maxsplit=1)[-1]]
    elif line.part in (Part.TITLE, Part.PROSE, Part.HINT):
        found = ["".join(groups) for groups in _QUOTED.findall(line.text)]
    else:
        return
    for message in found:
        neighbours = _TWO_WORDS.findall(_FILLED_IN.sub("?", message).lower())
        if any(not STOPWORDS.issuperset(pair) for pair in neighbours):
            yield message


def _pairs_of(message: str) -> Ints:
    """A hash for each two words in a row that may come from the program's own string."""
    pairs = []
    for stretch in _FILLED_IN.split(message):
        tokens = tokenize(stretch.encode(errors="replace"))
        pairs.append(phrase_hashes(tokens.terms[~tokens.whole], 2))
    return distinct(np.concatenate(pairs))

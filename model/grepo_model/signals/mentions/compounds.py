"""Names that the issue spells as several words: "script prefix", or `--dry-run`."""

import re
from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from grepo_indexer.languages.parsed import Field
from grepo_indexer.terms import hash_term
from grepo_model.issue.reader import Part
from grepo_model.issue.stopwords import STOPWORDS
from grepo_model.results import Reason
from grepo_model.retrieval.columns import Columns
from grepo_model.retrieval.matches import rarity
from grepo_model.signals.base import Earlier, Signal

# "the offset text"; but not across a comma, and not the `name` of `file_name is`
_WORDS = re.compile(r"(?<![\w.])[A-Za-z]++(?: [A-Za-z]++\b)++")
# --dry-run, no-name-in-module, Content-Length
_HYPHENATED = re.compile(r"(?<![\w.])[A-Za-z]++(?:-[A-Za-z]++\b)++")
_WRITTEN = {Part.TITLE: 1.0, Part.HINT: 1.0, Part.PROSE: 0.4, Part.ERROR: 0.4}
_MOST_COMPOUNDS = 500
_LONGEST_COMPOUND = 60
_FIELDS = {"name": Field.NAME, "owner": Field.OWNER, "code": Field.CODE | Field.STRING}


class Compounds(Signal):
    FEATURES = (*(f"compound_{view}" for view in _FIELDS), "compound_in_title", "compound_flag")
    PRIOR_WEIGHTS: ClassVar = {"compound_name": 0.4, "compound_code": 0.3}

    def weigh(self, earlier: Earlier) -> Columns:
        columns = self.zeros()
        found: dict[int, tuple[float, bool, str]] = {}
        for part, text in self.query.queries.items():
            for written, is_flag in _compounds(text, with_spaces=part in _WRITTEN):
                if len(found) == _MOST_COMPOUNDS:
                    break
                term = hash_term(written.replace(" ", "").replace("-", "").lower())
                if term not in self.query.keywords:
                    found.setdefault(term, (_WRITTEN.get(part, 0.4), is_flag, written))
        snapshot = self.snapshot
        rows, terms = self.corpus.terms.find(np.array(list(found), np.uint32))
        if not len(rows):
            return columns
        emphasis, flags, texts = map(np.array, zip(*found.values(), strict=True))
        nodes, fields = snapshot.holders(rows), snapshot.postings[rows]["fields"]
        holders = np.bincount(terms, minlength=len(found))
        gains = (emphasis * rarity(holders, self.corpus.function_count))[terms]
        views = {view: fields & int(field) > 0 for view, field in _FIELDS.items()}
        views |= {"in_title": emphasis[terms] == 1, "flag": flags[terms]}
        for view, chosen in views.items():
            totals = np.bincount(nodes, gains * chosen, len(snapshot))
            columns[f"compound_{view}"] = np.log1p(totals) / 2
        for node, term in zip(nodes[views["name"]], terms[views["name"]], strict=True):
            self.note(int(node), emphasis[term], Reason("mention", f'named as "{texts[term]}"'))
        return columns


def _compounds(text: str, with_spaces: bool) -> Iterator[tuple[str, bool]]:
    """Each with whether it has hyphens."""
    for found in _HYPHENATED.finditer(text):
        if len(found[0]) <= _LONGEST_COMPOUND:
            yield found[0], True
    for found in _WORDS.finditer(text) if with_spaces else ():
        words = found[0].split()
        telling = [word.lower() not in STOPWORDS and len(word) > 1 for word in words]
        for first in range(len(words) - 1):
            for last in range(first + 1, min(first + 3, len(words))):
                if telling[first] and telling[last]:
                    yield " ".join(words[first : last + 1]), False

"""Members that the issue implies without naming them.

`a == b` means the language's method for equality; `Order.subs` may mean `Order._eval_subs`; and
`legend(ncol=2)` means whatever takes an `ncol`.
"""

from typing import ClassVar

import numpy as np

from grepo_indexer.arrays import Floats, Ints
from grepo_indexer.languages.parsed import Field, Kind
from grepo_indexer.terms import name_term
from grepo_model.issue.reader import Part
from grepo_model.issue.rewriter import Usage
from grepo_model.retrieval.columns import Columns
from grepo_model.signals.base import Earlier, Signal
from grepo_model.signals.mentions.names import strength

_SAID = {Part.TITLE: 1.0, Part.HINT: 1.0, Part.ERROR: 0.7, Part.PROSE: 0.5}
_IN_CODE = 0.35
_READ = 4000  # Characters of each part.
_AS_CODE = 0.5


class Members(Signal):
    FEATURES = (
        "implied",
        "implied_in_class",
        "name_holds_name",
        "name_holds_member",
        "constructs_named",
        "takes_argument",
        "base_named",
    )
    READS = ("used_class", "used_ancestor", "class_named", "class_named_alone", "is_constructor")
    PRIOR_WEIGHTS: ClassVar = {
        "implied_in_class": 0.8,
        "name_holds_member": 0.5,
        "takes_argument": 0.3,
        "name_holds_name": 0.8,
    }

    def weigh(self, earlier: Earlier) -> Columns:
        columns = self.zeros()
        in_class = np.maximum(earlier["used_class"], earlier["used_ancestor"])
        in_class = np.maximum(in_class, earlier["class_named"])
        self._imply(columns)
        columns["implied_in_class"] = np.sqrt(columns["implied"] * in_class)
        factors = map(earlier.formula, ("class_named_alone", "is_constructor"))
        columns.derive("constructs_named", np.multiply, *factors)
        self._by_keyword(columns)
        return columns

    def _imply(self, columns: Columns) -> None:
        texts = {part: text[:_READ] for part, text in self.query.queries.items()}
        implied = (one for language in self.snapshot.languages for one in language.implied())
        for names, in_code, in_prose in implied:
            nodes = [node for name in names for node in self.snapshot.named.get(name, ())]
            if not nodes:
                continue
            said = [w for part, w in _SAID.items() if in_prose.search(texts.get(part, ""))]
            is_done = any(in_code.search(texts.get(part, "")) for part in (Part.TITLE, Part.CODE))
            columns["implied"][nodes] = min(max(said, default=0) + _IN_CODE * is_done, 1)

    def _by_keyword(self, columns: Columns) -> None:
        matches, snapshot = self.matches, self.snapshot
        numbers = {term: number for number, term in enumerate(matches.hashes.tolist())}
        as_name, as_argument = np.zeros((2, len(numbers)))
        in_name = np.flatnonzero(matches.fields & int(Field.NAME))
        for entity in self.query.entities:
            *owners, name = entity.text.split(".")
            number, weight = numbers.get(name_term(name)), strength(entity)
            if number is None or entity.counts[Part.TRACE] == sum(entity.counts):
                continue
            if entity.usage & Usage.ARGUMENT:
                as_argument[number] = 1
            elif weight >= _AS_CODE:
                as_name[number] = max(as_name[number], weight)
            if owners and owners[-1] in snapshot.named:
                nodes = matches.nodes[in_name[matches.terms[in_name] == number]]
                held = nodes[np.isin(snapshot.parents[nodes], snapshot.named[owners[-1]])]
                np.maximum.at(columns["name_holds_member"], held, np.float32(weight))
        in_signature = np.flatnonzero(matches.fields & int(Field.SIGNATURE))
        of_class = snapshot.kinds[matches.nodes[in_signature]] == Kind.CLASS
        columns["name_holds_name"] = self._shared_out(as_name, in_name)
        columns["takes_argument"] = self._shared_out(as_argument, in_signature[~of_class])
        based = self._shared_out(as_name, in_signature[of_class])
        columns["base_named"] = np.maximum(based, based[snapshot.parents])

    def _shared_out(self, weights: Floats, rows: Ints) -> Floats:
        """Each keyword's weight, for the nodes of these rows. It is less if they are many."""
        matches = self.matches
        holders = np.bincount(matches.terms[rows], minlength=len(weights))
        gains = weights / np.maximum(holders, 1) ** 0.35
        return np.log1p(2 * matches.per_node(gains[matches.terms[rows]], rows))

"""The classes and modules that assign a variable which the issue names."""

import re
from collections.abc import Mapping

import numpy as np

from grepo_indexer.languages.parsed import Field
from grepo_indexer.terms import name_term
from grepo_model.issue.reader import Part
from grepo_model.results import Reason
from grepo_model.retrieval.columns import Columns
from grepo_model.signals.base import Earlier, Signal
from grepo_model.signals.mentions.names import strength

_AS_CODE = 0.8
_MOST_ASSIGNERS = 3
_IN_TITLE = 1.0
_WITH_ITS_FILE = 1.5


class Variables(Signal):
    """It has no columns: no training issue is fixed in a variable alone."""

    READS = ("file_named",)

    def weigh(self, earlier: Earlier) -> Columns:
        self.strengths: dict[int, float] = {}  # How clearly the issue means each one's variable.
        self._names: dict[int, str] = {}
        matches = self.matches
        is_assigned = matches.fields & int(Field.ASSIGNED) > 0
        rows = np.flatnonzero(is_assigned & ~self.corpus.functions[matches.nodes])
        terms = matches.hashes[matches.terms[rows]]
        for entity in self.query.entities:
            if strength(entity) < _AS_CODE:
                continue
            name = entity.text.rpartition(".")[2]
            nodes = matches.nodes[rows[terms == name_term(name)]].tolist()
            in_title = _IN_TITLE * bool(entity.counts[Part.TITLE] or entity.counts[Part.HINT])
            for node in nodes if len(nodes) <= _MOST_ASSIGNERS else ():
                with_file = _WITH_ITS_FILE * float(earlier["file_named"][node])
                self._mark(node, name, in_title + with_file)
        return self.zeros()

    def _mark(self, node: int, name: str, weight: float) -> None:
        is_own = not self.snapshot.scope(node).bindings.get(name, "@").startswith("@")
        if is_own and weight > self.strengths.get(node, -1):
            self.strengths[node], self._names[node] = weight, name
            self.note(node, weight, Reason("mention", f"assigns {name}, which is named"))

    def focus_lines(self, node: int, lines: Mapping[int, str]) -> list[int]:
        if node not in self._names:
            return []
        assignment = re.compile(rf"\s*+{re.escape(self._names[node])}\s*+[:=]")
        return [number for number, line in lines.items() if assignment.match(line)]

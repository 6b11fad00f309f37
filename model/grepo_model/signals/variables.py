"""The classes and modules that assign a variable which the issue names."""

import re
from collections.abc import Mapping

import numpy as np

from grepo_indexer.languages.parsed import Field
from grepo_indexer.terms import name_term
from grepo_model.issue.reader import Part
from grepo_model.results import Reason
from grepo_model.signals.base import Evidence, Signal
from grepo_model.signals.names import strength

_AS_CODE = 0.8
_MOST_ASSIGNERS = 3
_IN_TITLE = 1.0
_WITH_ITS_FILE = 1.5


class Variables(Signal):
    """It has no columns, only a lift: no training issue is fixed in a variable alone."""

    FEATURES = ()

    def __init__(self, evidence: Evidence) -> None:
        super().__init__(evidence)
        self._names: dict[int, str] = {}
        matches = evidence.matches
        is_assigned = matches.fields & int(Field.ASSIGNED) > 0
        rows = np.flatnonzero(is_assigned & ~self.corpus.functions[matches.nodes])
        terms = matches.hashes[matches.terms[rows]]
        for entity in evidence.query.entities:
            if strength(entity) < _AS_CODE:
                continue
            name = entity.text.rpartition(".")[2]
            nodes = matches.nodes[rows[terms == name_term(name)]].tolist()
            is_in_title = entity.counts[Part.TITLE] or entity.counts[Part.HINT]
            for node in nodes if len(nodes) <= _MOST_ASSIGNERS else ():
                self._mark(node, name, _IN_TITLE if is_in_title else 0)

    def _mark(self, node: int, name: str, lift: float) -> None:
        lifts = self.evidence.place_lifts
        lift += _WITH_ITS_FILE * float(self.evidence.columns["file_named"][node])
        is_own = not self.snapshot.scope(node).bindings.get(name, "@").startswith("@")
        if is_own and lift > lifts.get(node, -1):
            lifts[node], self._names[node] = lift, name
            self.note(node, lift, Reason("mention", f"assigns {name}, which is named"))

    def focus_lines(self, node: int, lines: Mapping[int, str]) -> list[int]:
        if node not in self._names:
            return []
        assignment = re.compile(rf"\s*+{re.escape(self._names[node])}\s*+[:=]")
        return [number for number, line in lines.items() if assignment.match(line)]

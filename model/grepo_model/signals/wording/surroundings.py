"""What the code around a function says: its class's and its module's own text, and their tables.

A message or a setting often stands in a constant, far from the function that is at fault.
"""

from typing import ClassVar

import numpy as np

from grepo_indexer.arrays import Ints, find
from grepo_indexer.languages.parsed import Field
from grepo_indexer.terms import hash_term, name_term, split
from grepo_model.results import Reason
from grepo_model.retrieval.columns import Columns
from grepo_model.retrieval.graph.subgraph import best_nodes
from grepo_model.signals.base import Earlier, Signal

_INHERITED = ("all_body", "title_body", "message_anywhere")
_CONTAINERS = 6
_RARE = 3.5  # A keyword less rare than this says nothing of a table.
_WINDOW = 12  # Words.
_FARTHEST_NAME = 3000  # Words before the match.
_MESSAGE = 12  # A quoted message counts as two rare words.
_FULL_MATCH = 25
_MOST_READERS = 12  # Of more, only those in the variable's own file are taken to read it.
_CLEARLY = 0.4


class Surroundings(Signal):
    FEATURES = (
        *(f"{column}_of_{kind}" for kind in ("own_class", "module") for column in _INHERITED),
        "reads_match",
        "holds_match",
    )
    READS = (*_INHERITED, "all_file")
    PRIOR_WEIGHTS: ClassVar = {"reads_match": 0.6, "title_body_of_own_class": 0.6}

    def weigh(self, earlier: Earlier) -> Columns:
        columns = self.zeros()
        corpus, snapshot, matches = self.corpus, self.snapshot, self.matches
        for column in _INHERITED:
            values = earlier.formula(column)
            columns.inherit(f"{column}_of_own_class", values, snapshot.parents, corpus.in_class)
            columns.inherit(f"{column}_of_module", values, corpus.own_modules)
        self._weights = matches.weights * (matches.rarity > _RARE)
        rows = np.flatnonzero(matches.fields & int(Field.STRING | Field.ASSIGNED))
        scores = matches.per_node(self._weights[matches.terms[rows]], rows)
        scores *= earlier["all_file"] / np.log(self.corpus.lengths + 20)
        scores += _MESSAGE * earlier["message_anywhere"]
        containers = best_nodes(scores, ~self.corpus.functions & (scores > 0), _CONTAINERS)
        variables = [found for node in containers.tolist() if (found := self._variable(node))]
        self._mark_readers(columns, variables)
        return columns

    def _variable(self, node: int) -> tuple[int, str, float] | None:
        """The container, the variable whose assignment matches the issue best, and how well."""
        snapshot = self.snapshot
        text = slice(*snapshot.word_starts[node : node + 2])
        words, fields = snapshot.words[text], snapshot.word_fields[text]
        hits, terms = find(words, self.matches.hashes)
        told = fields[hits] & int(Field.STRING | Field.CODE) > 0
        hits, terms = hits[told], terms[told]
        if not len(hits):
            return None
        # Each keyword counts once in each window.
        keys, first = np.unique(hits // _WINDOW * len(self._weights) + terms, return_index=True)
        windows, gains = keys // len(self._weights), self._weights[terms[first]]
        totals = np.bincount(windows, gains)
        position = int(hits[first][np.argmax(gains * (windows == totals.argmax()))])
        name = self._assigned_before(node, words, fields, position)
        return (node, name, min(float(totals.max()) / _FULL_MATCH, 1.0)) if name else None

    def _assigned_before(self, node: int, words: Ints, fields: Ints, position: int) -> str | None:
        """The running text has no lines, so this is the last variable to be spelt by then."""
        spellings: dict[int, list[tuple[list[int], str]]] = {}
        for name, value in self.snapshot.scope(node).bindings.items():
            if not value.startswith("@") and (parts := list(map(hash_term, split(name)[0]))):
                spellings.setdefault(parts[0], []).append((parts, name))
        start = max(position - _FARTHEST_NAME, 0)
        for at in (np.flatnonzero(fields[start : position + 1] == int(Field.CODE)) + start)[::-1]:
            for parts, name in sorted(spellings.get(words[at], ()), reverse=True):
                if words[at : at + len(parts)].tolist() == parts:
                    return name
        return None

    def _mark_readers(self, columns: Columns, variables: list[tuple[int, str, float]]) -> None:
        snapshot = self.snapshot
        wanted = np.array([name_term(name) for _, name, _ in variables], np.uint32)
        rows, _ = self.corpus.terms.find(np.unique(wanted))
        postings = snapshot.postings[rows]
        in_code = postings["in_code"] > 0
        for (node, name, weight), term in zip(variables, wanted, strict=True):
            columns.raise_to("holds_match", node, weight)
            readers = snapshot.holders(rows[in_code & (postings["term"] == term)])
            readers = readers[self.corpus.functions[readers]]
            if len(readers) > _MOST_READERS or split(name)[1] is None:
                readers = readers[snapshot.file_of[readers] == snapshot.file_of[node]]
            share = weight / max(len(readers), 1) ** 0.35
            self.note(node, weight, Reason("text", f"assigns {name}, which is like the issue"))
            columns.raise_to("reads_match", readers, share)
            reason = Reason("graph", f"uses {name}, whose definition is like the issue")
            for reader in readers.tolist() if share >= _CLEARLY and split(name)[1] else ():
                self.note(reader, share, reason)

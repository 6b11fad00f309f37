"""The issue's own code, resolved against the repository.

With `from pkg import SVC` and `SVC().predict(x)`, the issue means `BaseSVC.predict`, which it
never names. Imports, aliases, re-exports, constructors and inherited members lead there.
"""

import math
from textwrap import dedent
from typing import ClassVar

from grepo_indexer.languages.parsed import Kind
from grepo_model.issue.reader import Part
from grepo_model.issue.rewriter import Occurrences
from grepo_model.results import Reason
from grepo_model.retrieval.columns import Columns
from grepo_model.signals.base import Earlier, Signal
from grepo_model.signals.mentions.names import strength

_LONGEST_SNIPPET = 20_000
_MOST_MEANINGS = 3
_MOST_CLASSES = 12
_MOST_CALLS = 200
_IN_CODE = 0.5


class IssueCode(Signal):
    FEATURES = (
        "used",
        "used_in_code",
        "used_last",
        "used_constructor",
        "used_member",
        "used_class",
        "used_ancestor",
        "used_file",
    )
    PRIOR_WEIGHTS: ClassVar = {
        "used": 0.3,
        "used_member": 0.4,
        "used_constructor": 0.4,
        "used_ancestor": 0.4,
        "used_file": 0.7,
    }

    def weigh(self, earlier: Earlier) -> Columns:
        columns = self.zeros()
        self._classes: dict[int, float] = {}
        code = "\n".join(map(dedent, self.query.issue.code_blocks))[:_LONGEST_SNIPPET]
        self._snippets = self.corpus.edges.snippets(code)
        calls = [chain for snippet in self._snippets for chain in snippet.calls][-_MOST_CALLS:]
        for number, chain in enumerate(calls):
            for node in self._follow(columns, chain, _IN_CODE):
                columns.raise_to("used_in_code", node, 1)
                columns.raise_to("used_last", node, 1 / (len(calls) - number))
        entities = [(entity, strength(entity)) for entity in self.query.entities]
        for entity, weight in entities:
            if weight >= _IN_CODE:
                self._follow(columns, entity.text, weight)
        self._mark_classes(columns, entities)
        columns.inherit("used_file", "used_file", self.corpus.own_modules)
        for column in ("used_class", "used_ancestor"):
            columns[column] += columns[column][self.snapshot.parents] * self.corpus.functions
        return columns

    def _follow(self, columns: Columns, chain: str, weight: float) -> list[int]:
        """Marks what a chain ends in, and returns those nodes."""
        snapshot, written, marked = self.snapshot, chain.removesuffix("()"), []
        meanings = [one for snippet in self._snippets for one in snippet.meanings(written)]
        share = weight / math.sqrt(len(meanings) or 1)
        for meant, is_instance, entered in meanings:
            if meant is None:
                continue
            columns.raise_to("used_file", snapshot.modules[snapshot.file_of[meant]], share)
            if is_class := snapshot.kinds[meant] == Kind.CLASS:
                self._classes[meant] = max(self._classes.get(meant, 0), share)
            for node in () if is_instance and chain == written else entered:
                is_constructor = is_class and not is_instance and node != meant
                columns.raise_to("used_constructor" if is_constructor else "used", node, share)
                if not f".{written}".endswith("." + snapshot.names[node]):
                    self.note(node, share, Reason("mention", f"{written} leads here"))
                marked.append(node)
        return marked

    def _top_level_classes(self, name: str) -> list[int]:
        snapshot = self.snapshot
        nodes = [node for node in snapshot.named.get(name, ()) if snapshot.names[node] == name]
        classes = [node for node in nodes if snapshot.kinds[node] == Kind.CLASS]
        return classes if len(nodes) <= _MOST_MEANINGS else []

    def _mark_classes(self, columns: Columns, entities: list[tuple[Occurrences, float]]) -> None:
        """A class and a word, anywhere in the issue, may together name a member."""
        snapshot, edges = self.snapshot, self.corpus.edges
        for entity, weight in entities:
            for name in entity.text.split(".")[:-1] if weight >= _IN_CODE else ():
                for node in self._top_level_classes(name):
                    self._classes[node] = max(self._classes.get(node, 0), weight)
        members: dict[str, float] = {}
        for entity, weight in entities:
            name = entity.text.rpartition(".")[2]
            if name in snapshot.named and entity.counts[Part.TRACE] < sum(entity.counts):
                members[name] = max(members.get(name, 0), weight)
        classes = sorted(self._classes.items(), key=lambda item: -item[1])
        for owner, weight in classes[:_MOST_CLASSES]:
            columns.raise_to("used_class", owner, weight)
            for distance, ancestor in enumerate(edges.lineage(owner)[1:]):
                columns.raise_to("used_ancestor", ancestor, weight / math.sqrt(1 + distance))
            for name, member_weight in members.items():
                if (member := edges.method(owner, name)) is not None:
                    share = math.sqrt(weight * member_weight)
                    columns.raise_to("used_member", member, share)
                    if snapshot.parents[member] != owner and share >= _IN_CODE:
                        text = f"{snapshot.names[owner]}.{name} leads here"
                        self.note(member, share / 2, Reason("mention", text))

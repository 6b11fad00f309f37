"""Functions, classes and files that the issue names, exactly or nearly."""

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import ClassVar

import numpy as np

from grepo_indexer.graph.segments.grouping import fold
from grepo_indexer.languages import without_suffix
from grepo_model.issue.reader import Linked, Part, PathMention
from grepo_model.issue.rewriter import Occurrences, Usage
from grepo_model.results import Reason
from grepo_model.retrieval.columns import Columns
from grepo_model.retrieval.graph.subgraph import best_nodes
from grepo_model.signals.base import Earlier, Signal

_PART_STRENGTHS = {
    Part.TITLE: 1.0,
    Part.PROSE: 0.8,
    Part.CODE: 0.5,
    Part.TRACE: 0.25,
    Part.ERROR: 0.7,
    Part.HINT: 1.0,
}
_AS_CODE = (Usage.QUOTED | Usage.CODE_LIKE | Usage.CALLED | Usage.ATTRIBUTE | Usage.DEFINED).value
_USAGES = (Usage.QUOTED, Usage.CALLED, Usage.DEFINED, Usage.ATTRIBUTE)
_PLAIN_WORD = 0.25
_FUZZY_CUTOFF = 85
_MOST_FUZZY = 20
_MOST_CLOSE = 3
_MOST_FILES = 8
_MOST_NAMESAKES = 3  # A name that more definitions have is not exact.
_SHOWN_FROM = 0.12


def strength(entity: Occurrences) -> float:
    """From 0 to 1: how surely the issue is about the code of this name."""
    where = max(value for part, value in _PART_STRENGTHS.items() if entity.counts[part])
    if entity.usage & _AS_CODE:
        return where
    return where * _PLAIN_WORD * (2.5 if entity.text[0].isupper() else 1)


def part_column(part: Part) -> str:
    """A caller's hints count as the title does."""
    return (Part.TITLE if part is Part.HINT else part).name.lower()


class Names(Signal):
    FEATURES = (
        *(f"named_in_{part_column(part)}" for part in Part if part is not Part.HINT),
        *(f"named_{usage.name}".lower() for usage in _USAGES),
        "named",
        "named_alone",
        "named_often",
        "named_early",
        "named_with_owner",
        "named_with_other_owner",
        "named_nearly",
        "class_named",
        "class_named_alone",
        "class_named_in_title",
        "class_and_member_named",
        "file_named",
        "line_named",
    )
    PRIOR_WEIGHTS: ClassVar = {
        "named": 0.7,
        "named_alone": 0.6,
        "named_with_owner": 0.8,
        "class_named": 0.3,
        "file_named": 1.0,
        "line_named": 2.0,
    }

    def weigh(self, earlier: Earlier) -> Columns:
        columns = self.zeros()
        self._lines: dict[int, int] = {}
        self._links: dict[int, Linked] = {}
        self._paths: dict[int, str] = {}
        unknown = []
        for entity in self.query.entities:
            names = entity.text.split(".")
            for position in range(len(names)):
                self._match(columns, entity, names, position)
            if names[-1] not in self.snapshot.named:
                unknown.append((entity, names[-1]))
        self._match_nearly(columns, unknown)
        self._match_paths(columns)
        parents = self.snapshot.parents
        columns["named_often"] = np.log1p(columns["named_often"]) / 2
        for column in ("named", "named_alone", "named_in_title"):
            columns.inherit(f"class_{column}", column, parents, self.corpus.in_class)
        self._class_named = columns["class_named"]
        columns["class_and_member_named"] = np.sqrt(self._class_named * columns["named"])
        return columns

    def _match(
        self, columns: Columns, entity: Occurrences, names: list[str], position: int
    ) -> None:
        snapshot = self.snapshot
        nodes = snapshot.named.get(names[position], [])
        if names[position - 1 : position] != [names[position]]:
            # Some languages name a constructor like its class, and then the class is meant.
            twice = f"{names[position]}.{names[position]}"
            nodes = [
                node
                for node in nodes
                if not f".{snapshot.names[node]}".endswith(f".{twice}")
                or not snapshot.language(node).is_initializer(twice)
            ]
        if not nodes:
            return
        is_last = position == len(names) - 1
        values = {"named": strength(entity), "named_early": 1 / math.log2(2 + entity.first / 4)}
        values["named_alone"] = values["named"] / math.sqrt(len(nodes))
        values |= {f"named_in_{part_column(part)}": 1 for part in Part if entity.counts[part]}
        values |= {
            f"named_{usage.name}".lower(): 1
            for usage in _USAGES
            if is_last and entity.usage & usage.value
        }
        for column, value in values.items():
            columns.raise_to(column, nodes, value)
        columns["named_often"][nodes] += sum(entity.counts)
        owner = names[position - 1] if position else None
        with_owner = {node for node in nodes if owner and self._is_in(node, owner)}
        written = f"{owner}.{names[position]}" if owner else names[position]
        wording = (
            f"named as {written}" if entity.usage & _AS_CODE else f'named by the word "{written}"'
        )
        beyond_traceback = entity.counts[Part.TRACE] < sum(entity.counts)
        if entity.usage & _AS_CODE and beyond_traceback:
            meant = with_owner or nodes
            self.assured.update(meant if len(meant) <= _MOST_NAMESAKES else ())
        for node in nodes:
            if node in with_owner:
                columns.raise_to("named_with_owner", node, values["named"])
                self.note(node, 1 + values["named"], Reason("mention", wording))
            elif with_owner:
                columns.raise_to("named_with_other_owner", node, 1)
            elif beyond_traceback and values["named_alone"] >= _SHOWN_FROM:
                text = f"has the same name as {written}" if owner else wording
                self.note(node, values["named"], Reason("mention", text))

    def _is_in(self, node: int, owner: str) -> bool:
        """Whether `owner` is the node's class or, for one outside a class, in its path."""
        classes = self.snapshot.names[node].split(".")[:-1]
        if classes:
            return classes[-1].lower() == owner.lower()
        return owner in without_suffix(self.snapshot.path(node)).split("/")

    def _match_nearly(self, columns: Columns, unknown: list[tuple[Occurrences, str]]) -> None:
        """Another case, a missing underscore, a plural or a typo."""
        folded = self.corpus.folded_names
        unknown = sorted(unknown, key=lambda pair: -strength(pair[0]))
        misspelt = {
            position: fold(name)
            for position, (entity, name) in enumerate(unknown)
            if fold(name) not in folded and len(fold(name)) > 5 and entity.usage & _AS_CODE
        }
        close = _closest(list(misspelt.values())[:_MOST_FUZZY], folded)
        similar = dict(zip(misspelt, close, strict=False))
        for position, (entity, name) in enumerate(unknown):
            same = [(fold(name), 100.0)] if fold(name) in folded else []
            for choice, score in similar.get(position, same):
                nodes = folded[choice]
                value = strength(entity) * (score / 100) ** 4 / math.sqrt(len(nodes))
                columns.raise_to("named_nearly", nodes, value)
                for node in nodes if value >= 2 * _SHOWN_FROM else ():
                    self.note(node, value / 2, Reason("mention", f"its name is close to {name}"))

    def _match_paths(self, columns: Columns) -> None:
        snapshot = self.snapshot
        named = np.zeros(len(snapshot.files), np.float32)
        mentions = [(mention, 1.0, mention.path) for mention in self.query.paths]
        for entity in self.query.entities:
            names = entity.text.split(".")
            # pkg.io.read may be in the file `io` of the folder `pkg`.
            for end in range(2, len(names) + 1):
                for suffix in self.corpus.suffixes_by_stem.get(names[end - 1], ()):
                    mention = PathMention("/".join(names[:end]) + suffix, None)
                    mentions.append((mention, strength(entity), ".".join(names[:end])))
        for mention, value, written in mentions:
            path = mention.path
            files, shared = self.corpus.files_ending_like(path)
            if len(files) > _MOST_FILES or shared < min(2, path.count("/") + 1):
                whole = [file for file in files if "/" not in snapshot.paths[file]]
                files = whole if path == written else []
            for file in files:
                named[file] = max(named[file], value / len(files))
                self._paths.setdefault(file, "/".join(written.split("/")[-shared:]))
            # A built file's lines are not its source's.
            if len(files) == 1 and not self.corpus.paths.origin_of(path):
                self._match_line(columns, files[0], mention)
        columns["file_named"] = named[snapshot.file_of]

    def _match_line(self, columns: Columns, file: int, mention: PathMention) -> None:
        if mention.linked and (node := self.snapshot.lookup(file, mention.linked.name)) is not None:
            self._links.setdefault(node, mention.linked)
        elif mention.line and (node := self.snapshot.node_at(file, mention.line)) is not None:
            self._lines.setdefault(node, mention.line)
        else:
            return
        columns.raise_to("line_named", node, 1)
        self.assured.add(node)

    def reason(self, node: int) -> Reason | None:
        parent, file = int(self.snapshot.parents[node]), int(self.snapshot.file_of[node])
        if node in self._links:
            text = f"a link points into it, as it was at {self._links[node].revision}"
        elif node in self._lines:
            text = f"its line {self._lines[node]} is named"
        elif node in self.noted:
            return super().reason(node)
        elif parent in self.noted and self._class_named[node] > _PLAIN_WORD:
            text = f"its class, {self.snapshot.names[parent]}, is named"
        elif file in self._paths:
            text = f"its file is named as {self._paths[file]}"
        else:
            return None
        return Reason("mention", text)

    def focus_lines(self, node: int, lines: Mapping[int, str]) -> list[int]:
        if node in self._links:
            code = self._links[node].code
            return [number for number, line in lines.items() if code and line.strip() == code][:1]
        return [self._lines[node]] if self._lines.get(node) in lines else []


def _closest(words: list[str], known: Iterable[str]) -> Iterator[list[tuple[str, float]]]:
    """For each word, with their scores. One pass over the names serves all the words."""
    if not words:
        return
    from rapidfuzz import fuzz, process  # Most issues misspell nothing, and need not import it.

    choices = list(known)
    table = process.cdist(
        words, choices, scorer=fuzz.ratio, score_cutoff=_FUZZY_CUTOFF, dtype=np.float64
    )
    for scores in table:
        best = best_nodes(scores, scores > 0, _MOST_CLOSE).tolist()
        yield [(choices[choice], float(scores[choice])) for choice in best]

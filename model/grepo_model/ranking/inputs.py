"""From a snapshot and a query to the network's input. Training and serving both come here."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from grepo_indexer.arrays import Floats, Ints
from grepo_indexer.languages.parsed import Field
from grepo_model.issue.reader import Part
from grepo_model.issue.rewriter import Query, Usage
from grepo_model.issue.sections import Slot
from grepo_model.ranking.adjustments import Adjustment, Step, adjust
from grepo_model.retrieval.corpus import Corpus
from grepo_model.retrieval.graph.similarity import Similarity, similarity_of
from grepo_model.retrieval.graph.subgraph import (
    EDGE_TYPES,
    best_nodes,
    edges_among,
    with_containers,
)
from grepo_model.retrieval.matches import Matches, rarity
from grepo_model.retrieval.nearest import Nearest
from grepo_model.retrieval.past.query_history import QueryHistory
from grepo_model.retrieval.selection import Eligible
from grepo_model.retrieval.suite.suite import Suite
from grepo_model.signals.base import Context
from grepo_model.signals.evidence import SIGNALS, Evidence, weigh

_TERM_PARTS = [part for part in Part if part is not Part.HINT]
_TERM_SLOTS = [Slot.DESCRIPTION, Slot.REPRODUCE, Slot.EXPECTED, Slot.ACTUAL, Slot.SOLUTION]
_CONTAINERS = 20
_COMMON = 1.2  # A keyword less rare than this is in about a third of all functions.

# What each input's columns mean. A model file stores the part of this that it reads.
LAYOUT: dict[str, list[str]] = {
    "nodes": [name for signal in SIGNALS for name in signal.FEATURES],
    "edge_types": list(EDGE_TYPES),
    "terms": [
        *(f"in_{part.name}".lower() for part in _TERM_PARTS),
        *(f"in_{slot}" for slot in _TERM_SLOTS),
        *(f"{way.name}".lower() for way in Usage),
        *("rarity", "rarity_in_names", "rarity_in_subgraph", "share_in_code", "early", "weight"),
    ],
    "matches": ["node", "term", "fields", "count", "count_in_code", "holders_in_file"],
    "fields": [f"{field.name}".lower() for field in Field],
}


class NetworkInput(NamedTuple):
    nodes: NDArray[np.float32]  # A row of features per node: functions, containers, tests.
    edges: NDArray[np.int64]  # Source, target and type.
    terms: NDArray[np.float32]  # A row of features per keyword.
    matches: NDArray[np.int64]  # Where each keyword stands in each node.

    def by_name(self) -> dict[str, NDArray[Any]]:
        return self._asdict()


@dataclass(frozen=True, slots=True)
class Subgraph:
    similarity: Similarity
    containers: Ints  # For the rows after the functions'.
    input: NetworkInput
    evidence: Evidence
    standing: Floats  # Of every node: the adjusted prior, by which the functions were chosen.
    candidates: Ints  # If the model asks for more than those: all that it does, best first.
    unlinked: NetworkInput | None  # Of the candidates, with no edges, which take most of the time.

    @property
    def functions(self) -> Ints:
        """The snapshot's nodes for the first rows of the input."""
        return self.similarity.functions


def build_subgraph(
    corpus: Corpus,
    query: Query,
    history: QueryHistory,
    suite: Suite | None,
    eligible: Eligible,
    budget: int,
    nearest: tuple[Nearest, ...] = (),
) -> Subgraph:
    """With every column and no adjustment, as training wants it."""
    return cut(weigh(Context.of(corpus, query, history, suite, eligible, nearest)), budget)


def cut(
    evidence: Evidence,
    budget: int,
    adjustments: Sequence[Adjustment] = (),
    unread: Collection[str] = (),
    candidates: int = 0,
) -> Subgraph:
    """Keeps about `budget` eligible functions. The `unread` features are left at zero.

    A run brings its own candidates, and gets no others.
    """
    corpus, suite, prior = evidence.corpus, evidence.suite, evidence.prior
    standing = adjust(adjustments, Step.CUT, evidence, np.arange(len(prior)), prior)
    functions = _candidates(evidence, standing, budget)
    # A file of settings has no function to bring it in.
    containers = best_nodes(prior, evidence.eligible_containers, _CONTAINERS)
    nodes = with_containers(corpus, functions, containers)
    covered = [
        dict.fromkeys([*evidence.covered(test.node), *evidence.ran.get(test.node, ())])
        for test in (() if "test_match" in unread else evidence.tests)
    ]
    similarity = similarity_of(corpus, evidence.history.timeline, functions)
    edges = edges_among(corpus, nodes, similarity, covered, suite.traces if suite else None)
    is_wider = candidates > budget and not evidence.wanted
    wider = best_nodes(standing, evidence.eligible, candidates) if is_wider else functions[:0]
    if np.isin(wider, functions).all():
        wider = wider[:0]
    linked, *rest = _inputs(evidence, [nodes, wider] if len(wider) else [nodes], unread)
    linked, containers = linked._replace(edges=edges.astype(np.int64)), nodes[len(functions) :]
    return Subgraph(
        similarity, containers, linked, evidence, standing, wider, next(iter(rest), None)
    )


def _inputs(evidence: Evidence, sets: list[Ints], unread: Collection[str]) -> list[NetworkInput]:
    """With no edges. A column is worked out once for all the sets."""
    features = _node_inputs(evidence, np.concatenate(sets), unread)
    *own, tests = np.split(features, np.cumsum(list(map(len, sets))))
    edges = np.zeros((0, 3), np.int64)
    words = _term_inputs(evidence.matches, sets)
    return [
        NetworkInput(np.vstack((rows, tests)).copy("C"), edges, terms.astype(np.float32), matches)
        for rows, (terms, matches) in zip(own, words, strict=True)
    ]


def _candidates(evidence: Evidence, standing: Floats, budget: int) -> Ints:
    """Those with the most evidence, and then as many again of those that are assured a place."""
    best = best_nodes(standing, evidence.eligible, budget)
    left_out = np.zeros_like(evidence.eligible)
    for signal in evidence.signals.values():
        left_out[list(signal.assured)] = True
    left_out[best] = False
    chosen = np.concatenate((best, best_nodes(standing, left_out & evidence.eligible, budget)))
    return np.concatenate((chosen, np.setdiff1d(np.array(evidence.wanted, np.int64), chosen)))


def _node_inputs(evidence: Evidence, nodes: Ints, unread: Collection[str]) -> NDArray[np.float32]:
    names, tests = LAYOUT["nodes"], evidence.tests
    features = np.zeros((len(nodes) + len(tests), len(names)), np.float32, "F")
    for column, name in enumerate(names):
        if name not in unread:
            features[: len(nodes), column] = evidence.columns.at(name, nodes)
    features[len(nodes) :, names.index("test_match")] = [test.weight for test in tests]
    return features


def _term_inputs(matches: Matches, sets: list[Ints]) -> Iterator[tuple[Floats, NDArray[np.int64]]]:
    """Keywords are described by where they stand and how rare they are, never by what they are."""
    total = matches.corpus.function_count
    counts = matches.part_counts.copy()
    counts[:, Part.TITLE] += counts[:, Part.HINT]
    usages = np.array([keyword.usage for keyword in matches.keywords], np.int64)
    firsts = np.array([keyword.first for keyword in matches.keywords], np.float64)
    weights = matches.weights * (matches.holders > 0)
    before: tuple[Any, ...] = (
        np.log1p(counts[:, _TERM_PARTS]),
        *([slot in keyword.slots for keyword in matches.keywords] for slot in _TERM_SLOTS),
        *(usages & way.value > 0 for way in Usage),
        matches.rarity / np.log(2 * total + 2),
        rarity(matches.per_term(matches.fields & int(Field.NAME) > 0), total)
        / np.log(2 * total + 2),
    )
    after = (
        matches.per_term(matches.code_counts > 0)
        / np.maximum(matches.per_term(matches.counts > 0), 1),
        1 / np.log2(2 + firsts / 4),
        np.sqrt(weights / max(float(weights.sum()), 1e-6)),
    )
    columns = matches.terms, matches.fields, matches.counts, matches.code_counts
    for nodes in sets:
        positions = np.full(len(matches.corpus.snapshot), -1)
        positions[nodes] = np.arange(len(nodes))
        input_rows = positions.take(matches.nodes)
        rows = np.flatnonzero(input_rows >= 0)
        holders = np.bincount(matches.terms[rows], minlength=len(matches.keywords))
        rows = rows[(matches.rarity > _COMMON)[matches.terms[rows]]]
        found = [
            it[rows].astype(np.int64) for it in (input_rows, *columns, matches.holders_in_file)
        ]
        yield (
            np.column_stack((*before, rarity(holders, len(nodes)) / 6, *after)),
            np.stack(found, 1),
        )

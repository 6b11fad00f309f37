"""Functions a few calls from the evidence: the named API is often only the way in."""

from collections import defaultdict
from functools import partial
from typing import ClassVar

import numpy as np

from grepo_indexer.arrays import Floats, Ints
from grepo_indexer.graph.snapshot import Snapshot
from grepo_indexer.languages.parsed import Field
from grepo_indexer.terms import name_term
from grepo_model.results import Reason
from grepo_model.retrieval.columns import Columns, Nodes
from grepo_model.retrieval.graph.calls import steps_from
from grepo_model.retrieval.graph.subgraph import best_nodes
from grepo_model.signals.base import Earlier, Signal, compress

_SEEDS = 20
_FRONTIER = 40
_HOPS = 3
_CALLER_SEEDS = 10
_MOST_CALLERS = 40
_CLEARLY = 0.02  # A route is a reason only if it starts at a seed of at least this weight.
_MENTIONS = ("named_alone", "named_with_owner", "used", "used_member", "used_constructor")
_SOURCES = ("mention", "frame", "prior")


class Spread(Signal):
    FEATURES = (
        "prior",
        "prior_share",
        "prior_in_class",
        "prior_in_file",
        "prior_of_namesake",
        "prior_beside",
        "prior_of_file_best",
        *(f"{hops}_from_{source}" for source in _SOURCES for hops in ("one_call", "more_calls")),
        "calls_anchor",
    )
    READS = (*_MENTIONS, "frame", "frame_nearness")
    PRIOR_WEIGHTS: ClassVar = {
        "prior_beside": 1.2,
        "one_call_from_mention": 0.7,
        "more_calls_from_mention": 0.3,
        "one_call_from_prior": 1.5,
        "more_calls_from_prior": 1.9,
        "calls_anchor": 0.4,
    }

    def weigh(self, earlier: Earlier) -> Columns:
        columns = self.zeros()
        corpus, snapshot = self.corpus, self.snapshot
        self._routes: dict[int, tuple[float, tuple[int, ...]]] = {}
        self._callers: dict[int, int] = {}
        gap, share = earlier.standing()
        columns.derive("prior", lambda gap: np.clip(1 + gap / 10, 0, 1), gap)
        columns.derive("prior_share", np.sqrt, share)
        for column, groups in (
            ("prior_in_class", snapshot.parents),
            ("prior_in_file", snapshot.file_of),
            ("prior_of_namesake", corpus.name_groups),
        ):
            columns[column] = partial(_of_others, groups, share)
        best_in_file = corpus.best_by(snapshot.file_of, share)
        columns.derive("prior_of_file_best", _of_best, share, best_in_file)
        # A module node stands between two files' functions, so nothing leaks across.
        columns["prior_beside"] = compress(np.roll(share, 1) + np.roll(share, -1))

        self._is_frame = earlier["frame"]
        seeds = {
            "mention": np.max([earlier[name] for name in _MENTIONS], axis=0) ** 2 / 4,
            "frame": earlier["frame_nearness"] / 2,
            "prior": share,
        }
        self._pointed_at = seeds["mention"] + seeds["frame"] >= _CLEARLY
        for source, weights in seeds.items():
            self._spread(columns, source, weights)
        anchors = best_nodes(share, corpus.functions, _CALLER_SEEDS)
        columns["calls_anchor"] = compress(self._callers_of(anchors, share))
        return columns

    def _spread(self, columns: Columns, source: str, weights: Floats) -> None:
        seeds = best_nodes(weights, self.corpus.functions & (weights > 0), _SEEDS).tolist()
        frontier = {node: float(weights[node]) for node in seeds}
        routes: dict[int, tuple[float, tuple[int, ...]]] = {
            node: (1.0, (node,)) for node in seeds if self._pointed_at[node]
        }
        reached = np.zeros((2, len(self.snapshot)), np.float32)
        for hop in range(_HOPS):
            arriving: dict[int, float] = defaultdict(float)
            onward: dict[int, tuple[float, tuple[int, ...]]] = {}
            for node, mass in frontier.items():
                route = routes.get(node, (0.0, ()))[1]
                for target, part, certain in steps_from(self.corpus, node):
                    arriving[target] += mass * part
                    if certain and route and target not in route:
                        onward[target] = max(
                            onward.get(target, (0.0, ())), (mass * part, (*route, target))
                        )
            reached[min(hop, 1), list(arriving)] += list(arriving.values())
            frontier = dict(sorted(arriving.items(), key=lambda item: -item[1])[:_FRONTIER])
            routes = onward
            if source != "prior":
                for target, best in onward.items():
                    self._routes[target] = max(self._routes.get(target, best), best)
        columns.derive(f"one_call_from_{source}", compress, reached[0])
        columns.derive(f"more_calls_from_{source}", compress, reached[1])

    def _callers_of(self, anchors: Ints, share: Floats) -> Floats:
        """The postings say who calls a name; the edges say who means this function."""
        snapshot = self.snapshot
        terms = {anchor: name_term(called_as(snapshot, anchor)) for anchor in anchors.tolist()}
        rows, _ = self.corpus.terms.find(np.unique(np.array(list(terms.values()), np.uint32)))
        postings = snapshot.postings[rows]
        is_call = postings["fields"] & int(Field.CALL) > 0
        mass = np.zeros(len(snapshot), np.float32)
        for anchor, term in terms.items():
            callers = snapshot.holders(rows[is_call & (postings["term"] == term)])
            likeliest = callers[np.argsort(-share[callers], kind="stable")[:_MOST_CALLERS]]
            for caller in likeliest.tolist():
                for target, _, certain in steps_from(self.corpus, caller):
                    if target == anchor:
                        mass[caller] += share[anchor] / len(callers) ** 0.7
                        if certain:
                            self._callers.setdefault(caller, anchor)
        return mass

    def reason(self, node: int) -> Reason | None:
        names = self.snapshot.names
        if self._is_frame[node]:
            return None
        if node in self._routes:
            route = [names[step] for step in self._routes[node][1][:-1]]
            return Reason("graph", " → ".join([*route, "this"]))
        if node in self._callers and self._pointed_at[self._callers[node]]:
            return Reason("graph", f"this → {names[self._callers[node]]}")
        return None


def called_as(snapshot: Snapshot, node: int) -> str:
    """A constructor is called by the name of its class."""
    *owners, name = snapshot.names[node].split(".")
    is_constructor = owners and name in snapshot.language(node).constructors_of(owners[-1])
    return owners[-1] if is_constructor else name


def _of_others(groups: Ints, share: Floats, nodes: Nodes) -> Floats:
    """What the rest of each node's group has."""
    return compress(np.maximum(np.bincount(groups, share)[groups[nodes]] - share[nodes], 0))


def _of_best(share: Floats, best: Floats) -> Floats:
    return np.sqrt(share / (best + 1e-12))

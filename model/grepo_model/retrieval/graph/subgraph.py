"""The part of the graph that the network reads."""

from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum

import numpy as np

from grepo_indexer.arrays import Bools, Floats, Ints
from grepo_indexer.history.places import nodes_of, place_of
from grepo_indexer.languages.parsed import Kind
from grepo_indexer.runs.traces.opening import Traces
from grepo_model.retrieval.corpus import Corpus
from grepo_model.retrieval.graph.calls import guessed_callees
from grepo_model.retrieval.graph.similarity import Similarity, nearest


class Link(IntEnum):
    """An edge type. Its reverse is the next number."""

    CONTAIN = 0
    CALL = 2
    READ = 4
    MAY_CALL = 6
    INHERIT = 8
    OVERRIDE = 10
    BESIDE = 12
    RESEMBLE = 14
    CO_CHANGE = 16
    COVER = 18


EDGE_TYPES = tuple(f"{link.name.lower()}{way}" for link in Link for way in ("", "_reverse"))


def best_nodes(scores: Floats, allowed: Bools, count: int) -> Ints:
    """Best first. Ties go to the earlier path, and then to the earlier definition."""
    nodes = np.flatnonzero(allowed)
    if len(nodes) > count:
        nodes = nodes[scores[nodes] >= np.partition(scores[nodes], -count)[-count]]
    return nodes[np.argsort(-scores[nodes], kind="stable")[:count]]


def with_containers(corpus: Corpus, functions: Ints, chosen: Ints) -> Ints:
    """The functions, and after them the chosen classes and modules, with all that hold either."""
    snapshot, both = corpus.snapshot, np.concatenate((functions, chosen))
    modules = snapshot.modules[snapshot.file_of[both]]
    containers = np.concatenate((chosen, snapshot.parents[both], modules))
    return np.concatenate((functions, np.setdiff1d(containers, functions)))


def edges_among(
    corpus: Corpus,
    nodes: Ints,
    similarity: Similarity,
    covered: Sequence[Iterable[int]],
    traces: Traces | None,
) -> Ints:
    """A row for each edge and for its reverse: source, target and type.

    The ends are positions in `nodes`, which starts with the functions of `similarity`. After those
    come the tests, each with what it covers.
    """
    positions = {node: position for position, node in enumerate(nodes.tolist())}
    edges = [
        (position, positions[target], link.value)
        for node, position in positions.items()
        for link, target in _links(corpus, node, traces)
        if target in positions and target != node
    ]
    edges += [
        (test, positions[target], Link.COVER.value)
        for test, targets in enumerate(covered, len(nodes))
        for target in targets
        if target in positions
    ]
    alike = {
        Link.BESIDE: np.argwhere(similarity.functions[:, None] + 1 == similarity.functions),
        Link.RESEMBLE: nearest(similarity.resemblance),
        Link.CO_CHANGE: nearest(similarity.co_change),
    }
    forward = np.concatenate(
        [np.array(edges, np.int64).reshape(-1, 3)]
        + [np.insert(ends, 2, link, axis=1) for link, ends in alike.items()]
    )
    return np.concatenate((forward, forward[:, [1, 0, 2]] + [0, 0, 1]))


def _links(corpus: Corpus, node: int, traces: Traces | None) -> Iterator[tuple[Link, int | None]]:
    snapshot, resolved = corpus.snapshot, corpus.edges
    kind = int(snapshot.kinds[node])  # NumPy is slow to compare its own numbers with an enum.
    if kind == Kind.MODULE:
        return
    yield Link.CONTAIN, int(snapshot.parents[node])
    if kind == Kind.CLASS:
        yield from ((Link.INHERIT, ancestor) for ancestor in resolved.lineage(node)[1:])
        return
    links = resolved.links(node)
    traced = nodes_of(snapshot, traces.callees(place_of(snapshot, node))) if traces else []
    unseen = [target for target in traced if target not in (*links.calls, *links.reads)]
    yield from ((Link.CALL, target) for target in (*links.calls, *unseen))
    yield from ((Link.READ, target) for target in links.reads)
    for targets in guessed_callees(corpus, links):
        yield from ((Link.MAY_CALL, target) for target in targets)
    yield Link.OVERRIDE, resolved.overridden(node)

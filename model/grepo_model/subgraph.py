"""The part of the graph that the network reads."""

from collections.abc import Iterator
from enum import IntEnum

import numpy as np

from grepo_indexer.arrays import Bools, Floats, Ints
from grepo_indexer.parsed import Kind
from grepo_model.corpus import Corpus

_MOST_GUESSES = 6


class Link(IntEnum):
    """An edge type. Its reverse is the next number."""

    CONTAIN = 0
    CALL = 2
    READ = 4
    MAY_CALL = 6
    INHERIT = 8
    OVERRIDE = 10


EDGE_TYPES = tuple(f"{link.name.lower()}{way}" for link in Link for way in ("", "_reverse"))


def best_nodes(scores: Floats, allowed: Bools, count: int) -> Ints:
    """Best first. Ties go to the earlier path, and then to the earlier definition."""
    nodes = np.flatnonzero(allowed)
    if len(nodes) > count:
        nodes = nodes[scores[nodes] >= np.partition(scores[nodes], -count)[-count]]
    return nodes[np.argsort(-scores[nodes], kind="stable")[:count]]


def guessed_callees(corpus: Corpus, node: int) -> Iterator[list[int]]:
    """For each call on a receiver of unknown type: the methods of that name, if they are few."""
    for name in corpus.resolver.links(node).open:
        namesakes = corpus.snapshot.named.get(name, ())
        if 0 < len(namesakes) <= _MOST_GUESSES:
            yield [target for target in namesakes if corpus.functions[target]]


def with_containers(corpus: Corpus, functions: Ints) -> Ints:
    """The functions, and after them their classes and modules."""
    snapshot = corpus.snapshot
    modules = snapshot.modules[snapshot.file_of[functions]]
    return np.concatenate((functions, np.union1d(snapshot.parents[functions], modules)))


def edges_among(corpus: Corpus, nodes: Ints) -> Ints:
    """A row for each edge and for its reverse: source, target (positions in `nodes`) and type."""
    positions = {node: position for position, node in enumerate(nodes.tolist())}
    edges = [
        (position, positions[target], link.value)
        for node, position in positions.items()
        for link, target in _links(corpus, node)
        if target in positions and target != node
    ]
    forward = np.array(edges, np.int64).reshape(-1, 3)
    return np.concatenate((forward, forward[:, [1, 0, 2]] + [0, 0, 1]))


def _links(corpus: Corpus, node: int) -> Iterator[tuple[Link, int | None]]:
    snapshot, resolver = corpus.snapshot, corpus.resolver
    kind = snapshot.kinds[node]
    if kind == Kind.MODULE:
        return
    yield Link.CONTAIN, int(snapshot.parents[node])
    if kind == Kind.CLASS:
        yield from ((Link.INHERIT, ancestor) for ancestor in resolver.lineage(node)[1:])
        return
    links = resolver.links(node)
    yield from ((Link.CALL, target) for target in links.calls)
    yield from ((Link.READ, target) for target in links.reads)
    for targets in guessed_callees(corpus, node):
        yield from ((Link.MAY_CALL, target) for target in targets)
    yield Link.OVERRIDE, resolver.overridden(node)

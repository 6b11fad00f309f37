"""The nodes around some seeds, over contain, call and inherit edges in either direction."""

from collections import deque
from collections.abc import Iterator

import numpy as np

from grepo_indexer.arrays import Floats, Ints
from grepo_indexer.languages.parsed import Field, Kind
from grepo_indexer.terms import name_term
from grepo_model.ranking.paper.anchors import Anchors
from grepo_model.retrieval.corpus import Corpus
from grepo_model.signals.structure.spread import called_as

_NODES_PER_MISS = 10  # Thousands call some `get` or `run`, so a small budget buys few tries.


def neighbourhood(corpus: Corpus, anchors: Anchors, seeds: Ints, hops: int, budget: int) -> Ints:
    """The seeds take turns to add a neighbour, so that no hub uses up the budget."""
    found = dict.fromkeys(seeds[:budget].tolist())
    similarity = anchors.similarity.sum(axis=1)
    done = 0
    for _ in range(hops):
        frontier, done = list(found)[done:], len(found)
        turns = deque(
            _around(corpus, seed, users, similarity, budget // _NODES_PER_MISS + 1)
            for seed, users in _possible_users(corpus, frontier).items()
        )
        while turns and len(found) < budget:
            turn = turns.popleft()
            node = next(
                (node for node in turn if anchors.allowed[node] and node not in found), None
            )
            if node is not None:
                found[node] = None
                turns.append(turn)
    return np.array(list(found), np.int64)


def _around(
    corpus: Corpus, node: int, users: list[int], similarity: Floats, misses: int
) -> Iterator[int]:
    """The most similar to the issue first. A user is resolved only when its turn comes."""
    snapshot, edges, name = corpus.snapshot, corpus.edges, called_as(corpus.snapshot, node)
    sure = {int(snapshot.parents[node]), *snapshot.members(node)}
    sure.update(edges.links(node).calls, edges.bases(node))
    others = np.array(sorted(sure.union(users)))
    for other in others[np.argsort(-similarity[others], kind="stable")].tolist():
        if other in sure:
            yield other
        elif misses:
            calls = (call for call in snapshot.scope(other).calls if call.endswith(name))
            is_caller = any(node in (edges.targets(other, call) or ()) for call in calls)
            if is_caller or node in edges.bases(other):
                yield other
            else:
                misses -= 1


def _possible_users(corpus: Corpus, nodes: list[int]) -> dict[int, list[int]]:
    """Those that call each node's name, and classes that spell it. An alias hides a user."""
    snapshot = corpus.snapshot
    terms = {node: name_term(called_as(snapshot, node)) for node in nodes}
    wanted = np.unique(np.array(list(terms.values()), np.uint32))
    rows, which = corpus.terms.find(wanted)
    holders = snapshot.holders(rows)
    uses = snapshot.postings[rows]["fields"] & int(Field.CALL) > 0
    uses |= snapshot.kinds[holders] == Kind.CLASS
    holders, held = holders[uses], wanted[which[uses]]
    return {node: holders[held == term].tolist() for node, term in terms.items()}

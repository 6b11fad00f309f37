"""One call onward from a function, as evidence flows."""

from collections.abc import Iterator
from itertools import islice

from grepo_indexer.languages import Language
from grepo_indexer.languages.linker import Links
from grepo_model.retrieval.corpus import Corpus, Step

GUESS = 0.7  # What a call on a receiver of unknown type counts for, among all its namesakes.
_MOST_GUESSES = 6


def guessed_callees(corpus: Corpus, links: Links) -> Iterator[tuple[int, ...]]:
    """For each call on a receiver of unknown type: the methods of that name, if they are few.

    They are of the caller's own family of languages, or else offered to it.
    """
    for name in links.open:
        if (key := (links.family, name)) not in corpus.guesses:
            corpus.guesses[key] = _namesakes(corpus, *key)
        if targets := corpus.guesses[key]:
            yield targets


def _namesakes(corpus: Corpus, family: Language | None, name: str) -> tuple[int, ...]:
    snapshot, offers = corpus.snapshot, corpus.edges.offers
    found = snapshot.named.get(name, ())
    if family:
        own = (node for node in found if snapshot.language(node).family is family)
        offered = offers.to(family, name) if offers else ()
        found = [*islice(own, _MOST_GUESSES + 1), *dict.fromkeys(it.node for it in offered)]
    return tuple(it for it in found if corpus.functions[it]) if len(found) <= _MOST_GUESSES else ()


def steps_from(corpus: Corpus, node: int) -> list[Step]:
    if node not in corpus.steps:
        links = corpus.edges.links(node)
        used = (*links.calls, *links.reads)
        steps = [(target, 1.0, True) for target in used if corpus.functions[target]]
        for targets in guessed_callees(corpus, links):
            steps += [(target, GUESS / len(targets), False) for target in targets]
        # Between a fixed share and an even split: a thin wrapper passes on more than a hub.
        scale = 0.7 / max(sum(part for _, part, _ in steps), 1.0) ** 0.7
        corpus.steps[node] = [
            Step(target, part * scale, sure) for target, part, sure in steps if target != node
        ]
    return corpus.steps[node]
